// `zstar record` writes a server's traffic to a capture file (sdk/tools/capture/). By default it is a proxy that
// records every player who connects through it. With `--watch`, it joins as one player and records that connection.
import type { Command } from "commander";
import { checkUsage, UsageError } from "./failure.ts";
import { addListenFlags, LISTENING_ONLY, type ListenFlags, listenOptions, runListener } from "./listening.ts";
import {
  addJoinFlags,
  type ClientFlags,
  connectOptions,
  refuseFlags,
  upstreamOptions,
  wholeNumber,
} from "./options.ts";
import { abortOnInterrupt } from "./signals.ts";

interface Flags extends ListenFlags, ClientFlags {
  watch?: boolean;
  overwrite?: boolean;
  maxSize?: number;
}

export function addRecord(program: Command): void {
  const command = program
    .command("record")
    .summary("write a server's traffic to a file, with its times")
    .description(
      "Stand between a server and its players, and write what passes to a file until SIGINT or SIGTERM. " +
        "Example: zstar record zstar://localhost/ game.zstar --port 7778",
    )
    .argument("<url>", "the server")
    .argument("<file>", "the capture to write")
    .option("--watch", "do not listen; join as a player, and record what that gets")
    .option("--overwrite", "replace the file if it exists")
    .option("--max-size <MiB>", "stop when the file has this size (default: 4096)", wholeNumber(1));
  addListenFlags(addJoinFlags(command)).action(run);
}

async function run(url: string, file: string, flags: Flags, command: Command): Promise<void> {
  const { overwrite } = flags;
  const maxBytes = flags.maxSize && flags.maxSize * 2 ** 20;
  if (file === "-")
    throw new UsageError("a capture needs a file, since standard output says where the command listens");
  const { record, watch } = await import("../sdk/tools/capture/record.ts");
  if (!flags.watch) {
    refuseFlags(command, ["name", "token", "option", "timeout"], "goes with --watch");
    const options = { ...(await listenOptions(flags)), upstream: upstreamOptions(flags), overwrite, maxBytes };
    return runListener(flags, () => record(url, file, options));
  }
  refuseFlags(command, LISTENING_ONLY, "is for listening, which --watch does not do");
  const options = await checkUsage(() => connectOptions(url, flags));
  const recording = await watch(url, file, { ...options, overwrite, maxBytes, signal: abortOnInterrupt() });
  process.stdout.write(`recording to ${file}\n`);
  const failure = await recording.closed;
  if (failure !== undefined) throw failure;
}
