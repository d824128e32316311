#!/usr/bin/env node
// The entry point of the `zstar` command. It runs the subcommand (see commands.ts), turns an error into a message and
// an exit status (see failure.ts), and ends the process.
import { CommanderError } from "commander";
import { createProgram } from "./commands.ts";
import { EXIT_USAGE, reportFailure, UsageError } from "./failure.ts";

// EPIPE means that a reader such as `head` has closed the pipe. That ends the command, but is not a failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") reportFailure(error);
    process.exit();
  });
}

try {
  await createProgram().parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) reportFailure(error);
  if (error instanceof UsageError || (error instanceof CommanderError && error.exitCode !== 0))
    process.exitCode = EXIT_USAGE;
}
// Flush the output and exit explicitly, because a game's timers or an open standard input would keep the process alive.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
process.exit();
