import type { Value } from "../../../protocol/message.ts";
import { textBytes } from "../check-value.ts";

const code = (letter: string): number => letter.charCodeAt(0);
const INT = code("i");
const FLOAT = code("f");
const DOUBLE = code("d");

export const NUMBER_BYTES = 28;

/** At most this many bytes of text, with its letter. */
export function weighOnWire(value: unknown): number {
  return typeof value === "string" ? textBytes(value) + 2 : NUMBER_BYTES;
}

/** Values in the form of spec/state.md: letters, and an array for each type. */
export class ValueList {
  private readonly kinds: number[] = [];
  private readonly ints: number[] = [];
  private readonly floats: number[] = [];
  private readonly doubles: number[] = [];
  private readonly strings: string[] = [];

  /** An object is a reference. `isFloat` keeps a column of float32s uniform where some are whole. */
  add(value: unknown, isFloat = false): void {
    const { kinds } = this;
    if (typeof value === "number") {
      const kind = isFloat ? FLOAT : Object.is(value | 0, value) ? INT : Math.fround(value) === value ? FLOAT : DOUBLE;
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
    } else {
      kinds.push(code(value === true ? "T" : value === false ? "F" : value === null ? "n" : "u"));
    }
  }

  /** The message's last five items. With a `period`, the kinds are cut to that if they repeat. */
  items(period = 0): Value[] {
    const { kinds } = this;
    let repeats = period > 0;
    for (let at = period; repeats && at < kinds.length; at++) repeats = kinds[at] === kinds[at - period];
    const letters = String.fromCharCode(...(repeats ? kinds.slice(0, period) : kinds));
    return [letters, this.ints, this.floats, this.doubles, this.strings];
  }
}
