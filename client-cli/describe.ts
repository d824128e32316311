// `zstar describe` lists what a game takes and sends, from its answer to the call `describe` (spec/calls.md).
import type { Command } from "commander";
import { formatDescription, namesIn, selectEntry } from "../sdk/tools/calls/format-description.ts";
import { formatJson } from "../sdk/tools/calls/format-json.ts";
import { explainFault } from "../sdk/tools/server-faults.ts";
import { didYouMean } from "../sdk/tools/suggest.ts";
import { addCallFlags, type CallFlags, withCalls } from "./call-session.ts";

export function addDescribe(program: Command): void {
  const command = program
    .command("describe")
    .summary("list a game's messages, calls, controls and state")
    .description("List a game's messages, calls, controls and state. Example: zstar describe zstar://localhost/")
    .argument("<url>", "the server")
    .argument("[name]", "one message, call or control, or the word state")
    .option("--json", "print the server's JSON, with the whole schemas");
  addCallFlags(command).action(run);
}

function run(url: string, name: string | undefined, flags: CallFlags): Promise<void> {
  return withCalls(url, flags, async (call) => {
    const answer = await call("describe", "null");
    if (!("json" in answer)) throw new Error(`the server does not describe itself: ${answer.code}: ${answer.text}`);
    const whole: unknown = JSON.parse(answer.json);
    if (typeof (whole as { name?: unknown } | null)?.name !== "string")
      throw new Error(explainFault("its description is not an object with a name; zstar call URL describe shows it"));
    if (name !== undefined && !namesIn(whole).includes(name))
      throw new Error(`the game has no message, call or control ${name}${didYouMean(name, namesIn(whole))}`);
    const shown = name === undefined ? whole : selectEntry(whole, name);
    if (!flags.json) process.stdout.write(formatDescription(shown));
    else process.stdout.write(`${formatJson(name === undefined ? answer.json : JSON.stringify(shown), true)}\n`);
  });
}
