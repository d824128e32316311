// Intercepts the fields of a record. Its keys are fixed, so the object is sealed and no change can go unheard. A number
// that has a column is checked and written straight into its `RecordBlock`, which is the fastest way to change a state.
import type { FieldShape } from "../shape.ts";
import { OWNER, removeFields, showValues } from "./field-accessors.ts";
import { type RecordBlock, rowLength } from "./record-block.ts";
import type { RecordLayout } from "./record-layout.ts";

const BLOCK = Symbol("zstar.block");
const ROW = Symbol("zstar.row");

/** What the accessors of one record use of its node. */
interface RecordOwner {
  /** The present value of each slot that has no column. */
  readonly current: unknown[];
  touch(): void;
  /** Checks and commits a value that the fast path does not take. */
  setColumn(slot: number, value: unknown): void;
}

/** The hidden properties through which a record's accessors find their data. */
type Intercepted = { [OWNER]: RecordOwner; [BLOCK]: RecordBlock; [ROW]: number };

/** What all records of one layout share, so that they get the same hidden class in V8. */
interface RecordTemplate {
  /**
   * The key of a record's first property, which differs from layout to layout. Without it, a second layout that also
   * starts with `x` would turn its records into dictionaries.
   */
  readonly marker: symbol;
  readonly accessors: readonly PropertyDescriptor[];
}

const TEMPLATES = new WeakMap<RecordLayout, RecordTemplate>();

/** Intercepts a record for good. Its values must already be in its row of the block and in `owner.current`. */
export function interceptRecord(
  record: object,
  keys: readonly string[],
  owner: RecordOwner,
  block: RecordBlock,
  row: number,
): void {
  const { layout } = block;
  const { marker, accessors } = TEMPLATES.get(layout) ?? createTemplate(layout);
  removeFields(record, keys);
  // Without one writable property, `Object.isFrozen` would take the record for a constant.
  Object.defineProperty(record, marker, { value: true, writable: true });
  Object.defineProperty(record, BLOCK, { value: block });
  Object.defineProperty(record, ROW, { value: row });
  Object.defineProperty(record, OWNER, { value: owner });
  for (const key of keys) Object.defineProperty(record, key, accessors[layout.slots.get(key) as number] as object);
  showValues(record);
  Object.preventExtensions(record);
}

function createTemplate(layout: RecordLayout): RecordTemplate {
  const marker = Symbol("zstar.layout");
  const accessors = layout.columns.map((column, slot) =>
    column < 0 ? slotAccessor(slot) : columnAccessor(layout, slot),
  );
  const template = { marker, accessors };
  TEMPLATES.set(layout, template);
  return template;
}

function slotAccessor(slot: number): PropertyDescriptor {
  return {
    enumerable: true,
    get(this: Intercepted): unknown {
      return this[OWNER].current[slot];
    },
    set(this: Intercepted, value: unknown): void {
      this[OWNER].current[slot] = value;
      this[OWNER].touch();
    },
  };
}

function columnAccessor(layout: RecordLayout, slot: number): PropertyDescriptor {
  const { type, scale } = layout.shapes[slot] as FieldShape;
  const column = layout.columns[slot] as number;
  const length = rowLength(layout);
  // A number whose absolute value is within this bound is in range for the field, and needs no full check.
  const bound = { i: 2 ** 31 - 1, f: 3e38, steps: 1e9 / scale }[type as string] ?? Number.MAX_VALUE;
  const isWhole = type === "i";
  const name = layout.names[slot] as string;
  return {
    enumerable: true,
    get(this: Intercepted): unknown {
      return this[BLOCK].cells[this[ROW] * length + 1 + column];
    },
    set(this: Intercepted, given: unknown): void {
      const block = this[BLOCK];
      const row = this[ROW];
      const fits = typeof given === "number" && Math.abs(given) <= bound && (!isWhole || (given | 0) === given);
      const { undo, cells } = block;
      if (fits && (block.slowRows & (1 << row)) === 0 && undo.isOpen) {
        undo.pushNumber(this, name, cells[row * length + 1 + column] as number);
        cells[row * length + 1 + column] = given;
        block.markChanged(row, column);
      } else this[OWNER].setColumn(slot, given);
    },
  };
}
