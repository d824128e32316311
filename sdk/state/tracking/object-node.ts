import { containerFault, PROTOTYPE_FAULT } from "../check-value.ts";
import { isContainer } from "../path.ts";
import { prototypeOf } from "../prototypes.ts";
import type { FieldShape } from "../shape.ts";
import type { DirtyObject, KeyList } from "./dirty-numbers.ts";
import { interceptFields, releaseFields } from "./field-accessors.ts";
import { findKeyEdits, type KeyEdits, reportKeyEdits } from "./key-edits.ts";
import { type Differences, StateNode, type Watcher } from "./node.ts";
import type { Tracker } from "./tracker.ts";

/** An object with more keys than this gets an index of them, because searching the list would be slow. */
const MAX_SEARCHED_KEYS = 16;
const NO_VALUES: unknown[] = [];

/** Whether JavaScript sorts this key of an object by its number, and not by when it was added. */
const isIndex = (key: unknown): boolean => String(Number(key) >>> 0) === key;

/**
 * The node of a plain object or of an instance of a game's class. If the object has no shape, changes to its numbers
 * reach the shared encoder through `DirtyNumbers`.
 */
export class ObjectNode extends StateNode implements DirtyObject {
  readonly kind = "o";
  declare readonly container: Record<string, unknown>;
  readonly prototype: object | null;
  /** The committed keys. Nodes share this list, so it is replaced and never changed. */
  keys: readonly string[] = [];
  /** While the object is intercepted, its accessors keep its values here. */
  current = NO_VALUES;
  sharedId = -1;
  changedKeys: KeyList | undefined;
  firstCell = 0;
  /** This repeats the length of `watchers`, so that a change to a number need not load that list from memory. */
  private hasOneWatcher = false;
  private values = NO_VALUES;
  private slots: Map<unknown, number> | undefined;

  constructor(tracker: Tracker, container: object, shape: FieldShape) {
    super(tracker, container, shape);
    this.prototype = prototypeOf(container);
  }

  get size(): number {
    return this.keys.length;
  }

  entries(): [string, unknown][] {
    return this.keys.map((key, slot) => [key, this.values[slot]]);
  }

  has(key: unknown): boolean {
    return this.slotOf(key) >= 0;
  }

  get(key: unknown): unknown {
    const slot = this.slotOf(key);
    return slot < 0 ? undefined : this.values[slot];
  }

  differs(): boolean {
    const { container, keys, values, current } = this;
    if (this.isIntercepted) {
      for (let slot = 0; slot < values.length; slot++) if (!Object.is(current[slot], values[slot])) return true;
      return !this.hasSameKeys();
    }
    let slot = 0;
    for (const key in container) {
      if (key !== keys[slot]) return slot < keys.length || !inherits(container, key, this.prototype);
      if (!Object.is(container[key], values[slot++])) return true;
    }
    return slot !== keys.length;
  }

  diff(differences: Differences): void {
    const { container, keys, values, shape } = this;
    if (this.hasSameKeys()) {
      const now = this.currentValues();
      for (let slot = 0; slot < keys.length; slot++) {
        if (Object.is(now[slot], values[slot])) continue;
        differences.remove(this, keys[slot], values[slot]);
        differences.add(this, keys[slot], now[slot]);
      }
      return;
    }
    this.tracker.scanner.compare(this);
    if (prototypeOf(container) !== this.prototype) differences.refuseIf(PROTOTYPE_FAULT, this);
    if (shape.type === "record") differences.refuseIf(containerFault(container, shape), this);
    const now = new Map(Object.entries(container));
    if (keys.some((key) => !now.has(key))) this.tracker.scanner.deletes.onFieldDeleted(keys);
    reportKeyEdits(this, this.findEdits(now), now, differences);
  }

  commit(): boolean {
    if (!this.hasSameKeys()) return this.commitKeys();
    const { keys, values } = this;
    const now = this.currentValues();
    let hasChanged = false;
    for (let slot = 0; slot < keys.length; slot++) {
      const previous = values[slot];
      if (Object.is(now[slot], previous)) continue;
      values[slot] = now[slot];
      this.notifyChanged(keys[slot] as string, previous, now[slot]);
      hasChanged = true;
    }
    return hasChanged;
  }

  reportAll(): void {
    // The object has just been given a shape, so it must leave the fast path.
    this.updateFastPath();
    for (const key of this.keys) this.notifyMoved(key);
  }

  override restore(): void {
    if (!this.hasSameKeys()) this.tracker.scanner.compare(this);
    if (prototypeOf(this.container) !== this.prototype) Reflect.setPrototypeOf(this.container, this.prototype);
    super.restore();
  }

  override intercept(): void {
    if (!Object.isExtensible(this.container) || !hasOrdinaryFields(this.container, this.keys)) return;
    this.current = this.values.slice();
    this.isIntercepted = true;
    interceptFields(this.container, this.keys, this);
  }

