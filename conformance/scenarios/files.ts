// Finds, reads and parses the scenarios of a run.
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { invalidArgument, withCode } from "../../protocol/errors.ts";
import { explainFileFailure, printable } from "../../sdk/core/printable.ts";
import type { Scenario } from "../../sdk/tools/scenario/steps.ts";
import { decodeScenario, parseScenario } from "../../sdk/tools/scenario/syntax/parse.ts";
import type { Environment } from "../../sdk/tools/scenario/syntax/scope.ts";
import type { ScenarioSource } from "./types.ts";

/** The names of the files that a folder stands for. Some editors add `.txt`, and hide that they have. */
export const SCENARIO_FILE = /\.scenario(\.txt)?$/i;

export interface LoadedScenario {
  readonly file: string;
  readonly scenario: Scenario;
}

export async function loadScenarios(
  sources: readonly ScenarioSource[],
  environment: Environment,
): Promise<LoadedScenario[]> {
  if (!Array.isArray(sources) || sources.length === 0) throw invalidArgument("give a list of at least one scenario");
  const loaded: LoadedScenario[] = [];
  const add = (file: string, text: string): void =>
    void loaded.push({ file, scenario: parseScenario(text, file, environment) });
  for (const source of sources) {
    if (typeof source === "string") {
      for (const file of await filesAt(source))
        add(file, decodeScenario(await readFile(file).catch(cannotRead(file)), file));
    } else if (typeof source?.name === "string" && typeof source.text === "string") add(source.name, source.text);
    else throw invalidArgument("a scenario is a path, or an object with a name and a text");
  }
  return loaded;
}

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path).catch(cannotRead(path))).isDirectory()) return [path];
  const files = await scenariosIn(path).catch(cannotRead(path));
  if (files.length === 0)
    throw withCode("file-failed", new Error(`the folder ${printable(path)} has no .scenario file`));
  return files.sort();
}

/** Looks through a folder and those inside it, except for hidden ones and `node_modules`. */
async function scenariosIn(folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    if (entry.isDirectory()) files.push(...(await scenariosIn(path)));
    else if (SCENARIO_FILE.test(entry.name)) files.push(path);
  }
  return files;
}

function cannotRead(path: string): (cause: unknown) => never {
  return (cause) => {
    throw withCode("file-failed", new Error(`cannot read ${path}: ${explainFileFailure(cause)}`, { cause }));
  };
}
