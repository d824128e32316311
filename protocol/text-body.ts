// Decodes the values of a text message. TextReader collects the message's lines, and calls this at its empty line.

import { fromUtf8Lossy } from "./bytes.ts";
import { describeItem, type Layout } from "./layout.ts";
import { skipBlanks } from "./line-reader.ts";
import { isUnsigned, MAX_COUNT, type Scalar, type Value } from "./message.ts";
import { type Decoding, explainTooMany, FIRST_STEP_VALUES, STEP_VALUES } from "./reader.ts";
import { COUNTED, SINGLE, weightOf } from "./signature.ts";
import { explainScalar, readInteger, readScalar } from "./text-scalar.ts";
import { type ErrorCode, excerpt, WireError } from "./wire-error.ts";

/** The parsed first line of a text message, with its line number. */
export interface Header {
  readonly address: number;
  readonly port: number;
  readonly layout: Layout;
  readonly line: number;
}

/**
 * Reads a message's values from its data lines. The lines fill the first `length` bytes of `bytes`, and each ends in LF
 * with no CR. `emptyLine` is the number of the line that ended the message.
 */
export function* readBody(
  header: Header,
  bytes: Uint8Array,
  length: number,
  emptyLine: number,
  maxArrayWeight: number,
): Decoding {
  const { address, port, layout } = header;
  const { name, signature } = layout;
  let { line } = header;
  let start = 0;
  let end = -1;
  const nextLine = (): boolean => {
    start = end + 1;
    if (start === length) return false;
    end = bytes.indexOf(0x0a, start);
    line++;
    return true;
  };
  const found = (): string => excerpt(fromUtf8Lossy(bytes, start, end));
  const fault = (code: ErrorCode, cause: string, at = line): WireError =>
    new WireError(code, cause, { line: at, messageName: name });
  const endsEarly = (index: number, read: number): WireError => {
    const where = read === 0 ? "before" : `after ${read} of the values of`;
    return fault("bad-count", `the message ends ${where} ${describeItem(layout, index)}`, emptyLine);
  };

  const values: Value[] = [];
  let arrayWeight = 0;
  let decoded = 0;
  for (const [index, item] of layout.items.entries()) {
    let count = item.length === SINGLE ? 1 : item.length;
    if (item.length === COUNTED) {
      if (!nextLine()) return endsEarly(index, 0);
      count = readInteger(bytes, start, end);
      if (!isUnsigned(count, MAX_COUNT)) {
        return fault(
          "bad-value",
          `${describeItem(layout, index)} must begin with a count, but ${found()} is not a count`,
        );
      }
    }
    // Each value takes at least two bytes, so `arrayWeight` counts only as many values as the remaining bytes can hold.
    // A false count is then reported as `bad-count`, and not as `too-large`.
    if (item.length !== SINGLE) arrayWeight += Math.min(count, (length - end) / 2) * weightOf(item.scalar);
    if (arrayWeight > maxArrayWeight) return fault("too-large", explainTooMany(maxArrayWeight));
    const scalars: Scalar[] = [];
    while (scalars.length < count) {
      if (!nextLine()) return endsEarly(index, scalars.length);
      const value = readScalar(item.scalar, bytes, start, end);
      if (value === undefined) {
        return fault("bad-value", `${describeItem(layout, index)}: ${explainScalar(item.scalar, bytes, start, end)}`);
      }
      scalars.push(value);
      if (++decoded % STEP_VALUES === FIRST_STEP_VALUES) yield;
    }
    values.push(item.length === SINGLE ? (scalars[0] as Scalar) : scalars);
  }
  if (!nextLine()) return { address, port, name, signature, values };
  const extra = skipBlanks(bytes, start, end) === end ? "a line of blanks, which is not empty" : found();
  return fault("bad-count", `expected the empty line that ends ${name}, but found ${extra}`);
}
