import { direct, type Message } from "../../../protocol/message.ts";
import type { FieldShape } from "../shape.ts";
import { ID_BYTES } from "./patch-writer.ts";
import { NUMBER_BYTES, ValueList, weighOnWire } from "./value-list.ts";

const NONE: readonly number[] = [];

/** Gathers the objects in which the same numbers have changed, for one message. */
export class FieldBatch {
  rows = 0;
  declare private readonly names: readonly string[];
  private readonly shape: Pick<FieldShape, "type" | "scale">;
  private readonly nameBytes: number;
  private mostRows = 0;
  /** These two are written over, since copying their start is quicker than growing new ones. */
  private readonly gaps: number[] = [];
  private readonly numbers: number[] = [];
  private lastId = 0;

  constructor(names: readonly string[], shape: FieldBatch["shape"]) {
    this.names = names;
    this.shape = shape;
    this.nameBytes = names.reduce((sum, name) => sum + weighOnWire(name), 0);
  }

  /** Comes before the first row of a patch. */
  begin(pieceBytes: number): this {
    this.mostRows = Math.floor((pieceBytes - this.nameBytes) / (ID_BYTES + NUMBER_BYTES * this.names.length));
    return this;
  }

  /** Takes a value for each name from `start` on, and tells whether it is full. */
  add(id: number, values: Float64Array, start: number): boolean {
    const { numbers, rows } = this;
    const count = this.names.length;
    for (let at = 0; at < count; at++) numbers[rows * count + at] = values[start + at] as number;
    this.gaps[rows] = id - this.lastId;
    this.lastId = id;
    return ++this.rows >= this.mostRows;
  }

  take(): Message {
    const { names, rows } = this;
    const gaps = this.gaps.slice(0, rows);
    const numbers = this.numbers.slice(0, rows * names.length);
    const type = this.shape.type === "any" && needDoubles(numbers) ? "d" : this.shape.type;
    this.rows = this.lastId = 0;
    if (type === "steps") return direct("stateSteps", "[*i[*sd[*i", [gaps, names, this.shape.scale, numbers]);
    if (type === "i") return direct("stateFields", "[*i[*ss[*i", [gaps, names, type, numbers]);
    if (type === "f") return direct("stateFields", "[*i[*ss[*i[*f", [gaps, names, type, NONE, numbers]);
    if (type === "d") return direct("stateFields", "[*i[*ss[*i[*f[*d", [gaps, names, type, NONE, NONE, numbers]);
    const values = new ValueList();
    for (const number of numbers) values.add(number);
    return direct("stateFields", "[*i[*ss[*i[*f[*d[*s", [gaps, names, ...values.items(names.length)]);
  }
}

/** True unless so many would fit a smaller type that this pays for a letter for each. */
function needDoubles(numbers: readonly number[]): boolean {
  let small = 0;
  for (let at = 0; at < numbers.length; at++) if (Math.fround(numbers[at] as number) === numbers[at]) small++;
  return 4 * small < numbers.length;
}
