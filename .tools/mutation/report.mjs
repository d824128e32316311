// Sorts the measured mutants into classes, and prints the counts and the mutants that need attention.
import { readFileSync } from "node:fs";
import { SERVERS } from "./servers.mjs";

/** @typedef {import("./mutants.mjs").Mutant} Mutant */

/**
 * @typedef {object} Measurement
 * @property {boolean} compiles
 * @property {import("./runner.mjs").Catch} [caught]
 * @property {string} [difference] What the probe saw. Only a mutant that the runner does not catch is probed.
 */

const CLASSES = {
  invalid: "does not compile",
  failed: "caught: a case fails",
  warned: "caught: a case warns",
  missed: "missed",
  free: "changes only what the standard leaves free",
  resources: "changes only the use of memory or time",
  same: "no change",
  unread: "not labelled yet, and counted as missed",
};

/** @typedef {keyof typeof CLASSES} Class */

/**
 * The judgements that were made by reading a mutant, by its id. They are model-labelled.
 *
 * @type {Record<string, { class: Class, reason: string }>}
 */
const labels = JSON.parse(readFileSync(new URL("labels.json", import.meta.url), "utf8"));

/**
 * A label cannot overrule the probe: a mutant whose replies differ is missed, unless the standard allows both replies.
 *
 * @param {Measurement} measurement
 * @param {Class | undefined} label
 * @returns {Class}
 */
export function classify({ compiles, caught, difference }, label) {
  if (!compiles) return "invalid";
  if (caught !== undefined) return caught.verdict === "fail" ? "failed" : "warned";
  if (difference !== undefined) return label === "free" ? "free" : "missed";
  return label ?? "unread";
}

/** @param {(Mutant & Measurement)[]} measured */
export function printReport(measured) {
  const mutants = measured.map((mutant) => ({ ...mutant, class: classify(mutant, labels[mutant.id]?.class) }));
  for (const mutant of mutants.filter((one) => one.class === "missed" || one.class === "unread")) {
    console.log(`${mutant.class} ${mutant.id} ${mutant.server}/${mutant.file}:${mutant.line}`);
    console.log(`  - ${mutant.before}\n  + ${mutant.after}`);
    console.log(`  ${labels[mutant.id]?.reason ?? mutant.difference ?? "The probe sees no difference."}`);
  }

  const columns = [...SERVERS.map(({ name }) => mutants.filter(({ server }) => server === name)), mutants];
  /** @type {(column: typeof mutants, classes: string[]) => number} */
  const count = (column, classes) => column.filter((mutant) => classes.includes(mutant.class)).length;
  /** @type {(title: string, cell: (column: typeof mutants) => unknown) => void} */
  const printRow = (title, cell) => console.log(`| ${title} | ${columns.map(cell).join(" | ")} |`);
  /** @type {(title: string, others: Class[]) => void} */
  const printRatio = (title, others) =>
    printRow(title, (column) => {
      const caught = count(column, ["failed", "warned"]);
      return `${((100 * caught) / (caught + count(column, ["missed", "unread", ...others]))).toFixed(1)}%`;
    });

  console.log(`\n| mutants | ${SERVERS.map(({ name }) => name).join(" | ")} | both |\n| --- | --- | --- | --- |`);
  printRow("in the sample", (column) => column.length);
  for (const [name, title] of Object.entries(CLASSES)) printRow(title, (column) => count(column, [name]));
  printRatio("caught, of the caught and the missed", []);
  printRatio("caught, of all that change anything", ["free", "resources"]);
  printRatio("caught, of all that compile", ["free", "resources", "same"]);
}
