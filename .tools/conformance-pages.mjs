// Produces two pages of docs/reference/ for generate.mjs: the table of reference servers, and the table of which
// conformance cases cover which requirements. Both are made from the build in dist/.
import { readFileSync } from "node:fs";

/**
 * @typedef {{ folder: string, language: string, shows: string, profiles: string[], variants?: string[], warnings?: Record<string, string> }} Server
 */

const load = (/** @type {string} */ path) => import(new URL(`../dist/conformance/${path}.js`, import.meta.url).href);
const row = (/** @type {string[]} */ cells) => `| ${cells.join(" | ")} |\n`;
const table = (/** @type {string[]} */ head, /** @type {string[][]} */ rows) =>
  [head, head.map(() => "---"), ...rows].map(row).join("");

export async function serversPage() {
  /** @type {Server[]} */
  const servers = JSON.parse(readFileSync(new URL("../servers/servers.json", import.meta.url), "utf8"));
  /** @type {typeof import("../conformance/variant.ts")} */
  const { VARIANTS } = await load("variant");
  const rows = servers.map(({ folder, language, shows, variants }) => [
    `[${folder}](../../servers/${folder}/README.md)`,
    language,
    shows,
    ...VARIANTS.map(({ name }) => {
      if (variants === undefined) return "hosted";
      return variants.includes(name) ? "passes" : "";
    }),
  ]);
  /** @type {typeof import("../conformance/standard/profiles.ts")} */
  const { PROFILES } = await load("standard/profiles");
  const profileRows = servers.map(({ folder, profiles }) => [
    folder,
    ...PROFILES.map(({ name }) => (profiles.includes(name) ? "yes" : "")),
  ]);
  const warnings = servers.flatMap(({ folder, warnings = {} }) =>
    Object.entries(warnings).map(([id, why]) => `- ${folder} gets a warning in \`${id}\`. ${why}.\n`),
  );
  return `# Reference servers

This page is generated from [servers.json](../../servers/servers.json), and the tests check each server against it.

${table(["server", "language", "shows", ...VARIANTS.map(({ name }) => name.replace("/", " "))], rows)}
- "passes" means that the server passes [the runner](../tools/conformance.md) on its own socket, in a German locale. It
  gets no warnings except those listed here. For this test, the C server is built with AddressSanitizer and
  UndefinedBehaviorSanitizer.
- "hosted" means that the server is a program for [\`zstar host\`](../guides/hosting.md), which offers it on every
  variant. It passes the runner as a program, and also behind the host on the variant text stream.
${warnings.join("")}
The TypeScript servers use the SDK. Each other server uses only its language's standard library. \`zstar proxy\` gives
any server the variants that it lacks.

## Profiles

These are the [profiles](../../spec/profiles.md) that each server meets in its default room. A hosted program also gets
\`binary\` and \`datagram\` from its host.

${table(["server", ...PROFILES.map(({ name }) => name)], profileRows)}`;
}

export async function coveragePage() {
  /** @type {typeof import("../conformance/index.ts")} */
  const { listCases } = await load("index");
  /** @type {typeof import("../conformance/standard/requirements.ts")} */
  const { requirements } = await load("standard/requirements");
  /** @type {typeof import("../conformance/standard/unobservable.ts")} */
  const { UNOBSERVABLE } = await load("standard/unobservable");
  const roles = /** @type {const} */ (["server", "program", "client", "gatherer", "relay"]);
  const scripts = roles.flatMap((role) => listCases(role));
  const vectors = listCases("codec");
  const rows = [...requirements.values()]
    .sort((one, other) => one.id.localeCompare(other.id, "en", { numeric: true }))
    .map(({ id, level, chapter }) => {
      const cites = (/** @type {{ requirements: readonly string[] }} */ one) => one.requirements.includes(id);
      const ids = [...new Set(scripts.filter(cites).map((one) => `\`${one.id}\``))];
      const vectorCount = vectors.filter(cites).length;
      const cases = [...ids, ...(vectorCount > 0 ? [`${vectorCount} for a codec`] : [])].join(", ");
      return [`[${id}](../../${chapter})`, level, cases || UNOBSERVABLE[id] || ""];
    });
  const count = (/** @type {string} */ level) => {
    const own = rows.filter((cells) => cells[1] === level);
    return `${own.filter(([, , cases = ""]) => /`|for a codec/.test(cases)).length} of the ${own.length}`;
  };
  return `# What the runner covers

This page is generated from the standard and [the runner's](../tools/conformance.md) cases. ${count("MUST")} MUSTs have a case, and so do
${count("SHOULD")} SHOULDs. For each other MUST, the table gives the reason why it cannot be observed from outside.
A case checks the observable part of its requirement, which is not always every clause.

${table(["requirement", "level", "cases, or the reason for none"], rows)}`;
}
