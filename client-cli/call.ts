// `zstar call` makes one call, and prints its result (spec/calls.md).
import type { Command } from "commander";
import { messageOf } from "../sdk/core/printable.ts";
import { namesOf } from "../sdk/tools/calls/format-description.ts";
import { formatJson } from "../sdk/tools/calls/format-json.ts";
import { readAll } from "../sdk/tools/chunks.ts";
import { didYouMean } from "../sdk/tools/suggest.ts";
import { addCallFlags, type Call, type CallFlags, withCalls } from "./call-session.ts";
import { UsageError } from "./failure.ts";
import { readFile } from "./options.ts";

export function addCall(program: Command): void {
  const command = program
    .command("call")
    .summary("make a call and print its result")
    .description(`Make a call and print its result. Example: zstar call zstar://localhost/ cards.play '{"card":7}'`)
    .argument("<url>", "the server")
    .argument("<name>", "the call's name")
    .argument("[input]", "JSON, or @FILE, or - for standard input; null by default")
    .option("--json", "print the result on one line");
  addCallFlags(command).action(run);
}

async function run(url: string, name: string, given: string | undefined, flags: CallFlags): Promise<void> {
  const input = await readInput(given ?? "null");
  await withCalls(url, flags, async (call) => {
    const answer = await call(name, input);
    if ("json" in answer) {
      process.stdout.write(`${formatJson(answer.json, !flags.json)}\n`);
      return;
    }
    const hint = answer.code === "unknown-call" ? await suggestCall(call, name) : "";
    throw new Error(`the call is refused: ${answer.code}${answer.text && `: ${answer.text}`}${hint}`);
  });
}

async function readInput(given: string): Promise<string> {
  const isPiped = given === "-" || given === "@-";
  if (!isPiped && !given.startsWith("@")) {
    const problem = problemWith(given);
    if (problem === undefined) return given;
    throw new UsageError(`the input is not JSON: ${problem}; quote it for the shell, as in '{"card":7}' or '"text"'`);
  }
  const bytes = isPiped ? await readAll(process.stdin) : readFile(given.slice(1));
  const source = isPiped ? "standard input" : given.slice(1);
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes).trim();
  } catch {
    throw new Error(`${source} is not UTF-8`);
  }
  const problem = problemWith(text);
  if (problem !== undefined) throw new Error(`${source} is not JSON: ${problem}`);
  return text;
}

function problemWith(json: string): string | undefined {
  try {
    JSON.parse(json);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

async function suggestCall(call: Call, name: string): Promise<string> {
  const answer = await call("describe", "null").catch(() => undefined);
  if (answer === undefined || !("json" in answer)) return "";
  const names = ["describe", ...namesOf(JSON.parse(answer.json), "calls")];
  return didYouMean(name, names) || "; zstar describe lists the calls";
}
