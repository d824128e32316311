// Checks the values that a program gives to a writer, and explains what is wrong with them.

import { describeItem, type Layout } from "./layout.ts";
import { isUnsigned, MAX_ADDRESS, MAX_PORT, type Message } from "./message.ts";
import { BYTES, COUNTED, FLOAT32, FLOAT64, INT32, INT64, SINGLE, STRING } from "./signature.ts";
import { excerpt } from "./wire-error.ts";

/** The smallest number that rounds to infinity as a float32. */
const FLOAT32_OVERFLOW = 2 ** 128 - 2 ** 103;

export function isInt32(value: unknown): value is number {
  return typeof value === "number" && (value | 0) === value;
}

export function isInt64(value: unknown): value is bigint {
  return typeof value === "bigint" && BigInt.asIntN(64, value) === value;
}

export function isFloat32(value: unknown): value is number {
  return typeof value === "number" && Math.abs(value) < FLOAT32_OVERFLOW;
}

export function isFloat64(value: unknown): value is number {
  return Number.isFinite(value);
}

export function isString(value: unknown): value is string {
  return typeof value === "string" && value.isWellFormed();
}

export function isBytes(value: unknown): value is Uint8Array {
  return value instanceof Uint8Array;
}

interface ScalarRule {
  readonly test: (value: unknown) => boolean;
  readonly needs: string;
}

const rules: Record<number, ScalarRule> = {
  [INT32]: { test: isInt32, needs: "a whole number from -2147483648 to 2147483647" },
  [INT64]: { test: isInt64, needs: "a bigint from -(2^63) to 2^63 - 1" },
  [FLOAT32]: { test: isFloat32, needs: "a finite number within the range of float32" },
  [FLOAT64]: { test: isFloat64, needs: "a finite number" },
  [STRING]: { test: isString, needs: "a string (with no lone surrogate)" },
  [BYTES]: { test: isBytes, needs: "a Uint8Array" },
};

export function scalarRule(scalar: number): ScalarRule {
  return rules[scalar] as ScalarRule;
}

/** Describes any value briefly, for an error message. */
export function describeValue(value: unknown): string {
  if (typeof value === "string") return excerpt(value);
  if (typeof value === "bigint") return `${value}n`;
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (Object(value) !== value) return String(value);
  return `a value of type ${Object.prototype.toString.call(value).slice("[object ".length, -1)}`;
}

/** Says why a message cannot be written, or returns undefined if it can. */
export function explainInvalid({ address, port, values }: Message, layout: Layout): string | undefined {
  const { name, signature, items } = layout;
  if (!isUnsigned(address, MAX_ADDRESS) || !isUnsigned(port, MAX_PORT)) {
    return `${name} needs an address from 0 to ${MAX_ADDRESS} and a port from 0 to ${MAX_PORT}`;
  }
  if (!Array.isArray(values) || values.length !== items.length) {
    return `${name} ${signature} needs ${items.length} values, but got ${Array.isArray(values) ? values.length : describeValue(values)}`;
  }
  for (const [index, { scalar, length }] of items.entries()) {
    const value: unknown = values[index];
    if (length !== SINGLE && !(Array.isArray(value) && (length === COUNTED || value.length === length))) {
      const array = length === COUNTED ? "an array" : `an array of ${length}`;
      return `${describeItem(layout, index)} needs ${array}, but got ${describeValue(value)}`;
    }
    const { test, needs } = scalarRule(scalar);
    for (const element of length === SINGLE ? [value] : (value as unknown[])) {
      if (!test(element)) return `${describeItem(layout, index)} needs ${needs}, but got ${describeValue(element)}`;
    }
  }
  return undefined;
}
