// Writes a JSON Schema (draft 2020-12) in a notation like TypeScript's, which is far shorter to read.

import { type Members, membersOf, textOf } from "./members.ts";

const MAX_DEPTH = 16;
/** An object that is longer than this gets a line for each property. */
const MAX_INLINE = 72;
const SAFE_LIMIT = Number.MAX_SAFE_INTEGER;

/** Returns the lines for a schema, followed by those for each definition to which it can refer. */
export function formatSchema(schema: unknown): string[] {
  const definitions = Object.entries(membersOf(membersOf(schema).$defs));
  const texts = definitions.map(([name, definition]) => `where ${textOf(name)} = ${typeOf(definition, 0)}`);
  return [typeOf(schema, 0), ...texts].flatMap((text) => text.split("\n"));
}

export function formatKey(key: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key);
}

function typeOf(given: unknown, depth: number): string {
  if (given === false) return "never";
  if (depth > MAX_DEPTH) return "...";
  const schema = membersOf(given);
  const rules = rulesOf(schema);
  return `${bareTypeOf(schema, depth + 1)}${rules.length > 0 ? ` (${rules.join(", ")})` : ""}`;
}

function bareTypeOf(schema: Members, depth: number): string {
  const { $ref, type, allOf } = schema;
  const choices = schema.anyOf ?? schema.oneOf;
  if ($ref === "#") return "(the whole value again)";
  if (typeof $ref === "string") return textOf($ref.replace("#/$defs/", ""));
  if ("const" in schema) return literal(schema.const);
  if (Array.isArray(schema.enum)) return schema.enum.map(literal).join(" | ");
  if (Array.isArray(choices)) return choices.map((choice) => typeOf(choice, depth)).join(" | ");
  if (Array.isArray(allOf)) return allOf.map((part) => typeOf(part, depth)).join(" & ");
  const types = new Set(Array.isArray(type) ? type : [type ?? ("properties" in schema ? "object" : "any")]);
  return Array.from(types, (one) => {
    if (one === "object") return objectOf(schema, depth);
    return one === "array" ? arrayOf(schema, depth) : textOf(one);
  }).join(" | ");
}

function objectOf({ properties, required, additionalProperties }: Members, depth: number): string {
  const needed = new Set(Array.isArray(required) ? required : []);
  const fields = Object.entries(membersOf(properties)).map(([key, property]) => ({
    text: `${formatKey(key)}${needed.has(key) ? "" : "?"}: ${typeOf(property, depth)}`,
    comment: textOf(membersOf(property).description),
  }));
  if (Object.keys(membersOf(additionalProperties)).length > 0)
    fields.push({ text: `[key]: ${typeOf(additionalProperties, depth)}`, comment: "" });
  if (fields.length === 0) return additionalProperties === false ? "{}" : "object";
  const inline = `{ ${fields.map(({ text }) => text).join(", ")} }`;
  if (inline.length <= MAX_INLINE && !inline.includes("\n") && fields.every(({ comment }) => comment === ""))
    return inline;
  const lines = fields.map(({ text, comment }) => `  ${text.replaceAll("\n", "\n  ")}${comment && `  // ${comment}`}`);
  return `{\n${lines.join("\n")}\n}`;
}

function arrayOf({ items, prefixItems }: Members, depth: number): string {
  const element = typeOf(items, depth);
  const list = /^\w+$|^\{[^|]*\}$/.test(element) ? `${element}[]` : `(${element})[]`;
  if (!Array.isArray(prefixItems)) return list;
  return `[${[...prefixItems.map((item) => typeOf(item, depth)), ...(items ? [`...${list}`] : [])].join(", ")}]`;
}

function rulesOf(schema: Members): string[] {
  const { exclusiveMinimum, exclusiveMaximum, multipleOf, format, pattern } = schema;
  // Zod gives every integer the limits of a safe one, which tell a reader nothing.
  const minimum = schema.minimum === -SAFE_LIMIT ? undefined : schema.minimum;
  const maximum = schema.maximum === SAFE_LIMIT ? undefined : schema.maximum;
  return [
    rangeOf(minimum, maximum, ""),
    typeof exclusiveMinimum === "number" && `above ${exclusiveMinimum}`,
    typeof exclusiveMaximum === "number" && `below ${exclusiveMaximum}`,
    typeof multipleOf === "number" && `a multiple of ${multipleOf}`,
    rangeOf(schema.minLength, schema.maxLength, "length "),
    rangeOf(schema.minItems, schema.maxItems, "length "),
    textOf(format) || (typeof pattern === "string" && `matching /${textOf(pattern)}/`),
    "default" in schema && `default ${literal(schema.default)}`,
  ].filter((rule): rule is string => Boolean(rule));
}

function rangeOf(low: unknown, high: unknown, prefix: string): string | undefined {
  if (typeof low !== "number") return typeof high === "number" ? `${prefix}at most ${high}` : undefined;
  if (typeof high !== "number") return `${prefix}at least ${low}`;
  return low === high ? `${prefix}${low}` : `${prefix}${low} to ${high}`;
}

function literal(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    // `JSON.parse` takes values that nest too deeply for `JSON.stringify`.
    return "...";
  }
}
