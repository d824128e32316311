// What `zstar send` and `zstar emit` share: the flags that choose the replies, and printing those.
import { type Command, InvalidArgumentError } from "commander";
import { createWriter } from "../protocol/codec.ts";
import { type ExchangeOptions, exchange } from "../sdk/tools/exchange.ts";
import { isNamePattern, ReplyFilter, type ReplyFilterOptions } from "../sdk/tools/reply-filter.ts";
import { checkUsage } from "./failure.ts";
import { Inspection } from "./inspection.ts";
import { addClientFlags, type ClientFlags, connectOptions, waitOption, wholeNumber } from "./options.ts";
import { createPacedWriter } from "./output.ts";
import { abortOnInterrupt } from "./signals.ts";
import { addTraceFlags, type TraceFlags } from "./trace.ts";

/** After this many messages on a terminal, the user is told how to get fewer. */
const MANY_MESSAGES = 100;

export interface ExchangeFlags extends ClientFlags, TraceFlags, ReplyFilterOptions {
  json?: boolean;
  wait: number;
}

export function addExchangeFlags(command: Command): Command {
  command
    .option("--json", "print the JSON form")
    .option("--only <names>", "print only these messages, as in pong,chatMSG or 'state*'", parseNames)
    .option("--until <names>", "wait for one of these messages, and print none after it", parseNames)
    .option("--count <number>", "wait for this many messages, and print no more", wholeNumber(1))
    .addOption(waitOption("listen this much longer"));
  return addClientFlags(addTraceFlags(command));
}

function parseNames(text: string, earlier: string[] = []): string[] {
  const names = text.split(",").map((name) => name.trim());
  if (names.every(isNamePattern)) return [...earlier, ...names];
  throw new InvalidArgumentError("It must be names of messages, with commas between them. A * stands for any text.");
}

export async function runExchange(
  url: string,
  flags: ExchangeFlags,
  makeInput: () => ExchangeOptions["input"],
): Promise<void> {
  const options = await checkUsage(() => connectOptions(url, flags));
  const input = makeInput();
  const inspection = new Inspection(flags);
  const filter = new ReplyFilter(flags);
  const writer = createWriter(flags.json ? "json" : "text", { forTerminal: true });
  const print = createPacedWriter(process.stdout);
  let printed = 0;
  await exchange(inspection.dial, url, {
    ...options,
    signal: abortOnInterrupt(),
    input,
    filter,
    waitMs: flags.wait || (filter.isWaiting ? flags.timeout : 0),
    timeoutMs: flags.timeout,
    onReply(reply, isShown) {
      const reporting = inspection.reportReply(reply);
      if (!isShown) return reporting;
      printed++;
      writer.write(reply);
      return print(writer.take()) ?? reporting;
    },
    onFault: (explanation) => inspection.reportFault(explanation),
    onWarning: (text) => inspection.warn(text),
  }).catch((error) => inspection.reportEnd(error));
  const isFiltered = (flags.only ?? flags.until ?? flags.count) !== undefined;
  if (printed >= MANY_MESSAGES && process.stdout.isTTY && !isFiltered)
    process.stderr.write(`zstar: that was ${printed} messages; --only, --until and --count print fewer\n`);
}
