import { containerFault, PROTOTYPE_FAULT, scalarFault } from "../check-value.ts";
import { writeContents } from "../contents.ts";
import { isContainer } from "../path.ts";
import { prototypeOf } from "../prototypes.ts";
import type { FieldShape } from "../shape.ts";
import { type Differences, StateNode, type Watcher } from "./node.ts";
import { hasKeys, hasOrdinaryFields } from "./object-node.ts";
import { interceptRecord } from "./record-accessors.ts";
import { type RecordBlock, rowLength } from "./record-block.ts";
import { RecordLayout } from "./record-layout.ts";
import { refusalAt } from "./references.ts";
import { sharingFault } from "./sharing.ts";
import type { Tracker } from "./tracker.ts";

const NO_VALUES: unknown[] = [];

/**
 * The node of an object that is declared with `field.record`. Its committed public numbers are in one row of a
 * `RecordBlock`, and its other values are in `values`.
 */
export class RecordNode extends StateNode {
  readonly kind = "o";
  declare readonly container: Record<string, unknown>;
  readonly prototype: object | null;
  readonly layout: RecordLayout;
  /** The committed keys in the object's own order, which need not be that of the layout. */
  keys: readonly string[] = [];
  /** Once the record is intercepted, its accessors keep the values that have no column here. */
  current = NO_VALUES;
  private readonly block: RecordBlock;
  private readonly row: number;
  /** The values of the slots that have no column. */
  private readonly values: unknown[];
  /** The values by slot at the time when the record was intercepted, if it had not changed before. */
  private firstValues: unknown[] | undefined;

  constructor(tracker: Tracker, container: object, shape: FieldShape) {
    super(tracker, container, shape);
    this.prototype = prototypeOf(container);
    this.layout = RecordLayout.of(shape);
    this.block = tracker.blockWithFreeRow(this.layout);
    this.row = this.block.usedRows++;
    this.values = this.layout.names.map(() => undefined);
  }

  get size(): number {
    return this.keys.length;
  }

  /** The setters of an intercepted record commit numbers directly, so only a comparison shows whether it has changed. */
  override get isUnchanged(): boolean {
    return !this.hasChanged && (this.firstValues?.every((value, slot) => Object.is(value, this.at(slot))) ?? true);
  }

  entries(): [string, unknown][] {
    return this.keys.map((key) => [key, this.get(key)]);
  }

  has(key: unknown): boolean {
    return this.layout.slots.has(key);
  }

  get(key: unknown): unknown {
    return this.at(this.layout.slots.get(key) as number);
  }

  at(slot: number): unknown {
    return this.isColumn(slot) ? this.block.cells[this.cellOf(slot)] : this.values[slot];
  }

  differs(): boolean {
    const { container } = this;
    const { names } = this.layout;
    for (let slot = 0; slot < names.length; slot++)
      if (!Object.is(container[names[slot] as string], this.at(slot))) return true;
    return !hasKeys(this);
  }

  diff(differences: Differences): void {
    const { container, layout } = this;
    if (!hasKeys(this)) {
      if (prototypeOf(container) !== this.prototype) differences.refuseIf(PROTOTYPE_FAULT, this);
      differences.refuseIf(containerFault(container, this.shape), this);
    }
    for (let slot = 0; slot < layout.names.length; slot++) {
      const name = layout.names[slot] as string;
      const value = container[name];
      if (Object.is(value, this.at(slot))) continue;
      differences.remove(this, name, this.at(slot));
      differences.add(this, name, value);
    }
  }

  commit(): boolean {
    const { container, layout } = this;
    let hasChanged = false;
    if (!hasKeys(this)) this.keys = this.tracker.shareKeys(Object.keys(container));
    for (let slot = 0; slot < layout.names.length; slot++) {
      const value = container[layout.names[slot] as string];
      if (Object.is(value, this.at(slot))) continue;
      this.put(slot, value);
      hasChanged = true;
    }
    return hasChanged;
  }

