// `npm run generate` writes the files that are derived from others: the message catalogue as code and as a page, the
// conformance pages, and the API reports. With --check, it only reports the files that are out of date.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { commandLineReport, entryPointReports } from "./api-report.mjs";
import { coveragePage, serversPage } from "./conformance-pages.mjs";
import { dissectorCatalogue } from "./wireshark.mjs";

/**
 * @typedef {{ name: string, type: string, default?: unknown, description: string }} Field
 * @typedef {{ family: string, id: string | number, aspect: string | null }} Key
 * @typedef {{ name: string, signature: string | null, code: number | null, direction: string, group: string,
 *   description: string, required: number, key: Key | null, fields: Field[] }} Entry
 */

const root = new URL("..", import.meta.url);
/** @type {{ messages: Entry[], calls: Entry[], optional: Entry[] }} */
const { messages: entries, calls, optional } = JSON.parse(readFileSync(new URL("spec/catalogue.json", root), "utf8"));

/**
 * Returns the source code of a message's entry in the `catalogue` array.
 *
 * @param {Entry} entry
 */
function tableRow({ name, signature, code, direction, required, fields, key }) {
  const idItem = fields.findIndex((field) => field.name === key?.id);
  const rule = key && { family: key.family, ...(idItem < 0 ? { id: key.id } : { idItem }), aspect: key.aspect };
  const defaults = fields.slice(required).map((field) => field.default);
  return `  ${JSON.stringify({ name, signature, code, direction, defaults, key: rule })},`;
}

/**
 * Returns the TypeScript type of a field. The field's `type` is a signature item, such as `i`, `[3f` or `[*s`.
 *
 * @param {Field} field
 */
function fieldType({ type }) {
  const scalar = type.endsWith("s") ? "string" : "number";
  if (type.length === 1) return scalar;
  if (type[1] === "*") return `${scalar}[]`;
  const length = Number(type.slice(1, -1));
  return `[${Array(length).fill(scalar).join(", ")}]`;
}

/**
 * Returns the source code of a message's member in the `CoreMessages` interface.
 *
 * @param {Entry} entry
 */
function typeMember({ name, description, direction, signature, required, fields }) {
  const values = fields.map((field) => `${field.name}: ${fieldType(field)}`);
  const inputs = fields.map(
    (field, index) =>
      `${field.name}${index < required ? "" : "?"}: ${field.type.length > 1 ? "readonly " : ""}${fieldType(field)}`,
  );
  if (signature === null) return "";
  return `  /** ${description} */
  ${name}: { direction: "${direction}"; values: [${values.join(", ")}]; inputs: [${inputs.join(", ")}] };\n`;
}

function catalogueModule() {
  return `// Generated from spec/catalogue.json by \`npm run generate\`.
import type { CatalogueEntry } from "./catalogue-entry.ts";

/** For each core message: who sends it, the values that a handler gets, and the values that a sender gives. */
export interface CoreMessages {
${entries.map(typeMember).join("")}}

/** Every core message. */
export const catalogue: readonly CatalogueEntry[] = [
${entries.map(tableRow).join("\n")}
];

/** The messages that count as core messages only on a connection whose server has said \`calls=1\`. @internal */
export const callMessages: readonly CatalogueEntry[] = [
${calls.map(tableRow).join("\n")}
];
`;
}

/** @param {Key | null} key */
function describeKey(key) {
  if (key === null) return "no key";
  const id = typeof key.id === "string" ? `\`${key.id}\`` : key.id;
  return key.aspect === null ? `removes ${key.family} ${id}` : `key: ${key.family}, ${id}, ${key.aspect}`;
}

/**
 * Returns a message's section of spec/catalogue.md.
 *
 * @param {Entry} entry
 */
function section({ name, signature, code, direction, description, fields, key }) {
  const facts = [
    signature === null ? "Any signature" : `Signature \`${signature}\``,
    code === null ? "no code" : `code ${code}`,
    `sent by ${direction === "both" ? "both sides" : `the ${direction}`}`,
    describeKey(key),
  ];
  const rows = fields.map((field) => {
    const fallback = "default" in field ? `\`${JSON.stringify(field.default)}\`` : "required";
    return `| \`${field.name}\` | \`${field.type}\` | ${fallback} | ${field.description} |\n`;
  });
  const table =
    rows.length > 0 ? `\n| field | item | default | meaning |\n| --- | --- | --- | --- |\n${rows.join("")}` : "";
  return `### ${name}\n\n${description}\n\n${facts.join("; ")}.\n${table}`;
}

function cataloguePage() {
  const all = [...entries, ...calls, ...optional];
  const groups = [...new Set(all.map((entry) => entry.group))];
  const members = (/** @type {string} */ group) => all.filter((entry) => entry.group === group);
  const link = (/** @type {Entry} */ { name }) => `[${name}](#${name.toLowerCase()})`;
  return `# The catalogue

Generated from [catalogue.json](catalogue.json). Its list \`messages\` holds on every connection, and its list \`calls\` only
where the server has said that it [answers calls](calls.md). A peer need not know the messages of its list \`optional\`.
Each message has these members:

| member | meaning |
| --- | --- |
| \`name\`, \`signature\` | the signature is the full one, or \`null\` for any |
| \`code\` | its code in a binary frame, or \`null\` |
| \`direction\` | who sends it: \`client\`, \`server\` or \`both\` |
| \`required\` | how many leading items a sender has to give |
| \`fields\` | for each item a \`name\`, a \`type\`, a \`description\` and, if it is optional, a \`default\` |
| \`key\` | \`null\`, or its [key](scene.md#keys): a \`family\`, an \`id\` that is a field's name or a fixed number, and an \`aspect\` that is \`null\` for a removal |
| \`group\`, \`description\` | for this page |

| group | messages |
| --- | --- |
${groups.map((group) => `| ${group} | ${members(group).map(link).join(", ")} |`).join("\n")}

${groups.map((group) => `## ${group}\n\n${members(group).map(section).join("\n")}`).join("\n")}`;
}

/**
 * Writes a generated file if its text has changed. With --check, reports the file instead.
 *
 * @param {string} path
 * @param {string} text
 */
function emit(path, text) {
  const file = new URL(path, root);
  const isCurrent = existsSync(file) && readFileSync(file, "utf8") === text;
  if (isCurrent) return;
  if (!process.argv.includes("--check")) return writeFileSync(file, text);
  console.error(`${path} is out of date: run npm run generate`);
  process.exitCode = 1;
}

emit("protocol/catalogue-data.ts", catalogueModule());
emit("spec/catalogue.md", cataloguePage());
emit("sdk/tools/wireshark/catalogue.lua", dissectorCatalogue());
// The remaining files are made from the build, which must include the catalogue that was just written.
if (!process.argv.includes("--check")) await import("./build.mjs");
emit("docs/reference/reference-servers.md", await serversPage());
emit("docs/reference/coverage.md", await coveragePage());
for (const [name, text] of entryPointReports()) emit(`.ci/api/${name}.txt`, text);
emit(".ci/api/command-line.txt", await commandLineReport());
