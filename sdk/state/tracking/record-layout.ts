import type { FieldShape } from "../shape.ts";

/** The most numbers of one object that go into one message. More might not fit, together with their names. */
export const MAX_NUMBERS = 16;

/** Neighbouring columns of a record that have the same type and scale, and so can be sent in the same message. */
export interface ColumnGroup {
  readonly type: FieldShape["type"];
  readonly scale: number;
  readonly firstColumn: number;
  readonly names: string[];
}

/**
 * Says where the fields of a `field.record` shape are kept. All records with that shape share one layout. Every field
 * has a slot, which is its position in the shape. A number that all players see also has a column in a `RecordBlock`.
 */
export class RecordLayout {
  private static readonly cache = new WeakMap<object, RecordLayout>();
  readonly names: readonly string[];
  readonly shapes: readonly FieldShape[];
  readonly slots: ReadonlyMap<unknown, number>;
  /** The column of each slot, or -1 for a slot that has no column. */
  declare readonly columns: readonly number[];
  readonly columnGroups: ColumnGroup[] = [];
  /** The number of columns. */
  declare readonly width: number;

  static of({ fields }: FieldShape): RecordLayout {
    const layout = RecordLayout.cache.get(fields) ?? new RecordLayout(fields);
    RecordLayout.cache.set(fields, layout);
    return layout;
  }

  private constructor(fields: FieldShape["fields"]) {
    this.names = [...fields.keys()];
    this.shapes = [...fields.values()];
    this.slots = new Map(this.names.map((name, slot) => [name, slot]));
    const numbers = [...fields]
      .filter(([, { type, audience }]) => audience === undefined && ["i", "f", "d", "steps"].includes(type))
      .sort(([, one], [, other]) => one.type.localeCompare(other.type) || one.scale - other.scale);
    for (const [column, [name, { type, scale }]] of numbers.entries()) {
      const group = this.columnGroups.at(-1);
      if (group?.type === type && group.scale === scale && group.names.length < MAX_NUMBERS) group.names.push(name);
      else this.columnGroups.push({ type, scale, firstColumn: column, names: [name] });
    }
    this.columns = this.names.map((name) => numbers.findIndex(([other]) => other === name));
    this.width = numbers.length;
  }
}
