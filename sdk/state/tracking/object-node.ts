import { keyFault } from "../check-value.ts";
import type { FieldShape } from "../shape.ts";
import type { DirtyObject, KeyList } from "./dirty-numbers.ts";
import { KeyedNode } from "./keyed-nodes.ts";
import type { Watcher } from "./node.ts";
import type { Tracker } from "./tracker.ts";

/**
 * The node of a plain object. The game holds a Proxy of `target`. If the object has no shape, changes to its numbers
 * reach the shared encoder through `DirtyNumbers`.
 */
export class ObjectNode extends KeyedNode {
  readonly kind = "o";
  readonly target: Record<string, unknown>;
  readonly container: object;
  private readonly traps: ObjectTraps;

  constructor(tracker: Tracker, shape: FieldShape, prototype: object | null) {
    super(tracker, shape);
    this.target = Object.create(prototype);
    this.traps = new ObjectTraps(this);
    this.container = new Proxy(this.target, this.traps);
    this.traps.container = this.container;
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
    // The inherited properties of a plain object are functions and `__proto__`. So a number must be an own property,
    // and needs no call of `has`.
    const isNew = typeof previous !== "number" && !this.has(key);
    if (isNew)
      this.tracker.refuseIf(
        this.shape.type === "record" ? "is not a field of its record" : keyFault(key, false),
        this,
        key,
      );
    this.put(key, this.tracker.adoptValue(given, this, key), previous, isNew);
  }

  delete(key: string): void {
    if (this.shape.type === "record" && this.has(key))
      this.tracker.refuse("cannot be deleted from its record", this, key);
    this.drop(key);
  }

  override watch(watcher: Watcher): void {
    super.watch(watcher);
    this.updateFastPath();
  }

  override unwatch(watcher: Watcher): void {
    super.unwatch(watcher);
    this.updateFastPath();
  }

  override touchAll(): void {
    // The object may just have been given a shape, and then it must leave the fast path.
    this.updateFastPath();
    super.touchAll();
  }

  protected override notifyChanged(key: unknown, previous: unknown, value: unknown): void {
    const { traps } = this;
    const isNoted =
      traps.sharedId >= 0 &&
      typeof previous === "number" &&
      typeof value === "number" &&
      this.tracker.dirtyNumbers.note(traps, key as string, previous, value);
    if (isNoted) {
      for (const watcher of this.watchers) if (watcher.sharedId === undefined) watcher.onChange(key, false);
      return;
    }
    this.leaveFastPath();
    super.notifyChanged(key, previous, value);
  }

  protected override notifyMoved(key: unknown): void {
    this.leaveFastPath();
    super.notifyMoved(key);
  }

  /**
   * Moves the object's pending numbers from `DirtyNumbers` to the normal path. It is called for each change that
   * `DirtyNumbers` does not record, because such a change can make the numbers there out of date.
   */
  private leaveFastPath(): void {
    if (this.traps.changedKeys === undefined) return;
    const shared = this.watchers.find(({ sharedId }) => sharedId !== undefined);
    for (const key of this.tracker.dirtyNumbers.withdraw(this.traps)) shared?.onChange(key, false);
  }

  /** Works out whether writes may take the fast path, and caches the answer in the Proxy's handler. */
  private updateFastPath(): void {
    const { traps, watchers } = this;
    const shared = this.shape.type === "any" ? watchers.find(({ sharedId }) => sharedId !== undefined) : undefined;
    traps.sharedId = shared?.sharedId ?? -1;
    traps.hasOnlySharedWatcher = shared !== undefined && watchers.length === 1;
  }

  protected remove(key: unknown): void {
    delete this.target[key as string];
  }
}

/**
 * The handler of a tracked object's Proxy. It also holds the bookkeeping that `DirtyNumbers` needs for the object, so
 * that the fast path does not have to visit the node.
 */
class ObjectTraps implements ProxyHandler<object>, DirtyObject {
  // V8 looks a trap up on every use, first in the fields and then in the prototypes. So the two most used traps are the
  // first fields.
  readonly get = undefined;
  readonly set = ObjectTraps.prototype.assign;
  sharedId = -1;
  changedKeys: KeyList | undefined;
  firstCell = 0;
  /** Whether the shared encoder is the only watcher, so that a changed number needs no call to any watcher. */
  hasOnlySharedWatcher = false;
  declare container: object;
  declare private readonly node: ObjectNode;
  declare private readonly tracker: Tracker;

  constructor(node: ObjectNode) {
    this.node = node;
    this.tracker = node.tracker;
  }

  assign(target: Record<string, unknown>, key: string, value: unknown): boolean {
    const previous = target[key];
    const { undo, dirtyNumbers } = this.tracker;
    const isFast = this.hasOnlySharedWatcher && undo.isOpen && typeof previous === "number" && Number.isFinite(value);
    if (isFast && dirtyNumbers.note(this, key, previous, value as number)) {
      undo.pushNumber(this.container, key, previous);
      target[key] = value;
    } else this.node.assign(key, value);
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
