// Builds the list of mixed values with which several state messages end. ../replica/value-reader.ts reads it.
import { direct, type Message, type Value } from "../../../protocol/message.ts";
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

const NONE: readonly never[] = [];

/** A kind of message that ends with a list of values. It can leave out the arrays after the last one that it uses. */
export interface ValueMessage {
  readonly name: string;
  /** The signatures with one, two, three and all four arrays. */
  readonly signatures: readonly string[];
}

/** `start` is the signature of the items before the values. */
function valueMessage(name: string, start: string): ValueMessage {
  return { name, signatures: ["s[*i", "s[*i[*f", "s[*i[*f[*d", "s[*i[*f[*d[*s"].map((end) => start + end) };
}

export const FIELDS = valueMessage("stateFields", "[*i[*s");
export const ENTRIES = valueMessage("stateEntries", "i");
export const DELETE = valueMessage("stateDelete", "i");
export const SPLICE = valueMessage("stateSplice", "iii");

/** A list of values in the form of spec/state.md: one type letter for each value, and one array for each type. */
export class ValueList {
  private readonly kinds: number[] = [];
  private readonly ints: number[] = [];
  private floats: number[] | undefined;
  private doubles: number[] | undefined;
  private strings: string[] | undefined;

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
      if (kind === FLOAT) this.floats = append(this.floats, value);
      else if (kind === DOUBLE) this.doubles = append(this.doubles, value);
      else this.ints.push(value | 0);
    } else if (typeof value === "string" || typeof value === "bigint") {
      kinds.push(code(typeof value === "string" ? "s" : "l"));
      this.strings = append(this.strings, String(value));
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
   * Makes a message from its first items, to which this list is appended. If the letters repeat every `period` values,
   * only one period is sent.
   */
  toMessage({ name, signatures }: ValueMessage, items: Value[], period = 0): Message {
    const { floats, doubles, strings } = this;
    const withInts = items.push(this.letters(period), this.ints);
    if (floats ?? doubles ?? strings) items.push(floats ?? NONE);
    if (doubles ?? strings) items.push(doubles ?? NONE);
    if (strings) items.push(strings);
    return direct(name, signatures[items.length - withInts] as string, items);
  }

  private letters(period: number): string {
    const { kinds } = this;
    let repeats = period > 0;
    for (let at = period; repeats && at < kinds.length; at++) repeats = kinds[at] === kinds[at - period];
    const count = repeats ? Math.min(period, kinds.length) : kinds.length;
    if (count === 1) return String.fromCharCode(kinds[0] as number);
    return String.fromCharCode(...(count < kinds.length ? kinds.slice(0, count) : kinds));
  }
}

function append<T>(list: T[] | undefined, item: T): T[] {
  list?.push(item);
  return list ?? [item];
}
