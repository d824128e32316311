import { fromBase64, fromUtf8, fromUtf8Lossy } from "./bytes.ts";
import { describeItem, explainLabel, findLayout, type Layout } from "./layout.ts";
import { explainWrongFormat, LineReader, skipBlanks } from "./line-reader.ts";
import { isName, isUnsigned, MAX_ADDRESS, MAX_PORT, type Scalar, type Value } from "./message.ts";
import type { Decoded } from "./reader.ts";
import { BYTES, COUNTED, FLOAT32, INT32, INT64, SINGLE } from "./signature.ts";
import { describeValue, isInt64, scalarRule } from "./validate.ts";
import { type ErrorCode, excerpt, WireError } from "./wire-error.ts";

/** Reads the JSON form (spec/json.md), which has one message on each line. It is for tools, and not for connections. */
export class JsonReader extends LineReader {
  protected readLine(bytes: Uint8Array, start: number, end: number): boolean {
    if (skipBlanks(bytes, start, end) < end) this.found.push(this.readMessage(bytes, start, end));
    return true;
  }

  protected isLastLine(): boolean {
    return true;
  }

  protected discardMessage(): undefined {}

  private readMessage(bytes: Uint8Array, start: number, end: number): Decoded {
    const text = fromUtf8(bytes, start, end);
    const object = text === undefined ? undefined : parseObject(text);
    if (object === undefined) {
      const cause = text === undefined ? "is not UTF-8" : "is not one whole JSON object; write one object a line";
      const found = excerpt(fromUtf8Lossy(bytes, start, end));
      return this.fault("bad-header", explainWrongFormat(bytes, start, end) ?? `${found} ${cause}`);
    }
    const { address = 0, port = 0, name, signature = "", values = [] } = object;
    if (!isUnsigned(address, MAX_ADDRESS) || !isUnsigned(port, MAX_PORT)) {
      return this.fault("bad-header", `"address" runs from 0 to ${MAX_ADDRESS} and "port" from 0 to ${MAX_PORT}`);
    }
    if (typeof name !== "string") return this.fault("bad-header", 'the object needs a "name" that is a string');
    const spelled = typeof signature === "string" ? signature : `(${describeValue(signature)})`;
    const layout = findLayout(name, spelled);
    if (layout === undefined) {
      return this.fault(isName(name) ? "bad-signature" : "bad-header", explainLabel(name, spelled));
    }
    if (object.signature === undefined && Array.isArray(values) && values.length > 0) {
      return this.fault("bad-count", `${name} has "values", but its "signature" is missing`);
    }
    const read = this.readValues(layout, values);
    if (read instanceof WireError) return read;
    return { address: address >>> 0, port: port >>> 0, name, signature: layout.signature, values: read };
  }

  private readValues(layout: Layout, given: unknown): Value[] | WireError {
    if (!Array.isArray(given) || given.length !== layout.items.length) {
      const needs = `${layout.name} needs "values" to be an array of ${layout.items.length}`;
      return this.fault("bad-count", `${needs}, but it is ${describeValue(given)}`);
    }
    const values: Value[] = [];
    for (const [index, { scalar, length }] of layout.items.entries()) {
      const refuse = (code: ErrorCode, needs: string, value: unknown): WireError =>
        this.fault(code, `${describeItem(layout, index)} needs ${needs}, but got ${describeValue(value)}`);
      const elements: unknown = length === SINGLE ? [given[index]] : given[index];
      if (!Array.isArray(elements)) return refuse("bad-value", "an array", elements);
      if (length !== SINGLE && length !== COUNTED && elements.length !== length) {
        return refuse("bad-count", `an array of ${length}`, elements);
      }
      const scalars = elements.map((element) => fromJson(scalar, element));
      const bad = scalars.indexOf(undefined);
      if (bad >= 0) return refuse("bad-value", NEEDS[scalar] ?? scalarRule(scalar).needs, elements[bad]);
      values.push(length === SINGLE ? (scalars[0] as Scalar) : (scalars as Scalar[]));
    }
    return values;
  }

  private fault(code: ErrorCode, cause: string): WireError {
    return new WireError(code, cause, { line: this.line });
  }
}

/** What a fault's message asks for, for the types that JSON writes as strings. */
const NEEDS: Record<number, string> = {
  [INT64]: "an int64 as a string of decimal digits",
  [BYTES]: "a string of padded base64",
};

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    return text.trimStart().startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Converts a JSON value to a scalar of the given type. Returns undefined if it does not fit. */
function fromJson(scalar: number, value: unknown): Scalar | undefined {
  if (scalar === BYTES) return typeof value === "string" ? fromBase64(value) : undefined;
  if (scalar === INT64) {
    const integer = typeof value === "string" && /^[+-]?0*\d{1,19}$/.test(value) ? BigInt(value) : undefined;
    return isInt64(integer) ? integer : undefined;
  }
  if (!scalarRule(scalar).test(value)) return undefined;
  if (scalar === INT32) return (value as number) | 0;
  return scalar === FLOAT32 ? Math.fround(value as number) : (value as Scalar);
}
