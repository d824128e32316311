import { keyFault } from "../check-value.ts";
import type { FieldShape } from "../shape.ts";
import type { Account, KeyList } from "./dirty-numbers.ts";
import { KeyedNode } from "./keyed-nodes.ts";
import type { Watcher } from "./node.ts";
import type { Tracker } from "./tracker.ts";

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
    this.traps.face = this.container;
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
    if (isNew)
      this.tracker.refuseIf(
        this.shape.type === "record" ? "is no field of its record" : keyFault(key, false),
        this,
        key,
      );
    this.put(key, this.tracker.admit(given, this, key), previous, isNew);
  }

  delete(key: string): void {
    if (this.shape.type === "record" && this.has(key))
      this.tracker.refuse("cannot be deleted from its record", this, key);
    this.drop(key);
  }

  override watch(watcher: Watcher): void {
    super.watch(watcher);
    this.markWatchers();
  }

  override unwatch(watcher: Watcher): void {
    super.unwatch(watcher);
    this.markWatchers();
  }

  override touchAll(): void {
    // It can have been given a shape.
    this.markWatchers();
    super.touchAll();
  }

  protected override tellChanged(key: unknown, previous: unknown, value: unknown): void {
    const { traps } = this;
    const isTallied =
      traps.sharedId >= 0 &&
      typeof previous === "number" &&
      typeof value === "number" &&
      this.tracker.tally.note(traps, key as string, previous, value);
    if (isTallied) {
      for (const watcher of this.watchers) if (watcher.sharedId === undefined) watcher.onChange(key, false);
      return;
    }
    this.leaveTally();
    super.tellChanged(key, previous, value);
  }

  protected override tellMoved(key: unknown): void {
    this.leaveTally();
    super.tellMoved(key);
  }

  /** After any other change, the tally's numbers can be out of date. */
  private leaveTally(): void {
    if (this.traps.changed === undefined) return;
    const shared = this.watchers.find(({ sharedId }) => sharedId !== undefined);
    for (const key of this.tracker.tally.withdraw(this.traps)) shared?.onChange(key, false);
  }

  private markWatchers(): void {
    const { traps, watchers } = this;
    const shared = this.shape.type === "any" ? watchers.find(({ sharedId }) => sharedId !== undefined) : undefined;
    traps.sharedId = shared?.sharedId ?? -1;
    traps.isOnlyTallied = shared !== undefined && watchers.length === 1;
  }

  protected remove(key: unknown): void {
    delete this.target[key as string];
  }
}

class ObjectTraps implements ProxyHandler<object>, Account {
  // V8 searches for a trap on every use, through the fields and then the prototypes, so the two busy ones stand first.
  readonly get = undefined;
  readonly set = ObjectTraps.prototype.assign;
  sharedId = -1;
  changed: KeyList | undefined;
  block = 0;
  isOnlyTallied = false;
  declare face: object;
  declare private readonly node: ObjectNode;
  declare private readonly tracker: Tracker;

  constructor(node: ObjectNode) {
    this.node = node;
    this.tracker = node.tracker;
  }

  assign(target: Record<string, unknown>, key: string, value: unknown): boolean {
    const previous = target[key];
    const { undo, tally } = this.tracker;
    const isQuick = this.isOnlyTallied && undo.isOpen && typeof previous === "number" && Number.isFinite(value);
    if (isQuick && tally.note(this, key, previous, value as number)) {
      undo.pushNumber(this.face, key, previous);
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
