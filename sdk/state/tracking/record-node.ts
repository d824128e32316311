// Tracks the objects that are declared with `field.record`. Their fields are fixed, so accessors can do the work of a
// Proxy, at a lower cost.
import { isContainer } from "../path.ts";
import type { FieldShape } from "../shape.ts";
import { StateNode, showValues, type Watcher } from "./node.ts";
import { type RecordBlock, rowLength } from "./record-block.ts";
import { RecordLayout } from "./record-layout.ts";
import type { Tracker } from "./tracker.ts";

const NODE = Symbol("zstar.node");
const BLOCK = Symbol("zstar.block");
const ROW = Symbol("zstar.row");

/** The hidden properties of the object that the game holds, through which its accessors find their data. */
type TrackedRecord = { [NODE]: RecordNode; [BLOCK]: RecordBlock; [ROW]: number };

/** What is needed to make the tracked objects of one layout: a constructor, and an accessor for each slot. */
interface RecordTemplate {
  readonly Blank: new () => object;
  readonly accessors: readonly PropertyDescriptor[];
}

const TEMPLATES = new WeakMap<RecordLayout, RecordTemplate>();

/**
 * Makes the template for a layout, so that all its records get the same hidden class in V8. Each layout needs its own
 * constructor. If records started as `{}`, a second layout that also has a field `x` would turn its records into
 * dictionaries, which are several times slower.
 */
function createTemplate(layout: RecordLayout): RecordTemplate {
  function Blank(): void {}
  Blank.prototype = Object.prototype;
  const template = { Blank: Blank as never, accessors: layout.names.map((_name, slot) => accessorFor(layout, slot)) };
  TEMPLATES.set(layout, template);
  return template;
}

/** Makes the getter and the setter of one field. The setter of a column writes straight into the block if it can. */
function accessorFor(layout: RecordLayout, slot: number): PropertyDescriptor {
  const { type, scale } = layout.shapes[slot] as FieldShape;
  const column = layout.columns[slot] as number;
  const length = rowLength(layout);
  const setSlowly = (node: RecordNode, given: unknown): void =>
    node.put(slot, node.tracker.adoptValue(given, node, layout.names[slot]));
  if (column < 0) {
    return {
      enumerable: true,
      get(this: TrackedRecord): unknown {
        return this[NODE].at(slot);
      },
      set(this: TrackedRecord, given: unknown): void {
        setSlowly(this[NODE], given);
      },
    };
  }
  // A number whose absolute value is within this bound is in range for the field, and needs no full check.
  const bound = { i: 2 ** 31 - 1, f: 3e38, steps: 1e9 / scale }[type as string] ?? Number.MAX_VALUE;
  const isWhole = type === "i";
  const name = layout.names[slot] as string;
  return {
    enumerable: true,
    get(this: TrackedRecord): unknown {
      return this[BLOCK].cells[this[ROW] * length + 1 + column];
    },
    set(this: TrackedRecord, given: unknown): void {
      const block = this[BLOCK];
      const row = this[ROW];
      const fits = typeof given === "number" && Math.abs(given) <= bound && (!isWhole || (given | 0) === given);
      const { undo, cells } = block;
      if (fits && (block.slowRows & (1 << row)) === 0 && undo.isOpen) {
        undo.pushNumber(this, name, cells[row * length + 1 + column] as number);
        cells[row * length + 1 + column] = given;
        block.markChanged(row, column);
      } else setSlowly(this[NODE], given);
    },
  };
}

/** The node of a record. Its public numbers are in one row of a `RecordBlock`, and its other values are in `values`. */
export class RecordNode extends StateNode {
  readonly kind = "o";
  readonly container: object;
  readonly layout: RecordLayout;
  private readonly block: RecordBlock;
  private readonly row: number;
  /** The values of the slots that have no column. */
  private readonly values: unknown[];

  constructor(tracker: Tracker, shape: FieldShape) {
    super(tracker, shape);
    const layout = RecordLayout.of(shape);
    const { Blank, accessors } = TEMPLATES.get(layout) ?? createTemplate(layout);
    this.layout = layout;
    this.block = tracker.blockWithFreeRow(layout);
    this.row = this.block.usedRows++;
    this.values = layout.names.map(() => undefined);
    const container = new Blank();
    Object.defineProperty(container, BLOCK, { value: this.block });
    Object.defineProperty(container, ROW, { value: this.row });
    Object.defineProperty(container, NODE, { value: this });
    for (const [slot, name] of layout.names.entries())
      Object.defineProperty(container, name, accessors[slot] as object);
    showValues(container);
    this.container = Object.preventExtensions(container);
    if (tracker.beforeChange !== undefined) this.updateFastPath();
  }

  entries(): [string, unknown][] {
    return this.layout.names.map((name, slot) => [name, this.at(slot)]);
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

  fill(key: unknown, value: unknown): void {
    this.store(this.layout.slots.get(key) as number, value);
  }

  touchAll(): void {
    for (const watcher of this.watchers) watcher.onChange(undefined, true);
  }

  /** Sets a slot to a checked value. Watchers are not told which field changed, since they compare all slots. */
  put(slot: number, value: unknown): void {
    const previous = this.at(slot);
    if (Object.is(previous, value)) return;
    if (this.tracker.willChange()) this.logUndo(slot, previous);
    this.store(slot, value);
    const isStructural = isContainer(value) || isContainer(previous);
    for (const watcher of this.watchers) {
      if (watcher.sharedId !== undefined && this.isColumn(slot))
        this.block.markChanged(this.row, this.layout.columns[slot] as number);
      else watcher.onChange(undefined, isStructural);
    }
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

  private cellOf(slot: number): number {
    return this.row * rowLength(this.layout) + 1 + (this.layout.columns[slot] as number);
  }

  private store(slot: number, value: unknown): void {
    if (this.isColumn(slot)) this.block.cells[this.cellOf(slot)] = value as number;
    else this.values[slot] = value;
  }

  /** Updates this record's bits in the block, which decide whether a write may take the fast path. */
  private updateFastPath(): void {
    const { block, layout, watchers } = this;
    const shared = watchers.find(({ sharedId }) => sharedId !== undefined)?.sharedId;
    const mark = (rows: number, isSet: boolean): number => (isSet ? rows | (1 << this.row) : rows & ~(1 << this.row));
    block.sharedRows = mark(block.sharedRows, shared !== undefined);
    const hasOtherWatcher = watchers.length > (shared === undefined ? 0 : 1);
    block.slowRows = mark(block.slowRows, hasOtherWatcher || this.tracker.beforeChange !== undefined);
    if (shared !== undefined && layout.width > 0) block.cells[this.row * rowLength(layout)] = shared;
  }

  /** Logs an undo step. If this closure were in `put`, V8 would allocate its scope on every call of `put`. */
  private logUndo(slot: number, previous: unknown): void {
    this.tracker.undo.push(() => this.put(slot, previous));
  }
}
