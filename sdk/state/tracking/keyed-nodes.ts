// Tracks Maps and Sets, and has the base class that they share with plain objects.
import { keyFault } from "../check-value.ts";
import { isContainer } from "../path.ts";
import type { FieldShape } from "../shape.ts";
import { NODES, StateNode, toTracked } from "./node.ts";
import type { Tracker } from "./tracker.ts";

/**
 * The base class for containers whose keys can be added and deleted, and have an order: objects, Maps and Sets. It logs
 * the undo steps and notifies the watchers, while a subclass stores the entries.
 */
export abstract class KeyedNode extends StateNode {
  /**
   * Each key's position in the order, so that an undo can put a deleted key back where it was. The map is made at the
   * first deletion that can be undone.
   */
  private ranks: Map<unknown, number> | undefined;
  private lastRank = 0;

  protected abstract remove(key: unknown): void;

  touchAll(): void {
    for (const [key] of this.entries()) this.notifyMoved(key);
  }

  /** Sets a key to a value that has already been checked. */
  protected put(key: unknown, value: unknown, previous: unknown, isNew: boolean): void {
    if (!isNew && Object.is(previous, value)) return;
    if (this.tracker.willChange())
      this.tracker.undo.push(isNew ? () => this.drop(key) : () => this.put(key, previous, value, false));
    this.fill(key, value);
    if (isNew) {
      this.ranks?.set(key, ++this.lastRank);
      this.notifyMoved(key);
    } else this.notifyChanged(key, previous, value);
  }

  protected notifyChanged(key: unknown, previous: unknown, value: unknown): void {
    const isStructural = isContainer(value) || isContainer(previous);
    for (const watcher of this.watchers) watcher.onChange(key, isStructural);
  }

  /** Deletes a key, and returns whether it existed. */
  protected drop(key: unknown): boolean {
    if (!this.has(key)) return false;
    const { undo } = this.tracker;
    if (this.tracker.willChange()) {
      this.ranks ??= new Map(Array.from(this.entries(), ([one]) => [one, ++this.lastRank]));
      const value = this.get(key);
      const rank = this.ranks.get(key) as number;
      undo.push(() => {
        this.fill(key, value);
        this.ranks?.set(key, rank);
        undo.disordered.add(this);
      });
    }
    this.remove(key);
    this.ranks?.delete(key);
    this.notifyMoved(key);
    return true;
  }

  protected dropAll(): void {
    for (const [key] of [...this.entries()]) this.drop(key);
  }

  protected notifyMoved(key: unknown): void {
    for (const watcher of this.watchers) watcher.onMove(key);
  }

  /** Sorts the keys by their ranks. The undo log calls this after it has put deleted keys back at the end. */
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

const nodeOf = <Node>(container: object): Node => NODES.get(container) as Node;
const methods = (functions: object): PropertyDescriptorMap =>
  Object.fromEntries(Object.entries(functions).map(([name, value]) => [name, { value }]));

/**
 * The node of a Map. No Proxy is needed: the Map gets its own `set`, `delete` and `clear`, which hide the built-in
 * methods.
 */
export class MapNode extends KeyedNode {
  private static readonly METHODS = methods({
    set(this: object, key: unknown, value: unknown): object {
      const node = nodeOf<MapNode>(this);
      const isNew = !node.has(key);
      if (isNew) node.tracker.refuseIf(keyFault(key, true), node, key);
      // A Map stores the key -0 as 0, so the watchers must get 0 too.
      node.put(key === 0 ? 0 : key, node.tracker.adoptValue(value, node, key), node.get(key), isNew);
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

  constructor(tracker: Tracker, shape: FieldShape, container: Map<unknown, unknown>) {
    super(tracker, shape);
    container.clear();
    this.container = Object.defineProperties(container, MapNode.METHODS);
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

/**
 * The node of a Set, which gets its own methods as a Map does. `has` and `delete` also find a member by the original
 * object that the game added.
 */
export class SetNode extends KeyedNode {
  private static readonly METHODS = methods({
    add(this: object, given: unknown): object {
      const node = nodeOf<SetNode>(this);
      const member = node.tracker.adoptValue(given === 0 ? 0 : given, node, given);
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

  constructor(tracker: Tracker, shape: FieldShape, container: Set<unknown>) {
    super(tracker, shape);
    container.clear();
    this.container = Object.defineProperties(container, SetNode.METHODS);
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
