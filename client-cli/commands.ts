import { createRequire } from "node:module";
import { Command } from "commander";
import { addCall } from "./call.ts";
import { addCompletion } from "./completion/completion.ts";
import { addConform } from "./conform.ts";
import { addConnect } from "./connect.ts";
import { addConvert } from "./convert.ts";
import { addDescribe } from "./describe.ts";
import { addEmit } from "./emit.ts";
import { addHost } from "./host.ts";
import { addInit } from "./init/init.ts";
import { addLoad } from "./load.ts";
import { addMud } from "./mud.ts";
import { addMudProxy } from "./mud-proxy.ts";
import { addPlay } from "./play.ts";
import { addProxy } from "./proxy.ts";
import { addRecord } from "./record.ts";
import { addReplay } from "./replay.ts";
import { addScenario } from "./scenario.ts";
import { addSend } from "./send.ts";
import { addServe } from "./serve.ts";
import { addTest } from "./test.ts";
import { addView } from "./view.ts";
import { addWireshark } from "./wireshark.ts";

/**
 * Builds the `zstar` command line. Each subcommand has a module of its own, whose `add...` function declares the flags
 * and whose action calls the SDK. Most actions import their part of the SDK only when they run, so that every command
 * starts quickly. main.ts runs the program, and .tools/api-report.mjs lists its flags.
 */
export function createProgram(): Command {
  const program = new Command("zstar")
    .description("Run, join, test and poke at z* game servers.")
    .version(createRequire(import.meta.url)("zstar/package.json").version)
    .showHelpAfterError("(--help shows the usage)")
    .enablePositionalOptions()
    .exitOverride();
  addInit(program);
  addServe(program);
  addSend(program);
  addEmit(program);
  addDescribe(program);
  addCall(program);
  addConnect(program);
  addPlay(program);
  addView(program);
  addConvert(program);
  addProxy(program);
  addHost(program);
  addMudProxy(program);
  addConform(program);
  addTest(program);
  addScenario(program);
  addRecord(program);
  addReplay(program);
  addWireshark(program);
  addLoad(program);
  addMud(program);
  addCompletion(program);
  return program;
}
