import { direct, type Message } from "../../../protocol/message.ts";
import type { FieldShape } from "../shape.ts";
import { ID_BYTES } from "./patch-writer.ts";
import { FIELDS, maxTextBytes, NUMBER_BYTES, ValueList } from "./value-list.ts";

const NONE: readonly number[] = [];

/**
 * Collects the objects in which the same numeric fields have changed, and makes one `stateFields` or `stateSteps`
 * message for them. `BlockWriter` and `DirtyNumbers` use it, and reuse each batch from patch to patch.
 */
export class FieldBatch {
  rows = 0;
  declare private readonly names: readonly string[];
  private readonly shape: Pick<FieldShape, "type" | "scale">;
  private readonly nameBytes: number;
  private maxRows = 0;
  /**
   * The difference between each object's id and the one before. This array and `numbers` are overwritten for each
   * message, because copying their used part is faster than growing new arrays.
   */
  private readonly gaps: number[] = [];
  private readonly numbers: number[] = [];
  private lastId = 0;

  constructor(names: readonly string[], shape: FieldBatch["shape"]) {
    this.names = names;
    this.shape = shape;
    this.nameBytes = names.reduce((sum, name) => sum + maxTextBytes(name), 0);
  }

  /** Works out how many objects fit in a message. Call it before the first `add` of a patch. */
  begin(pieceBytes: number): this {
    this.maxRows = Math.floor((pieceBytes - this.nameBytes) / (ID_BYTES + NUMBER_BYTES * this.names.length));
    return this;
  }

  /**
   * Adds an object, with one number for each name, read from `values` at `start`. Returns true if the batch is full.
   */
  add(id: number, values: Float64Array, start: number): boolean {
    const { numbers, rows } = this;
    const count = this.names.length;
    for (let at = 0; at < count; at++) numbers[rows * count + at] = values[start + at] as number;
    this.gaps[rows] = id - this.lastId;
    this.lastId = id;
    return ++this.rows >= this.maxRows;
  }

  /** Returns the message, and empties the batch. */
  take(): Message {
    const { names, rows } = this;
    const gaps = this.gaps.slice(0, rows);
    const numbers = this.numbers.slice(0, rows * names.length);
    const type = this.shape.type === "any" && needDoubles(numbers) ? "d" : this.shape.type;
    this.rows = 0;
    this.lastId = 0;
    if (type === "steps") return direct("stateSteps", "[*i[*sd[*i", [gaps, names, this.shape.scale, numbers]);
    if (type === "i") return direct("stateFields", "[*i[*ss[*i", [gaps, names, type, numbers]);
    if (type === "f") return direct("stateFields", "[*i[*ss[*i[*f", [gaps, names, type, NONE, numbers]);
    if (type === "d") return direct("stateFields", "[*i[*ss[*i[*f[*d", [gaps, names, type, NONE, NONE, numbers]);
    const values = new ValueList();
    for (const number of numbers) values.add(number);
    return values.toMessage(FIELDS, [gaps, names], names.length);
  }
}

/**
 * Tells whether to send all numbers as doubles. The alternative is a type letter for each number, which saves bytes
 * only if at least a quarter of them fit a smaller type.
 */
function needDoubles(numbers: readonly number[]): boolean {
  let small = 0;
  for (let at = 0; at < numbers.length; at++) if (Math.fround(numbers[at] as number) === numbers[at]) small++;
  return 4 * small < numbers.length;
}
