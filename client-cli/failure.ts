import { WireError } from "../protocol/wire-error.ts";
import { explainFileFailure, messageOf, printable } from "../sdk/core/printable.ts";
import { pacedWriter } from "./output.ts";

export const FAILURE = 1;
export const MISUSE = 2;

const writeError = pacedWriter(process.stderr);

/** The command was called wrongly. */
export class Misuse extends Error {}

/** Prints a failure's cause, never its stack, and makes the command fail. `where` names the input, if there is one. */
export function complain(error: unknown, where?: string): Promise<void> | undefined {
  const cause = error instanceof WireError ? `${error.code}: ${error.message}` : messageOf(error);
  process.exitCode = FAILURE;
  return writeError(`zstar: ${printable(where === undefined ? cause : `${where}: ${cause}`)}\n`);
}

/** Runs a check of the user's arguments, whose `TypeError` is misuse. */
export async function asMisuse<T>(check: () => T | Promise<T>): Promise<T> {
  try {
    return await check();
  } catch (error) {
    throw error instanceof TypeError ? new Misuse(error.message) : error;
  }
}

export function cannotRead(path: string, error: unknown): Error {
  return new Error(`cannot read ${path}: ${explainFileFailure(error)}`);
}
