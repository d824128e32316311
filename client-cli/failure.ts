// How every command reports a failure: one line on standard error, and an exit status.
import { WireError } from "../protocol/wire-error.ts";
import { explainFileFailure, messageOf, printable } from "../sdk/core/printable.ts";
import { createPacedWriter } from "./output.ts";

/** The exit status of a command that was called correctly but failed. */
export const EXIT_FAILURE = 1;
/** The exit status of a command that was called with wrong arguments. */
export const EXIT_USAGE = 2;

const writeError = createPacedWriter(process.stderr);

/** An error in the command's arguments. main.ts prints the message and exits with {@link EXIT_USAGE}. */
export class UsageError extends Error {}

/**
 * Prints an error's message without its stack, and sets the exit status to {@link EXIT_FAILURE}. The command keeps
 * running. `where` goes before the message, for example to name the input file. If standard error is backed up, the
 * result is a promise that resolves when it has drained.
 */
export function reportFailure(error: unknown, where?: string): Promise<void> | undefined {
  const cause = error instanceof WireError ? `${error.code}: ${error.message}` : messageOf(error);
  process.exitCode = EXIT_FAILURE;
  return writeError(`zstar: ${printable(where === undefined ? cause : `${where}: ${cause}`)}\n`);
}

/**
 * Runs a function that checks the user's arguments. The SDK throws a `TypeError` for a bad argument, and this function
 * turns that into a {@link UsageError}.
 */
export async function checkUsage<T>(check: () => T | Promise<T>): Promise<T> {
  try {
    return await check();
  } catch (error) {
    throw error instanceof TypeError ? new UsageError(error.message) : error;
  }
}

export function cannotRead(path: string, error: unknown): Error {
  return new Error(`cannot read ${path}: ${explainFileFailure(error)}`);
}
