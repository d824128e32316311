// Makes the Wireshark dissector's table from the catalogue, and joins its modules into the one file that users install.
import { readdirSync, readFileSync } from "node:fs";

const root = new URL("..", import.meta.url);
const SOURCES = new URL("sdk/tools/wireshark/", root);

/**
 * @typedef {{ name: string, signature: string | null, code: number | null, direction: string, required: number,
 *   fields: { name: string, type: string }[] }} Entry
 */

/** @param {Entry} entry @param {boolean} isCall */
function luaEntry({ name, signature, code, direction, required, fields }, isCall) {
  const members = [
    signature !== null && `signature = "${signature}"`,
    code !== null && `code = ${code}`,
    `direction = "${direction}"`,
    `required = ${required}`,
    isCall && "is_call = true",
  ];
  const items = fields.map((field) => `    { name = "${field.name}", type = "${field.type}" },\n`);
  const list = items.length === 0 ? "{}" : `{\n${items.join("")}  }`;
  return `  ["${name}"] = { ${members.filter(Boolean).join(", ")}, items = ${list} },\n`;
}

/** Returns the source of sdk/tools/wireshark/catalogue.lua. */
export function dissectorCatalogue() {
  /** @type {{ messages: Entry[], calls: Entry[], optional: Entry[] }} */
  const { messages, calls, optional } = JSON.parse(readFileSync(new URL("spec/catalogue.json", root), "utf8"));
  const entries = [
    ...[...messages, ...optional].map((entry) => luaEntry(entry, false)),
    ...calls.map((entry) => luaEntry(entry, true)),
  ];
  return `-- Generated from spec/catalogue.json by \`npm run generate\`.\nreturn {\n${entries.join("")}}\n`;
}

/**
 * Returns the dissector as one file. Wireshark runs every Lua file in its plugin folder as a plugin of its own, and all
 * plugins share one table of modules. So the file has a private `require`.
 */
export function bundleDissector() {
  const { version } = JSON.parse(readFileSync(new URL("package.json", root), "utf8"));
  const modules = readdirSync(SOURCES, { recursive: true, encoding: "utf8" })
    .map((file) => file.replaceAll("\\", "/"))
    .filter((file) => file.endsWith(".lua"))
    .sort()
    .map((file) => {
      const name = file.slice(0, -".lua".length).replaceAll("/", ".");
      return `modules["${name}"] = function()\n${readFileSync(new URL(file, SOURCES), "utf8")}end\n`;
    });
  return `-- The Wireshark dissector for z*, from zstar ${version}, under the MIT license.
-- It is built from the modules in sdk/tools/wireshark/. To install it, copy it into Wireshark's folder for Lua plugins.
set_plugin_info({ version = "${version}", description = "The z* protocol for multiplayer games" })

local modules = {}
local loaded = {}

local function require(name)
  loaded[name] = loaded[name] or modules[name]()
  return loaded[name]
end

${modules.join("\n")}
require("main")
`;
}
