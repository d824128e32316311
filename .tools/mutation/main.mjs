// Measures how many mutants of two reference servers the conformance runner catches. docs/reference/mutation.md gives
// the method and the results. Each result is saved at once, so an interrupted run continues where it stopped.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { Command, InvalidArgumentError } from "commander";
import { allMutants, hash } from "./mutants.mjs";
import { findDifference, record } from "./probe.mjs";
import { printReport } from "./report.mjs";
import { findCatch } from "./runner.mjs";
import { ROOT, SERVERS, Workspace } from "./servers.mjs";

/** @typedef {import("./report.mjs").Measurement} Measurement */
/** @typedef {{ workspace: Workspace, original: import("./probe.mjs").Recording }} Control */

/** The sample that the docs report. */
const PUBLISHED = { from: 200, count: 300 };

const RESULTS = `${ROOT}.cache/mutation/results.json`;

/** @param {string} text */
function wholeNumber(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

/** Identifies the runner's build and its test vectors. After a change to them, the survivors are run again. */
function runnerVersion() {
  const files = ["dist/conformance", "spec/vectors"].flatMap((folder) =>
    readdirSync(ROOT + folder, { recursive: true, encoding: "utf8" })
      .filter((file) => /\.js(on)?$/.test(file))
      .map((file) => `${ROOT}${folder}/${file}`),
  );
  return hash(files.map((file) => readFileSync(file, "utf8")).join());
}

/**
 * Builds the original server, and checks that neither judge finds anything wrong with it.
 *
 * @param {import("./servers.mjs").Server} server
 * @returns {Promise<Control>}
 */
async function runControl(server) {
  const workspace = new Workspace(server);
  await workspace.buildOriginal();
  const original = await record(workspace);
  const problem = (await findCatch(workspace))?.id ?? (await findDifference(workspace, original));
  if (problem !== undefined) throw new Error(`${server.name} does not pass without a mutation: ${problem}`);
  return { workspace, original };
}

/**
 * @param {import("./mutants.mjs").Mutant} mutant
 * @param {Control} control
 * @returns {Promise<Measurement>}
 */
async function measure(mutant, { workspace, original }) {
  if (!(await workspace.buildMutant(mutant))) return { compiles: false };
  const caught = await findCatch(workspace);
  if (caught !== undefined) return { compiles: true, caught };
  return { compiles: true, difference: await findDifference(workspace, original) };
}

const { from, count, only, report } = new Command("npm run mutate --")
  .option("--from <position>", "where the sample starts in the shuffled list", wholeNumber, PUBLISHED.from)
  .option("--count <mutants>", "the size of the sample", wholeNumber, PUBLISHED.count)
  .option("--only <ids...>", "measure these mutants again, instead of a sample")
  .option("--report", "print the saved results, and run nothing")
  .parse()
  .opts();

const population = allMutants();
const sample = only ? population.filter(({ id }) => only.includes(id)) : population.slice(from, from + count);
const runner = runnerVersion();
/** @type {Record<string, Measurement & { runner: string }>} */
const results = existsSync(RESULTS) ? JSON.parse(readFileSync(RESULTS, "utf8")) : {};
const pending = sample.filter(({ id }) => {
  const saved = results[id];
  return only || saved === undefined || (saved.compiles && saved.caught === undefined && saved.runner !== runner);
});

mkdirSync(`${ROOT}.cache/mutation`, { recursive: true });
/** @type {Map<string, Control>} */
const controls = new Map();
for (const server of report || pending.length === 0 ? [] : SERVERS) controls.set(server.name, await runControl(server));

for (const [index, mutant] of report ? [] : pending.entries()) {
  const startedAt = performance.now();
  const measurement = await measure(mutant, /** @type {Control} */ (controls.get(mutant.server)));
  results[mutant.id] = { ...measurement, runner };
  writeFileSync(RESULTS, JSON.stringify(results));
  const outcome = measurement.compiles ? (measurement.caught?.id ?? "survives") : "does not compile";
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  console.error(`${index + 1}/${pending.length} ${mutant.id} ${mutant.file}:${mutant.line} ${outcome} (${seconds} s)`);
}

printReport(
  sample.flatMap((mutant) => {
    const saved = results[mutant.id];
    return saved === undefined ? [] : [{ ...mutant, ...saved }];
  }),
);
console.log(`\nThere are ${population.length} mutants in all.`);
