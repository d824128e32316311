#!/usr/bin/env node
import { CommanderError } from "commander";
import { createProgram } from "./commands.ts";
import { complain, MISUSE, Misuse } from "./failure.ts";

// A reader that has had enough, such as `head`, is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") complain(error);
    process.exit();
  });
}

try {
  await createProgram().parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) complain(error);
  if (error instanceof Misuse || (error instanceof CommanderError && error.exitCode !== 0)) process.exitCode = MISUSE;
}
// A game's own timers, or an open standard input, must not keep a finished command alive.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
process.exit();
