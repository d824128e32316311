// Runs the benchmarks and prints a table, or JSON. Usage: npm run -s bench -- [group] [--json]
//
// Each group is a module whose `run` returns results (see measure.js). A result compares zstar ("ours") with another
// library or a target ("peer"). The benchmarks use the build in dist/, and have their own package.json so that the
// other libraries are not dependencies of zstar.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { parseArgs } from "node:util";

/** @typedef {import("./measure.js").Result} Result */

/** @type {Record<string, () => Promise<{ run(): Result[] | Promise<Result[]> }>>} */
const GROUPS = {
  codec: () => import("./codec.js"),
  network: () => import("./network.js"),
  games: () => import("./games.js"),
  udp: () => import("./udp.js"),
  replication: () => import("./replication.js"),
  store: () => import("./store.js"),
  arena: () => import("./arena.js"),
};

const { values, positionals } = parseArgs({ options: { json: { type: "boolean" } }, allowPositionals: true });
const unknown = positionals.find((name) => !Object.hasOwn(GROUPS, name));
if (unknown !== undefined) {
  console.error(`unknown group ${unknown}; the groups are ${Object.keys(GROUPS).join(", ")}`);
  process.exit(2);
}
const changedAt = (/** @type {string} */ path) =>
  statSync(new URL(path, import.meta.url), { throwIfNoEntry: false })?.mtimeMs ?? 0;
// Install the other libraries if they are missing or out of date.
if (changedAt("package-lock.json") > changedAt("node_modules/.package-lock.json")) {
  execSync("npm ci", { cwd: new URL(".", import.meta.url), stdio: ["ignore", 2, 2] });
}

/** @type {Result[]} */
const results = [];
for (const [name, load] of Object.entries(GROUPS)) {
  if (positionals.length === 0 || positionals.includes(name)) results.push(...(await (await load()).run()));
}

const rounded = (/** @type {number} */ figure) => Number(figure.toPrecision(3));
if (values.json) {
  console.log(JSON.stringify(results.map(({ id, ours, peer, ratio }) => ({ id, ours, peer, ratio }))));
} else {
  const rows = results.map(({ id, ours, peer, peerName, ratio }) => [
    id,
    { ours: rounded(ours), peer: rounded(peer), against: peerName, ratio: rounded(ratio) },
  ]);
  console.table(Object.fromEntries(rows));
}
