// Decides which values and keys a state can hold. Each `...Fault` function returns undefined if its input is allowed.
// Otherwise it returns the end of an error message, and the tracker puts the value's path in front.
import { describeValue } from "../../protocol/validate.ts";
import { classFault, isPlainPrototype } from "./classes.ts";
import { isEnumerable } from "./copy.ts";
import { prototypeOf } from "./prototypes.ts";
import type { FieldShape } from "./shape.ts";

/**
 * The most bytes that a string may take as JSON. With this limit, any one value fits in a message that every reader
 * accepts, in any encoding.
 */
export const MAX_STRING_BYTES = 60_000;
export const MAX_KEY_LENGTH = 500;
/** The largest multiple of a `field.precision` step. The difference of two such numbers still fits in 32 bits. */
const MAX_STEPS = 2 ** 30 - 1;
/** Listing the keys of a longer array would take too long, so such an array is not searched for named properties. */
const MAX_CHECKED_ITEMS = 100_000;
const MAX_BIGINT = 2n ** 63n;

/** What each type of shape requires, in the words of an error message. */
const EXPECTED: Record<string, string> = {
  i: "a whole number that fits 32 bits",
  l: "a bigint",
  f: "a number that fits a float32",
  d: "a number",
  steps: "a number",
  s: "a string",
  object: "an object",
  record: "an object",
  each: "a collection",
};

/** Checks a value that is not a container against its shape. */
export function scalarFault(value: unknown, shape: FieldShape): string | undefined {
  if (!fitsType(value, shape)) return `must be ${EXPECTED[shape.type]}, not ${describeValue(value)}`;
  switch (typeof value) {
    case "number":
      if (!Number.isFinite(value)) return `cannot be ${value}: only finite numbers are replicated`;
      return Math.abs(value * shape.scale) <= MAX_STEPS
        ? undefined
        : `is past ±${MAX_STEPS / shape.scale}, the range of its precision`;
    case "string":
      return textBytes(value) <= MAX_STRING_BYTES
        ? undefined
        : `is a string of more than ${MAX_STRING_BYTES} bytes as JSON`;
    case "bigint":
      return value >= -MAX_BIGINT && value < MAX_BIGINT ? undefined : "is a bigint that does not fit 64 bits";
    case "function":
    case "symbol":
      return `cannot be a ${typeof value}; to keep one there, declare it as field.local()`;
    default:
      return undefined;
  }
}

/** Checks the class and the field names of a container against its shape. The values inside are not checked. */
export function containerFault(value: object, shape: FieldShape): string | undefined {
  const prototype = prototypeOf(value);
  const fault = isPlainPrototype(prototype) ? undefined : classFault(prototype as object);
  if (fault !== undefined) return fault;
  const isObject = prototype !== Array.prototype && prototype !== Map.prototype && prototype !== Set.prototype;
  if (value instanceof Set && ["f", "steps"].includes(shape.of(undefined).type))
    return "is a Set, whose members cannot be rounded: two could become one";
  if (shape.type === "any" || shape.type === "each") return undefined;
  if (!isObject || (shape.type !== "object" && shape.type !== "record")) {
    const hint = isObject ? "" : "; a collection's shape is field.each(...)";
    return `must be ${EXPECTED[shape.type]}, not ${describeValue(value)}${hint}`;
  }
  if (shape.type === "object") {
    // A hidden field must exist. Otherwise a misspelt name in the shape would leave the real field public.
    const [absent] =
      [...shape.fields].find(([key, { hidesAnything }]) => hidesAnything && !Object.hasOwn(value, key)) ?? [];
    return absent === undefined
      ? undefined
      : `lacks the field ${absent}, which its shape hides in whole or in part; add the field, even if its value is undefined`;
  }
  const undeclared = Object.keys(value).find((key) => !shape.fields.has(key));
  const missing = [...shape.fields.keys()].find((key) => !Object.hasOwn(value, key));
  if (undeclared !== undefined)
    return `has the field ${undeclared}, which its record does not declare; it has ${[...shape.fields.keys()].join(", ")}`;
  return missing === undefined ? undefined : `lacks the field ${missing}, which its record declares`;
}

/** The fault of an object whose prototype has changed, which is what assigning to the key `__proto__` does. */
export const PROTOTYPE_FAULT =
  "cannot change its prototype or have the key __proto__; use a Map for keys that players choose";

/** A property that is not data, and so would be neither sent nor stored. */
export interface Stray {
  readonly key: string | symbol;
  readonly fault: string;
}

/**
 * Finds a property that a state cannot hold: a symbol, a getter, or a named property of an array, a Map or a Set.
 * `isIntercepted` says that the object's getters are the tracker's own. This is slow, so a busy room does not call it
 * in every scan.
 */
export function strayFault(container: object, isIntercepted: boolean): Stray | undefined {
  const symbol = Object.getOwnPropertySymbols(container).find((key) => isEnumerable(container, key));
  if (symbol !== undefined) return { key: symbol, fault: "needs a key that is a string" };
  if (container instanceof Map || container instanceof Set) {
    const [key] = Object.keys(container);
    return key === undefined ? undefined : { key, fault: "is a property, and a Map or a Set can hold only entries" };
  }
  if (Array.isArray(container)) {
    // An array lists its indexes first.
    const key = container.length > MAX_CHECKED_ITEMS ? undefined : Object.keys(container).at(-1);
    if (key === undefined || String(Number(key) >>> 0) === key) return undefined;
    return { key, fault: "is not an index, and an array can hold only items" };
  }
  const key = isIntercepted ? undefined : Object.keys(container).find((one) => !isDataField(container, one));
  return key === undefined ? undefined : { key, fault: "is a getter; make it a plain field, or a getter of a class" };
}

const isDataField = (object: object, key: string): boolean =>
  "value" in (Object.getOwnPropertyDescriptor(object, key) as object);

/** Checks a key of a Map or of a plain object. */
export function keyFault(key: unknown, isMapKey: boolean): string | undefined {
  if (typeof key === "string") {
    if (!isMapKey && key === "__proto__") return "cannot be a key of an object; use a Map for keys that players choose";
    return key.length <= MAX_KEY_LENGTH ? undefined : `needs a key of at most ${MAX_KEY_LENGTH} characters`;
  }
  const isScalar =
    typeof key === "number"
      ? Number.isFinite(key)
      : typeof key === "boolean" || (typeof key === "bigint" && BigInt.asIntN(64, key) === key);
  return isMapKey && isScalar
    ? undefined
    : `needs a key that is a string${isMapKey ? ", a finite number, a bigint or a boolean" : ""}`;
}

/**
 * Returns an upper bound for a string's size in the text encoding. Only a long string is measured exactly, since a
 * short one is far from every limit.
 */
export function textBytes(text: string): number {
  return text.length <= 1000 ? 6 * text.length + 3 : new TextEncoder().encode(JSON.stringify(text)).length;
}

function fitsType(value: unknown, { type }: FieldShape): boolean {
  switch (type) {
    case "any":
      return true;
    case "i":
      return typeof value === "number" && (value | 0) === value;
    case "f":
      return typeof value === "number" && !(Number.isFinite(value) && !Number.isFinite(Math.fround(value)));
    case "d":
    case "steps":
      return typeof value === "number";
    case "l":
      return typeof value === "bigint";
    case "s":
      return typeof value === "string";
    default:
      return value === null || value === undefined;
  }
}
