// Builds the list of mixed values with which several state messages end. ../replica/value-reader.ts reads it.
import type { Value } from "../../../protocol/message.ts";
import { textBytes } from "../check-value.ts";

const code = (letter: string): number => letter.charCodeAt(0);
const INT = code("i");
const FLOAT = code("f");
const DOUBLE = code("d");

/** The most bytes that a value other than a string takes as text, with its type letter. */
export const NUMBER_BYTES = 28;

/** Returns an upper bound for the bytes that a value takes as text, with its type letter. */
export function maxTextBytes(value: unknown): number {
  return typeof value === "string" ? textBytes(value) + 2 : NUMBER_BYTES;
}

/** A list of values in the form of spec/state.md: one type letter for each value, and one array for each type. */
export class ValueList {
  private readonly kinds: number[] = [];
  private readonly ints: number[] = [];
  private readonly floats: number[] = [];
  private readonly doubles: number[] = [];
  private readonly strings: string[] = [];

  /**
   * Appends a value. An object must have an `id`, and becomes a reference to that node. With `isFloat`, even a whole
   * number is sent as a float32, so that a float field has the same type letter in every object.
   */
  add(value: unknown, isFloat = false): void {
    const { kinds } = this;
    if (typeof value === "number") {
      let kind = DOUBLE;
      if (isFloat) kind = FLOAT;
      else if (Object.is(value | 0, value)) kind = INT;
      else if (Math.fround(value) === value) kind = FLOAT;
      kinds.push(kind);
      if (kind === FLOAT) this.floats.push(value);
      else if (kind === DOUBLE) this.doubles.push(value);
      else this.ints.push(value | 0);
    } else if (typeof value === "string" || typeof value === "bigint") {
      kinds.push(code(typeof value === "string" ? "s" : "l"));
      this.strings.push(String(value));
    } else if (typeof value === "object" && value !== null) {
      kinds.push(code("r"));
      this.ints.push((value as { id: number }).id);
    } else if (typeof value === "boolean") {
      kinds.push(code(value ? "T" : "F"));
    } else {
      kinds.push(code(value === null ? "n" : "u"));
    }
  }

  /**
   * Returns the last five items of the message. If the letters repeat every `period` values, only one period is sent.
   */
  items(period = 0): Value[] {
    const { kinds } = this;
    let repeats = period > 0;
    for (let at = period; repeats && at < kinds.length; at++) repeats = kinds[at] === kinds[at - period];
    const letters = String.fromCharCode(...(repeats ? kinds.slice(0, period) : kinds));
    return [letters, this.ints, this.floats, this.doubles, this.strings];
  }
}
