import type { FieldShape } from "../shape.ts";

/** With any more, one object's numbers might not fit in a message. */
export const MAX_NUMBERS = 16;

/** Some of a record's columns that travel alike. */
export interface Band {
  readonly type: FieldShape["type"];
  readonly scale: number;
  readonly firstColumn: number;
  readonly names: string[];
}

/** What all records of one shape share. Their public numbers are the columns of a `Page`. */
export class RecordLayout {
  private static readonly known = new WeakMap<object, RecordLayout>();
  readonly names: readonly string[];
  readonly shapes: readonly FieldShape[];
  readonly slots: ReadonlyMap<unknown, number>;
  /** For each slot, or -1. */
  declare readonly columns: readonly number[];
  readonly bands: Band[] = [];
  declare readonly width: number;

  static of({ fields }: FieldShape): RecordLayout {
    const layout = RecordLayout.known.get(fields) ?? new RecordLayout(fields);
    RecordLayout.known.set(fields, layout);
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
      const band = this.bands.at(-1);
      if (band?.type === type && band.scale === scale && band.names.length < MAX_NUMBERS) band.names.push(name);
      else this.bands.push({ type, scale, firstColumn: column, names: [name] });
    }
    this.columns = this.names.map((name) => numbers.findIndex(([other]) => other === name));
    this.width = numbers.length;
  }
}
