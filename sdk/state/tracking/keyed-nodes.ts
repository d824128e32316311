// The containers whose keys come and go, in an order.
import { keyFault } from "../check-value.ts";
import { isContainer } from "../path.ts";
import type { FieldShape } from "../shape.ts";
import { NODES, StateNode, toTracked } from "./node.ts";
import type { Tracker } from "./tracker.ts";

export abstract class KeyedNode extends StateNode {
  /** Each key's place, kept from the first deletion that can be undone, so that undoing restores the order. */
  private ranks: Map<unknown, number> | undefined;
  private lastRank = 0;

  protected abstract remove(key: unknown): void;

  touchAll(): void {
    for (const [key] of this.entries()) this.tellMoved(key);
  }

  /** The value has been checked. */
  protected put(key: unknown, value: unknown, previous: unknown, isNew: boolean): void {
    if (!isNew && Object.is(previous, value)) return;
    if (this.tracker.willChange())
      this.tracker.undo.push(isNew ? () => this.drop(key) : () => this.put(key, previous, value, false));
    this.fill(key, value);
    if (isNew) {
      this.ranks?.set(key, ++this.lastRank);
      this.tellMoved(key);
    } else this.tellChanged(key, previous, value);
  }

  protected tellChanged(key: unknown, previous: unknown, value: unknown): void {
    const isStructural = isContainer(value) || isContainer(previous);
    for (const watcher of this.watchers) watcher.onChange(key, isStructural);
  }

  protected drop(key: unknown): boolean {
    if (!this.has(key)) return false;
    const { undo } = this.tracker;
    if (this.tracker.willChange()) {
      this.ranks ??= new Map(Array.from(this.entries(), ([one]) => [one, ++this.lastRank]));
      const [value, rank] = [this.get(key), this.ranks.get(key) as number];
      undo.push(() => {
        this.fill(key, value);
        this.ranks?.set(key, rank);
        undo.disordered.add(this);
      });
    }
    this.remove(key);
    this.ranks?.delete(key);
    this.tellMoved(key);
    return true;
  }

  protected dropAll(): void {
    for (const [key] of [...this.entries()]) this.drop(key);
  }

  protected tellMoved(key: unknown): void {
    for (const watcher of this.watchers) watcher.onMove(key);
  }

  restoreOrder(): void {
    const rank = (key: unknown): number => this.ranks?.get(key) as number;
    for (const [key, value] of [...this.entries()].sort(([one], [other]) => rank(one) - rank(other))) {
      this.remove(key);
      this.fill(key, value);
    }
    this.touchAll();
  }
}

const { set: mapSet, delete: mapDelete } = Map.prototype;
const { add: setAdd, delete: setDelete, has: setHas } = Set.prototype;

const nodeOf = <Node>(face: object): Node => NODES.get(face) as Node;
const methods = (functions: object): PropertyDescriptorMap =>
  Object.fromEntries(Object.entries(functions).map(([name, value]) => [name, { value }]));

/** A Map stays the same object, and gets methods of its own in place of those that change it. */
export class MapNode extends KeyedNode {
  private static readonly METHODS = methods({
    set(this: object, key: unknown, value: unknown): object {
      const node = nodeOf<MapNode>(this);
      const isNew = !node.has(key);
      if (isNew) node.tracker.refuseIf(keyFault(key, true), node, key);
      node.put(key === 0 ? 0 : key, node.tracker.admit(value, node, key), node.get(key), isNew);
      return this;
    },
    delete(this: object, key: unknown): boolean {
      return nodeOf<MapNode>(this).drop(key);
    },
    clear(this: object): void {
      nodeOf<MapNode>(this).dropAll();
    },
  });

  readonly kind = "m";
  readonly container: Map<unknown, unknown>;

  constructor(tracker: Tracker, shape: FieldShape, face: Map<unknown, unknown>) {
    super(tracker, shape);
    face.clear();
    this.container = Object.defineProperties(face, MapNode.METHODS);
  }

  entries(): Iterable<[unknown, unknown]> {
    return this.container;
  }

  has(key: unknown): boolean {
    return this.container.has(key);
  }

  get(key: unknown): unknown {
    return this.container.get(key);
  }

  fill(key: unknown, value: unknown): void {
    mapSet.call(this.container, key, value);
  }

  protected remove(key: unknown): void {
    mapDelete.call(this.container, key);
  }
}

export class SetNode extends KeyedNode {
  private static readonly METHODS = methods({
    add(this: object, given: unknown): object {
      const node = nodeOf<SetNode>(this);
      const member = node.tracker.admit(given === 0 ? 0 : given, node, given);
      if (!node.has(member)) node.put(member, member, undefined, true);
      return this;
    },
    has(this: object, member: unknown): boolean {
      return nodeOf<SetNode>(this).has(toTracked(member));
    },
    delete(this: object, member: unknown): boolean {
      return nodeOf<SetNode>(this).drop(toTracked(member));
    },
    clear(this: object): void {
      nodeOf<SetNode>(this).dropAll();
    },
  });

  readonly kind = "s";
  readonly container: Set<unknown>;

  constructor(tracker: Tracker, shape: FieldShape, face: Set<unknown>) {
    super(tracker, shape);
    face.clear();
    this.container = Object.defineProperties(face, SetNode.METHODS);
  }

  entries(): Iterable<[unknown, unknown]> {
    return this.container.entries();
  }

  has(member: unknown): boolean {
    return setHas.call(this.container, member);
  }

  get(member: unknown): unknown {
    return member;
  }

  fill(_key: unknown, member: unknown): void {
    setAdd.call(this.container, member);
  }

  protected remove(member: unknown): void {
    setDelete.call(this.container, member);
  }
}
