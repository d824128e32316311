// Lists all mutants of both servers, in one shuffled order. A sample is a slice of that list.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { applyMutation, mutationsOf } from "./operators.mjs";
import { ROOT, SERVERS } from "./servers.mjs";

/**
 * @typedef {object} Mutant
 * @property {string} id A hash of the file's name and the change. Edits to other lines do not alter it.
 * @property {string} server
 * @property {string} file
 * @property {number} line
 * @property {string} operator
 * @property {string} before The lines that change.
 * @property {string} after Those lines in the mutant.
 * @property {() => string} source Returns the whole mutated file.
 */

/** @param {string} text */
export const hash = (text) => createHash("sha256").update(text).digest("hex").slice(0, 10);

/** Sorting by a hash shuffles the list in a way that nobody has chosen, and that is the same on every run. */
export function allMutants() {
  return SERVERS.flatMap(({ name, files }) => files.flatMap((file) => mutantsOf(name, file))).sort((one, other) =>
    one.id < other.id ? -1 : 1,
  );
}

/**
 * @param {string} server
 * @param {string} file
 * @returns {Mutant[]}
 */
function mutantsOf(server, file) {
  const original = readFileSync(`${ROOT}servers/${server}/${file}`, "utf8");
  /** @type {Map<string, number>} */
  const repeats = new Map();
  return mutationsOf(original).map((mutation) => {
    const { operator, start, end, replacement } = mutation;
    const head = original.slice(original.lastIndexOf("\n", start) + 1, start);
    const tail = original.slice(end, original.indexOf("\n", end));
    const before = oneLine(head + original.slice(start, end) + tail);
    const after = oneLine(head + replacement + tail);
    // A file can have the same line several times.
    const change = [server, file, before, after].join("\n");
    repeats.set(change, (repeats.get(change) ?? 0) + 1);
    const id = hash(change + repeats.get(change));
    const line = original.slice(0, start).split("\n").length;
    return { id, server, file, line, operator, before, after, source: () => applyMutation(original, mutation) };
  });
}

/** @param {string} code */
const oneLine = (code) => code.trim().replace(/\s*\n\s*/g, " ");
