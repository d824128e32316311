// Objects, Maps and Sets: the containers whose keys come and go, in an order.
import { keyFault } from "./check-value.ts";
import { faceOf, NODES, StateNode } from "./node.ts";
import { isContainer } from "./path.ts";
import type { FieldShape } from "./shape.ts";
import type { Tracker } from "./tracker.ts";

export abstract class KeyedNode extends StateNode {
  /** Each key's place, kept from the first deletion that can be undone, so that undoing restores the order. */
  private ranks: Map<unknown, number> | undefined;
  private lastRank = 0;

  protected abstract remove(key: unknown): void;

  touchAll(): void {
    for (const [key] of this.entries()) this.announce(key);
  }

  /** The value has been checked. */
  protected put(key: unknown, value: unknown, previous: unknown, isNew: boolean): void {
    if (!isNew && Object.is(previous, value)) return;
    this.tracker.undoLog?.push(isNew ? () => this.drop(key) : () => this.put(key, previous, value, false));
    this.fill(key, value);
    if (isNew) {
      this.ranks?.set(key, ++this.lastRank);
      this.announce(key);
      return;
    }
    const isStructural = isContainer(value) || isContainer(previous);
    for (const watcher of this.watchers) watcher.changed(key, isStructural);
  }

  protected drop(key: unknown): boolean {
    if (!this.has(key)) return false;
    const { undoLog } = this.tracker;
    if (undoLog !== undefined) {
      this.ranks ??= new Map(Array.from(this.entries(), ([one]) => [one, ++this.lastRank]));
      const [value, rank] = [this.get(key), this.ranks.get(key) as number];
      undoLog.push(() => {
        this.fill(key, value);
        this.ranks?.set(key, rank);
        this.tracker.disordered.add(this);
      });
    }
    this.remove(key);
    this.ranks?.delete(key);
    this.announce(key);
    return true;
  }

  protected dropAll(): void {
    for (const [key] of [...this.entries()]) this.drop(key);
  }

  private announce(key: unknown): void {
    for (const watcher of this.watchers) watcher.moved(key);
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

export class ObjectNode extends KeyedNode {
  readonly kind = "o";
  readonly target: Record<string, unknown>;
  readonly face: object;

  constructor(tracker: Tracker, shape: FieldShape, prototype: object | null) {
    super(tracker, shape);
    this.target = Object.create(prototype);
    this.face = new Proxy(this.target, new ObjectTraps(this));
  }

  entries(): [string, unknown][] {
    return Object.entries(this.target);
  }

  has(key: unknown): boolean {
    return Object.hasOwn(this.target, key as string);
  }

  get(key: unknown): unknown {
    return this.target[key as string];
  }

  fill(key: unknown, value: unknown): void {
    this.target[key as string] = value;
  }

  assign(key: string, given: unknown): void {
    const previous = this.target[key];
    // What an object inherits is a function or a prototype, so a number is its own.
    const isNew = typeof previous !== "number" && !this.has(key);
    if (isNew) this.tracker.refuseIf(keyFault(key, false), this, key);
    this.put(key, this.tracker.admit(given, this, key), previous, isNew);
  }

  delete(key: string): void {
    this.drop(key);
  }

  protected remove(key: unknown): void {
    delete this.target[key as string];
  }
}

class ObjectTraps implements ProxyHandler<object> {
  private readonly node: ObjectNode;

  constructor(node: ObjectNode) {
    this.node = node;
  }

  set(_target: object, key: string, value: unknown): boolean {
    this.node.assign(key, value);
    return true;
  }

  deleteProperty(_target: object, key: string): boolean {
    this.node.delete(key);
    return true;
  }

  defineProperty(_target: object, key: string): boolean {
    return this.node.tracker.refuse("can only be assigned, not defined", this.node, key);
  }

  preventExtensions(): boolean {
    return this.node.tracker.refuse("cannot be frozen or sealed", this.node);
  }

  setPrototypeOf(): boolean {
    return this.node.tracker.refuse("cannot change its prototype", this.node);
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
  readonly face: Map<unknown, unknown>;

  constructor(tracker: Tracker, shape: FieldShape, face: Map<unknown, unknown>) {
    super(tracker, shape);
    face.clear();
    this.face = Object.defineProperties(face, MapNode.METHODS);
  }

  entries(): Iterable<[unknown, unknown]> {
    return this.face;
  }

  has(key: unknown): boolean {
    return this.face.has(key);
  }

  get(key: unknown): unknown {
    return this.face.get(key);
  }

  fill(key: unknown, value: unknown): void {
    mapSet.call(this.face, key, value);
  }

  protected remove(key: unknown): void {
    mapDelete.call(this.face, key);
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
      return nodeOf<SetNode>(this).has(faceOf(member));
    },
    delete(this: object, member: unknown): boolean {
      return nodeOf<SetNode>(this).drop(faceOf(member));
    },
    clear(this: object): void {
      nodeOf<SetNode>(this).dropAll();
    },
  });

  readonly kind = "s";
  readonly face: Set<unknown>;

  constructor(tracker: Tracker, shape: FieldShape, face: Set<unknown>) {
    super(tracker, shape);
    face.clear();
    this.face = Object.defineProperties(face, SetNode.METHODS);
  }

  entries(): Iterable<[unknown, unknown]> {
    return this.face.entries();
  }

  has(member: unknown): boolean {
    return setHas.call(this.face, member);
  }

  get(member: unknown): unknown {
    return member;
  }

  fill(_key: unknown, member: unknown): void {
    setAdd.call(this.face, member);
  }

  protected remove(member: unknown): void {
    setDelete.call(this.face, member);
  }
}
