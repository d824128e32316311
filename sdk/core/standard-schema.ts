// The part of Standard Schema (standardschema.dev) that zstar uses. Zod, Valibot and ArkType all implement it, so a game
// can use any of them and zstar depends on none.

import { truncate } from "../../protocol/truncate.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import { isThenable } from "./guard.ts";

/**
 * A schema of any library that implements [Standard Schema](https://standardschema.dev), such as Zod or Valibot.
 *
 * @example
 * ```ts
 * // A schema needs no library.
 * const text: StandardSchema<string> = {
 *   "~standard": {
 *     version: 1,
 *     vendor: "my-game",
 *     validate: (value) => (typeof value === "string" ? { value } : { issues: [{ message: "expected a string" }] }),
 *   },
 * };
 * ```
 */
export interface StandardSchema<Input = unknown, Output = Input> {
  /** The members that Standard Schema defines. */
  readonly "~standard": {
    /** The version of Standard Schema. */
    readonly version: 1;
    /** The name of the schema's library. */
    readonly vendor: string;
    /** Checks a value, and returns either the schema's output or the issues. */
    readonly validate: (value: unknown) => SchemaResult<Output> | Promise<SchemaResult<Output>>;
    /** Exists only for the compiler. */
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

type SchemaResult<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] };

interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** The type that a schema accepts. It is `unknown` for anything that is not a schema. */
export type SchemaInput<Schema> = Schema extends StandardSchema<infer Input, unknown> ? Input : unknown;

/** The type that a schema makes of a valid value. It is `unknown` for anything that is not a schema. */
export type SchemaOutput<Schema> = Schema extends StandardSchema<unknown, infer Output> ? Output : unknown;

/** The schema's output, or else a text for people that says what is wrong with the value. */
export type Validation<Output = unknown> =
  { readonly value: Output; readonly problem?: undefined } | { readonly problem: string };

/** A peer chooses the value, and so can cause any number of issues with paths and messages of any length. */
const MAX_ISSUES = 5;
const MAX_ISSUE_LENGTH = 300;

/** Whether a value is a schema. ArkType's schemas are functions. */
export function isSchema(value: unknown): value is StandardSchema {
  return typeof (value as Partial<StandardSchema> | undefined)?.["~standard"]?.validate === "function";
}

/** Checks a value. Returns a promise only if the schema is async, and throws or rejects only if the schema does. */
export function validate<Output>(
  schema: StandardSchema<unknown, Output>,
  value: unknown,
): Validation<Output> | Promise<Validation<Output>> {
  const result = schema["~standard"].validate(value);
  return isThenable(result) ? Promise.resolve(result).then(toValidation) : toValidation(result);
}

/**
 * Like `validate`, for a value that came as JSON. JSON has no `undefined`, so a value that was left out arrives as
 * `null`. A schema that refuses `null` is therefore asked about `undefined` too, which makes `.optional()` and
 * `.default()` work.
 */
export function validateJson<Output>(
  schema: StandardSchema<unknown, Output>,
  value: unknown,
): Validation<Output> | Promise<Validation<Output>> {
  const first = validate(schema, value);
  if (value !== null) return first;
  const orMissing = (found: Validation<Output>) => (found.problem === undefined ? found : validate(schema, undefined));
  return isThenable(first) ? first.then(orMissing) : orMissing(first);
}

/**
 * Returns the JSON Schema of what a schema accepts, by the Standard JSON Schema interface. Returns undefined if the
 * schema's library lacks that interface, or if JSON Schema cannot express the schema.
 */
export function jsonSchemaOf(schema: StandardSchema): Record<string, unknown> | undefined {
  const { jsonSchema } = schema["~standard"] as { jsonSchema?: { input(options: { target: string }): object } };
  try {
    // The round trip drops what a library hangs on its result for itself, and proves that the rest can be sent.
    return jsonSchema && JSON.parse(JSON.stringify(jsonSchema.input({ target: "draft-2020-12" })));
  } catch {
    return undefined;
  }
}

function toValidation<Output>(result: SchemaResult<Output>): Validation<Output> {
  if (!result.issues) return { value: result.value };
  const texts = result.issues.slice(0, MAX_ISSUES).map(describeIssue);
  if (result.issues.length > MAX_ISSUES) texts.push(`and ${result.issues.length - MAX_ISSUES} more`);
  return { problem: texts.join("; ") || "the value is not valid" };
}

function describeIssue({ message, path = [] }: SchemaIssue): string {
  const place = describePath(Array.from(path, (step) => (typeof step === "object" && step !== null ? step.key : step)));
  const text = place === "" ? String(message) : `${place.replace(/^\./, "")}: ${message}`;
  return (text.length > MAX_ISSUE_LENGTH ? `${truncate(text, MAX_ISSUE_LENGTH)}...` : text).toWellFormed();
}

/** Writes keys as code would, such as `.cards[2].rank`. */
export function describePath(keys: readonly PropertyKey[]): string {
  const steps = keys.map((key) => {
    if (typeof key !== "string") return `[${String(key)}]`;
    return /^[A-Za-z_$][\w$]{0,39}$/.test(key) ? `.${key}` : `[${excerpt(key)}]`;
  });
  return steps.join("");
}
