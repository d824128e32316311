// Decides which values and keys a state can hold. Each `...Fault` function returns undefined if its input is allowed.
// Otherwise it returns the end of an error message, and the tracker puts the value's path in front.
import { describeValue } from "../../protocol/validate.ts";
import { classFault, isPlainPrototype } from "./classes.ts";
import type { FieldShape } from "./shape.ts";

/**
 * The most bytes that a string may take as JSON. With this limit, any one value fits in a message that every reader
 * accepts, in any encoding.
 */
export const MAX_STRING_BYTES = 60_000;
export const MAX_KEY_LENGTH = 500;
/** The largest multiple of a `field.precision` step. The difference of two such numbers still fits in 32 bits. */
const MAX_STEPS = 2 ** 30 - 1;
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
      if (!value.isWellFormed()) return "cannot hold half of a surrogate pair";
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
  const prototype = Object.getPrototypeOf(value);
  const fault = isPlainPrototype(prototype) ? undefined : classFault(prototype);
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

/** Checks that an object has no getter or setter, because the tracker cannot see when a computed value changes. */
export function accessorFault(value: object): string | undefined {
  const isComputed = (key: string): boolean => !("value" in (Object.getOwnPropertyDescriptor(value, key) as object));
  const key = Array.isArray(value) ? undefined : Object.keys(value).find(isComputed);
  return key === undefined
    ? undefined
    : `has the getter ${key}, whose changes could not be noticed; make it a plain field`;
}

/** Checks a key of a Map or of a plain object. */
export function keyFault(key: unknown, isMapKey: boolean): string | undefined {
  if (typeof key === "string") {
    if (!isMapKey && key === "__proto__") return "cannot be a key of an object; use a Map for keys that players choose";
    return key.length <= MAX_KEY_LENGTH && key.isWellFormed()
      ? undefined
      : `needs a well-formed key of at most ${MAX_KEY_LENGTH} characters`;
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
