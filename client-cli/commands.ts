import { createRequire } from "node:module";
import { Command } from "commander";
import { addConform } from "./conform.ts";
import { addConnect } from "./connect.ts";
import { addConvert } from "./convert.ts";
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

export function createProgram(): Command {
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
  return program;
}