  override stopIntercepting(): void {
    this.isIntercepted = false;
    releaseFields(this.container);
  }

  lacksField(): boolean {
    const { container, keys } = this;
    for (let slot = 0; slot < keys.length; slot++) if (!Object.hasOwn(container, keys[slot] as string)) return true;
    return false;
  }

  /** The accessors know only the old keys, so an object with a new key goes back to being compared. */
  onNewKey(): void {
    this.tracker.scanner.compare(this);
  }

  override watch(watcher: Watcher): void {
    super.watch(watcher);
    this.updateFastPath();
  }

  override unwatch(watcher: Watcher): void {
    super.unwatch(watcher);
    this.updateFastPath();
  }

  private hasSameKeys(): boolean {
    return this.isIntercepted ? !this.lacksField() : hasKeys(this);
  }

  private currentValues(): readonly unknown[] {
    return this.isIntercepted ? this.current : Object.values(this.container);
  }

  private findEdits(now: ReadonlyMap<string, unknown>): KeyEdits {
    return findKeyEdits(new Map(this.entries()), now, isIndex);
  }

  /** Commits an object whose keys have changed. */
  private commitKeys(): boolean {
    const { container } = this;
    const before = this.watchers.length === 0 ? undefined : new Map(this.entries());
    const edits = before && this.findEdits(new Map(Object.entries(container)));
    this.keys = this.tracker.shareKeys(Object.keys(container));
    this.values = Object.values(container);
    this.slots = undefined;
    for (const [key, isMoved] of edits ?? []) {
      if (isMoved) this.notifyMoved(key);
      else this.notifyChanged(key as string, before?.get(key as string), this.get(key));
    }
    return true;
  }

  private slotOf(key: unknown): number {
    const { keys } = this;
    if (keys.length <= MAX_SEARCHED_KEYS) return keys.indexOf(key as string);
    this.slots ??= new Map(keys.map((one, slot) => [one, slot]));
    return this.slots.get(key) ?? -1;
  }

  private notifyChanged(key: string, previous: unknown, value: unknown): void {
    const isNoted =
      this.sharedId >= 0 &&
      typeof previous === "number" &&
      typeof value === "number" &&
      this.tracker.dirtyNumbers.note(this, key, previous, value);
    if (isNoted && this.hasOneWatcher) return;
    if (!isNoted) this.leaveFastPath();
    const isStructural = isContainer(value) || isContainer(previous);
    for (const watcher of this.watchers)
      if (!isNoted || watcher.sharedId === undefined) watcher.onChange(key, isStructural);
  }

  private notifyMoved(key: unknown): void {
    this.leaveFastPath();
    for (const watcher of this.watchers) watcher.onMove(key);
  }

  /**
   * Moves the object's pending numbers from `DirtyNumbers` to the normal path. It is called for each change that
   * `DirtyNumbers` does not record, because such a change can make the numbers there out of date.
   */
  private leaveFastPath(): void {
    if (this.changedKeys === undefined) return;
    const shared = this.watchers.find(({ sharedId }) => sharedId !== undefined);
    for (const key of this.tracker.dirtyNumbers.withdraw(this)) shared?.onChange(key, false);
  }

  private updateFastPath(): void {
    const shared = this.watchers.find(({ sharedId }) => sharedId !== undefined);
    this.hasOneWatcher = this.watchers.length === 1;
    this.sharedId = (this.shape.type === "any" ? shared?.sharedId : undefined) ?? -1;
  }
}

/** Whether a node's object has exactly the committed keys, in their order. */
export function hasKeys({ container, keys, prototype }: Pick<ObjectNode, "container" | "keys" | "prototype">): boolean {
  let slot = 0;
  for (const key in container)
    if (key !== keys[slot++]) return slot > keys.length && inherits(container, key, prototype);
  return slot === keys.length;
}

/** After an object's own keys, `for...in` lists the inherited ones, such as the methods of a mixin. Those are no data. */
const inherits = (object: object, key: string, prototype: object | null): boolean =>
  !Object.hasOwn(object, key) && prototypeOf(object) === prototype;

/** A scan sees a new prototype only if that has keys, which the `[]` in `scores["__proto__"] = []` has not. */
export const hasNewPrototype = (node: StateNode): boolean =>
  "prototype" in node && prototypeOf(node.container) !== node.prototype;

export function hasInheritedKeys(object: object): boolean {
  for (const _key in prototypeOf(object)) return true;
  return false;
}

/** Whether each of these fields can be replaced by an accessor that behaves as the field does. */
export function hasOrdinaryFields(object: object, keys: readonly string[]): boolean {
  return keys.every((key) => {
    const field = Object.getOwnPropertyDescriptor(object, key);
    return field?.configurable === true && field.writable === true;
  });
}