  reportAll(): void {
    for (const watcher of this.watchers) watcher.onChange(undefined, true);
  }

  override restore(): void {
    if (prototypeOf(this.container) !== this.prototype) Reflect.setPrototypeOf(this.container, this.prototype);
    writeContents(this.container, this.entries());
  }

  override intercept(): void {
    const { container, keys } = this;
    // A record keeps its accessors for good, so one that comes back into the state needs no new ones.
    if (this.current === NO_VALUES) {
      if (!Object.isExtensible(container) || !hasOrdinaryFields(container, keys)) return;
      if (this.startContents === "committed") this.startContents = this.entries();
      if (!this.hasChanged) this.firstValues = this.layout.names.map((_name, slot) => this.at(slot));
      this.current = this.values.slice();
      interceptRecord(container, keys, this, this.block, this.row);
    }
    this.isIntercepted = true;
    this.updateFastPath();
  }

  override stopIntercepting(): void {
    this.isIntercepted = false;
    this.updateFastPath();
  }

  /** Checks and commits a write to a column of a record that has accessors. Throws if the write is not allowed. */
  setColumn(slot: number, value: unknown): void {
    const previous = this.at(slot);
    if (Object.is(previous, value)) return;
    const { undo } = this.tracker;
    const name = this.layout.names[slot] as string;
    if (!undo.isUndoing) {
      const fault = scalarFault(value, this.layout.shapes[slot] as FieldShape);
      if (fault !== undefined) throw refusalAt(this, fault, [name]);
      const shared = this.isAttached && this.isShared ? sharingFault(this, true) : undefined;
      if (shared !== undefined) throw refusalAt(this, shared);
      if (undo.isOpen) undo.pushNumber(this.container, name, previous as number);
      else undo.checkUnlogged?.();
    }
    this.put(slot, value);
  }

  override watch(watcher: Watcher): void {
    super.watch(watcher);
    this.updateFastPath();
  }

  override unwatch(watcher: Watcher): void {
    super.unwatch(watcher);
    this.updateFastPath();
  }

  isColumn(slot: number): boolean {
    return (this.layout.columns[slot] as number) >= 0;
  }

  /** Returns a column's value as the shared encoder last sent it. That encoder keeps these values in the block. */
  sentAt(slot: number): number {
    return this.block.cells[this.cellOf(slot) + this.layout.width] as number;
  }

  setSent(slot: number, value: number): void {
    this.block.cells[this.cellOf(slot) + this.layout.width] = value;
  }

  /** Commits one slot. Watchers are not told which field changed, since they compare all slots. */
  private put(slot: number, value: unknown): void {
    const isColumn = this.isColumn(slot);
    const isStructural = !isColumn && (isContainer(value) || isContainer(this.values[slot]));
    if (isColumn) this.block.cells[this.cellOf(slot)] = value as number;
    else this.values[slot] = value;
    for (const watcher of this.watchers) {
      if (isColumn && watcher.sharedId !== undefined)
        this.block.markChanged(this.row, this.layout.columns[slot] as number);
      else watcher.onChange(undefined, isStructural);
    }
  }

  private cellOf(slot: number): number {
    return this.row * rowLength(this.layout) + 1 + (this.layout.columns[slot] as number);
  }

  /** Updates this record's bits in the block, which decide whether a write may take the fast path. */
  private updateFastPath(): void {
    const { block, layout, watchers } = this;
    const shared = watchers.find(({ sharedId }) => sharedId !== undefined)?.sharedId;
    const mark = (rows: number, isSet: boolean): number => (isSet ? rows | (1 << this.row) : rows & ~(1 << this.row));
    block.sharedRows = mark(block.sharedRows, shared !== undefined);
    const hasOtherWatcher = watchers.length > (shared === undefined ? 0 : 1);
    block.slowRows = mark(block.slowRows, hasOtherWatcher || !this.isIntercepted);
    if (shared !== undefined && layout.width > 0) block.cells[this.row * rowLength(layout)] = shared;
  }
}
