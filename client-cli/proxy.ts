// `zstar proxy` offers a server on every encoding and carrier, and can simulate a slow or lossy network (sdk/proxy/).
import { type Command, InvalidArgumentError } from "commander";
import { MAX_DELAY_MS } from "../sdk/connection/simulation/conditions.ts";
import { addRelayFlags, type RelayFlags, relayOptions, runListener } from "./listening.ts";
import {
  addUpstreamFlags,
  gatherTokenOption,
  refuseFlags,
  type UpstreamFlags,
  upstreamOptions,
  wholeNumber,
} from "./options.ts";
import { addTraceFlags, type TraceFlags, tracerFor } from "./trace.ts";

interface Flags extends RelayFlags, UpstreamFlags, TraceFlags {
  gather?: boolean;
  gatherToken?: string;
  delay?: number;
  jitter?: number;
  loss?: number;
  seed?: number;
}

export function addProxy(program: Command): void {
  const command = program
    .command("proxy")
    .summary("offer a server on every variant")
    .description("Offer a server on every variant. Example: zstar proxy zstar://localhost/ --port 7778 --delay 50")
    .argument("<url>", "the server; its room is for players who name none")
    .option("--gather", "put all players on one connection to the server")
    .addOption(gatherTokenOption("with --gather: the one that the server was given"))
    .option("--delay <ms>", "add this delay each way", parseMilliseconds)
    .option("--jitter <ms>", "add up to this much more, at random", parseMilliseconds)
    .option("--loss <share>", "lose this share of packets each way, as 5% or 0.05", parseFraction)
    .option("--seed <number>", "make the losses and the jitter repeatable", wholeNumber(0));
  addRelayFlags(addUpstreamFlags(addTraceFlags(command))).action(run);
}

async function run(url: string, flags: Flags, command: Command): Promise<void> {
  const { gather, gatherToken: token, delay, jitter, loss, seed } = flags;
  if (!gather) refuseFlags(command, ["gather-token", "max-rate", "max-byte-rate"], "goes with --gather");
  if (!flags.trace) refuseFlags(command, ["show-secrets"], "goes with --trace");
  const options = {
    ...(await relayOptions(flags)),
    upstream: upstreamOptions(flags),
    delayMs: delay,
    jitterMs: jitter,
    tap: tracerFor(flags)?.proxyTap,
  };
  const { proxy } = await import("../sdk/proxy/proxy.ts");
  await runListener(flags, () => proxy(url, { ...options, loss, seed, gather: gather && { token } }));
}

function parseMilliseconds(text: string): number {
  const value = Number(/^(\d+\.?\d*)(ms)?$/.exec(text)?.[1]);
  if (value <= MAX_DELAY_MS) return value;
  throw new InvalidArgumentError(`It must be a number of milliseconds from 0 to ${MAX_DELAY_MS}.`);
}

function parseFraction(text: string): number {
  const [, number, percent] = /^(\d+\.?\d*|\.\d+)(%)?$/.exec(text) ?? [];
  const value = Number(number) / (percent ? 100 : 1);
  if (value <= 1) return value;
  throw new InvalidArgumentError("It must be a percentage with its sign, as 5%, or a share from 0 to 1, as 0.05.");
}
