// `zstar load` connects many bots to a server and reports its latency (sdk/tools/load/).
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Message } from "../protocol/message.ts";
import { messageOf, printable } from "../sdk/core/printable.ts";
import { describeProgress, describeReport, warningsOf } from "../sdk/tools/load/describe.ts";
import { checkPlan, type Plan } from "../sdk/tools/load/plan.ts";
import type { LoadReport } from "../sdk/tools/load/report.ts";
import { messageFromWords, splitWords } from "../sdk/tools/words.ts";
import { dial } from "../sdk/transport/dial.ts";
import { checkUsage, reportFailure } from "./failure.ts";
import { addClientFlags, type ClientFlags, connectOptions, seconds, wholeNumber } from "./options.ts";
import { abortOnInterrupt } from "./signals.ts";

interface Flags extends ClientFlags, Pick<Plan, "bots" | "rooms" | "rate" | "maxOutstanding" | "seed"> {
  ramp: number;
  duration: number;
  send?: Message[];
  json?: boolean;
}

const CLEAR_LINE = "\r\x1b[K";

export function addLoad(program: Command): void {
  const command = program
    .command("load")
    .summary("drive many bots at a server and report its latency")
    .description(
      "Drive many bots at a server. An action is a message and a ping, timed from when it was due until the pong. " +
        "Example: zstar load zstar://localhost/ --bots 200 --rooms 25",
    )
    .argument("<url...>", "the server; the bots take several in turn")
    .option("--bots <number>", "how many players", wholeNumber(1, 100_000), 10)
    .option("--rooms <number>", "how many rooms to spread them over", wholeNumber(1), 1)
    .addOption(new Option("--ramp <seconds>", "start them over this time").argParser(seconds(0)).default(1000, "1"))
    .addOption(
      new Option("--duration <seconds>", "then measure for this long").argParser(seconds(1)).default(10_000, "10"),
    )
    .option("--rate <number>", "actions a second for each bot; with 0 they only listen", parseRate, 5)
    .option(
      "--send <message>",
      'an action, as in "chatMSG si hi 0"; can be repeated (default: any control)',
      parseMessage,
    )
    .option("--seed <number>", "for the bots' random choices", wholeNumber(0), 1)
    .option("--max-outstanding <number>", "a bot's actions that can wait for a pong", wholeNumber(1, 1000), 100)
    .option("--json", "print the result as JSON");
  addClientFlags(command).action(run);
}

async function run(urls: string[], flags: Flags): Promise<void> {
  const plan = await checkUsage(() => planOf(urls, flags));
  const { load } = await import("../sdk/tools/load/load.ts");
  const isLive = process.stderr.isTTY && process.env.TERM !== "dumb";
  const report = await load(dial, plan, { signal: abortOnInterrupt(), onProgress: isLive ? showProgress : undefined });
  if (isLive) process.stderr.write(CLEAR_LINE);
  // JSON.stringify leaves some terminal control characters unescaped. `printable` escapes those, and its escapes are
  // valid JSON.
  process.stdout.write(`${flags.json ? printable(JSON.stringify(report)) : describeReport(report).join("\n")}\n`);
  for (const warning of warningsOf(report)) process.stderr.write(`zstar: warning: ${warning}\n`);
  const { joined, lost } = report.bots;
  if (joined === 0) await reportFailure(Object.keys(report.refusals)[0] ?? "interrupted", "no bot could join");
  if (lost > 0) await reportFailure(Object.keys(report.losses)[0], `lost ${lost} of ${joined} bots`);
}

function planOf(urls: string[], flags: Flags): Plan {
  const { bots, rooms, rate, maxOutstanding, seed, send = [] } = flags;
  const times = { rampMs: flags.ramp, durationMs: flags.duration, timeoutMs: flags.timeout };
  const join = connectOptions(urls[0] as string, flags);
  const plan: Plan = { urls, bots, rooms, rate, maxOutstanding, seed, send, join, ...times };
  checkPlan(plan);
  return plan;
}

function showProgress(report: LoadReport): void {
  process.stderr.write(CLEAR_LINE + describeProgress(report).slice(0, (process.stderr.columns || 80) - 1));
}

function parseRate(text: string): number {
  const value = /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : Number.NaN;
  if (value === 0 || (value >= 0.001 && value <= 1000)) return value;
  throw new InvalidArgumentError("It must be 0, or a number from 0.001 to 1000.");
}

/** Parses one `--send` value, and appends it to those given earlier. */
function parseMessage(text: string, earlier: Message[] = []): Message[] {
  try {
    return [...earlier, messageFromWords(splitWords(text).map((word) => word.text))];
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}
