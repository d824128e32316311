// `zstar emit --raw` sends exactly the given bytes, and prints exactly what comes back (sdk/tools/raw-exchange.ts).
import type { Command } from "commander";
import { parseUrl, type Target } from "../sdk/core/url.ts";
import type { Chunks } from "../sdk/tools/chunks.ts";
import { exchangeRaw, type RawEnding } from "../sdk/tools/raw-exchange.ts";
import { ReplyFilter } from "../sdk/tools/reply-filter.ts";
import { escapeBytes } from "../sdk/tools/trace/escape.ts";
import { unknownRows } from "../sdk/tools/trace/packet-trace.ts";
import { createRowMaker } from "../sdk/tools/trace/stream-trace.ts";
import { dial } from "../sdk/transport/dial.ts";
import { tappedDial } from "../sdk/transport/tap.ts";
import type { ExchangeFlags } from "./exchange.ts";
import { checkUsage, UsageError } from "./failure.ts";
import { connectOptions, refuseFlags } from "./options.ts";
import { createPacedWriter } from "./output.ts";
import { abortOnInterrupt } from "./signals.ts";
import { tracerFor } from "./trace.ts";

const QUIET_MS = 1000;

export interface RawFlags extends ExchangeFlags {
  halfClose?: boolean;
  datagram?: boolean;
}

export async function emitRaw(url: string, input: Chunks, flags: RawFlags, command: Command): Promise<void> {
  const options = await checkUsage(() => connectOptions(url, flags));
  const target = parseUrl(url, options.encoding);
  checkFlags(command, flags, target);
  const quietMs = command.getOptionValueSource("wait") === "cli" ? flags.wait : Math.min(QUIET_MS, flags.timeout);
  const timeoutMs = Math.max(flags.timeout, quietMs);
  const tracer = tracerFor(flags);
  const open = flags.datagram ? (await import("../sdk/tools/raw-datagram.ts")).dialBareUdp : dial;
  const filter = new ReplyFilter(flags);
  const print = createPacedWriter(process.stdout);
  const format = process.stdout.isTTY ? terminalFormat(target, flags) : (bytes: Uint8Array) => bytes;
  let lastOutput: string | Uint8Array | undefined;
  const ending = await exchangeRaw(tracer ? tappedDial(open, () => [tracer.clientTap(target)]) : open, url, {
    ...options,
    signal: abortOnInterrupt(),
    input,
    halfClose: flags.halfClose ?? false,
    quietMs,
    timeoutMs,
    filter,
    onBytes(bytes) {
      lastOutput = format(bytes);
      return print(lastOutput);
    },
  }).finally(() => {
    if (typeof lastOutput === "string" && !lastOutput.endsWith("\n")) void print("\\ (no line end)\n");
  });

  const reasons: Partial<Record<RawEnding, string>> = {
    closed: "the server closed the connection",
    quiet: `the server was silent for ${quietMs / 1000} s (--wait)`,
    timeout: `${timeoutMs / 1000} s have passed (--timeout)`,
  };
  const reason = reasons[ending];
  if (reason === undefined) return;
  if (filter.isWaiting) throw new Error(`${filter.shortfall}, and ${reason}`);
  // A script is told only what it cannot see in the output: that there is none, or that it may be cut off.
  if (lastOutput === undefined) process.stderr.write(`zstar: nothing came back, and ${reason}\n`);
  else if (process.stderr.isTTY || ending === "timeout") process.stderr.write(`zstar: stopped, because ${reason}\n`);
}

function checkFlags(command: Command, { datagram }: RawFlags, { carrier }: Target): void {
  refuseFlags(command, ["name", "token", "option"], "does not go with --raw, which sends no greeting");
  refuseFlags(command, ["json", "only", "unchecked"], "does not go with --raw, which leaves all bytes as they are");
  if (carrier === "websocket") refuseFlags(command, ["half-close"], "does not work on a WebSocket");
  if (datagram && carrier !== "udp") throw new UsageError("--datagram needs a zstar+udp:// or zstar+bin+udp:// URL");
  if (datagram) refuseFlags(command, ["half-close", "until", "count"], "does not go with --datagram");
}

/** A terminal would obey the server's control characters, so it gets text with escapes, and binary as hex. */
function terminalFormat({ encoding, carrier }: Target, { datagram }: RawFlags): (bytes: Uint8Array) => string {
  if (encoding === "text")
    return (bytes) => escapeBytes(bytes).replace(/\\./g, (found) => (found === "\\n" ? "\n" : found));
  const stream = createRowMaker(encoding, true, carrier !== "websocket");
  return (bytes) => (datagram ? unknownRows(bytes, false, true) : stream.push(bytes)).map((row) => `${row}\n`).join("");
}
