// Reads and writes the JSON in calls, results and messages that have a schema (spec/calls.md).

import { describeValue } from "../../protocol/validate.ts";
import { describePath, type Validation } from "./standard-schema.ts";

/** How deeply arrays and objects may nest. Schemas and games recurse, and deeper data could overflow their stack. */
export const MAX_JSON_DEPTH = 64;
/**
 * How many values a client's JSON may hold. A schema can make an issue of each, which costs far more than its bytes did.
 * Any message of the size that all readers take (MSG-5) is within this limit.
 */
export const MAX_JSON_VALUES = 32_768;

/**
 * The type of a value after it has been sent as JSON. An instance of a class is plain data without its methods, and
 * `undefined` as a whole result is `null`. A type that JSON cannot carry, such as `Map` or `Date`, is `never`, because
 * sending it fails.
 */
export type Jsonified<T> = unknown extends T
  ? T
  : // biome-ignore lint/suspicious/noConfusingVoidType: this is the return type of a function that returns nothing
    T extends undefined | void
    ? null
    : JsonPart<T>;

/** The parts of a type that JSON cannot carry, or `never`. It looks only a few levels deep, since types can recurse. */
export type NotJsonIn<T, Depth extends unknown[] = []> = unknown extends T
  ? never
  : Depth["length"] extends 6
    ? never
    : T extends string | number | boolean | null | undefined
      ? never
      : T extends NotJson
        ? T
        : T extends readonly (infer Item)[]
          ? NotJsonIn<Item, [...Depth, unknown]>
          : T extends object
            ? {
                [Key in keyof T]-?: [FieldKey<T, Key>] extends [never] ? never : NotJsonIn<T[Key], [...Depth, unknown]>;
              }[keyof T]
            : never;

/** The types that `writeJson` refuses. */
type NotJson =
  | bigint
  | symbol
  | ((...values: never) => unknown)
  | ReadonlyMap<unknown, unknown>
  | ReadonlySet<unknown>
  | ArrayBufferView
  | RegExp
  | PromiseLike<unknown>
  | { toJSON(): unknown };

type JsonPart<T> = unknown extends T
  ? T
  : T extends string | number | boolean | null | undefined
    ? T
    : T extends NotJson
      ? never
      : T extends readonly (infer Item)[]
        ? // The compiler expands a mapped array at once, which would never end for a recursive type.
          Item[] extends T
          ? JsonPart<Exclude<Item, undefined>>[]
          : { -readonly [Index in keyof T]: JsonPart<Exclude<T[Index], undefined>> }
        : { -readonly [Key in keyof T as FieldKey<T, Key>]: JsonPart<T[Key]> };

type FieldKey<T, Key extends keyof T> = Key extends symbol
  ? never
  : 0 extends 1 & T[Key]
    ? Key
    : [T[Key]] extends [(...values: never) => unknown]
      ? never
      : Key;

/**
 * Parses JSON from a client. `name` starts the paths in the text of a problem.
 *
 * The key `__proto__` is refused, because `Object.assign` and many other ways to copy an object would take it for the
 * copy's prototype.
 */
export function readJson(text: string, name: string): Validation {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return { problem: `${name} is not JSON` };
  }
  let count = 0;
  const findProblem = (part: unknown, depth: number): string | undefined => {
    if (++count > MAX_JSON_VALUES) return `has more than ${MAX_JSON_VALUES} values`;
    if (typeof part === "number") return Number.isFinite(part) ? undefined : "has a number that is too large";
    if (typeof part !== "object" || part === null) return undefined;
    if (depth === MAX_JSON_DEPTH) return `is nested more than ${MAX_JSON_DEPTH} deep`;
    if (Object.hasOwn(part, "__proto__")) return "has the key __proto__";
    for (const inner of Array.isArray(part) ? part : Object.values(part)) {
      const problem = findProblem(inner, depth + 1);
      if (problem !== undefined) return problem;
    }
    return undefined;
  };
  const problem = findProblem(value, 0);
  return problem === undefined ? { value } : { problem: `${name} ${problem}` };
}

/**
 * Writes a value as JSON. `undefined` is written as `null`, and a field that is `undefined` is left out. Anything else
 * that `JSON.stringify` would change or drop makes this throw `toError(message)`, whose message starts with `name`.
 */
export function writeJson(value: unknown, name: string, toError: (message: string) => Error): string {
  const path: PropertyKey[] = [];
  const refuse = (fault: string): Error => toError(`${name}${describePath(path)} ${fault}`);
  const check = (part: unknown): void => {
    if (part === null || typeof part === "string" || typeof part === "boolean" || Number.isFinite(part)) return;
    const fault = typeof part === "object" ? containerFault(part) : `is ${describeValue(part)}, which JSON cannot hold`;
    if (fault !== undefined) throw refuse(fault);
    if (path.length === MAX_JSON_DEPTH) throw toError(`${name} contains itself, or nests over ${MAX_JSON_DEPTH} deep`);
    const isArray = Array.isArray(part);
    for (const [key, inner] of isArray ? part.entries() : Object.entries(part as object)) {
      if (inner === undefined && !isArray) continue;
      path.push(key);
      check(inner);
      path.pop();
    }
  };
  check(value ?? null);
  return JSON.stringify(value ?? null);
}

/** An instance of a class is sent as its own fields, so it is refused if it shows data in any other way. */
function containerFault(container: object): string | undefined {
  const type = Object.prototype.toString.call(container).slice("[object ".length, -1);
  if (type !== "Object" && type !== "Array") return `is of type ${type}, which JSON cannot hold: convert it first`;
  if (typeof (container as { toJSON?: unknown }).toJSON === "function") return "has a toJSON method: call it yourself";
  if (type === "Array") return undefined;
  // The last prototype in the chain is the `Object.prototype` of some realm.
  for (
    let link = Object.getPrototypeOf(container);
    link && Object.getPrototypeOf(link);
    link = Object.getPrototypeOf(link)
  ) {
    for (const [key, { get }] of Object.entries(Object.getOwnPropertyDescriptors(link))) {
      if (get !== undefined && !Object.hasOwn(container, key))
        return `has the getter ${key}, which JSON would leave out: make a plain object`;
    }
  }
  return undefined;
}
