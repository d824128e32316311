#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { addConform } from "./conform.ts";
import { addConnect } from "./connect.ts";
import { addConvert } from "./convert.ts";
import { complain, MISUSE, Misuse } from "./failure.ts";
import { addHost } from "./host.ts";
import { addLoad } from "./load.ts";
import { addMud } from "./mud.ts";
import { addMudProxy } from "./mud-proxy.ts";
import { addPlay } from "./play.ts";
import { addProxy } from "./proxy.ts";
import { addRecord } from "./record.ts";
import { addReplay } from "./replay.ts";
import { addEmit, addSend } from "./send.ts";
import { addServe } from "./serve.ts";
import { addView } from "./view.ts";

// A reader that has had enough, such as `head`, is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") complain(error);
    process.exit();
  });
}

const program = new Command("zstar")
  .description("Run, join, test and poke at z* game servers.")
  .version(createRequire(import.meta.url)("zstar/package.json").version)
  .showHelpAfterError("(--help shows the usage)")
  .enablePositionalOptions()
  .exitOverride();
for (const add of [
  addServe,
  addSend,
  addEmit,
  addConnect,
  addPlay,
  addView,
  addConvert,
  addProxy,
  addHost,
  addMudProxy,
  addConform,
  addRecord,
  addReplay,
  addLoad,
  addMud,
])
  add(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) complain(error);
  if (error instanceof Misuse || (error instanceof CommanderError && error.exitCode !== 0)) process.exitCode = MISUSE;
}
// A game's own timers, or an open standard input, must not keep a finished command alive.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
process.exit();
