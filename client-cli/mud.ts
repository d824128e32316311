// `zstar mud` plays the peer-to-peer MUD in servers/mud/. This module checks the flags, and connects the MUD to
// standard input and output.
import { existsSync } from "node:fs";
import { createInterface, type Interface } from "node:readline";
import { type Command, Option } from "commander";
import { MAX_PORT } from "../protocol/message.ts";
import { logToStandardError } from "../sdk/core/log.ts";
import { printable } from "../sdk/core/printable.ts";
import { DEFAULT_PORT, isLoopback } from "../sdk/core/url.ts";
import { defaultHostOf, parseAddress } from "../sdk/peers/peers.ts";
import type { Mud } from "../servers/mud/mud.ts";
import { checkUsage, UsageError } from "./failure.ts";
import { erasePrompt, printAbove } from "./line-editor.ts";
import { runListener } from "./listening.ts";
import { repeatable, wholeNumber } from "./options.ts";

interface Flags {
  name?: string;
  data: string;
  host?: string;
  port: number;
  peer?: string[];
  discover?: boolean;
  secret?: string;
  trustNetwork?: boolean;
  stay?: boolean;
}

export function addMud(program: Command): void {
  program
    .command("mud")
    .summary("play a MUD that has no server")
    .description(
      "Play a MUD among peers, by commands on standard input. Type help once it runs. Every peer is trusted.",
    )
    .option("--name <name>", "your character's name; a new character needs one")
    .requiredOption("--data <folder>", "where your character and the worlds are kept")
    .option(
      "--port <port>",
      "UDP for peers, and TCP on loopback for the viewer; 0 picks a free one",
      wholeNumber(0, MAX_PORT),
      DEFAULT_PORT,
    )
    .option("--peer <host:port>", "another player, whose group you can then join; can be repeated", repeatable)
    .option("--discover", "find groups on the local network, by multicast")
    .addOption(
      new Option("--secret <secret>", "hear only peers that have it too, and encrypt").env("ZSTAR_PEER_SECRET"),
    )
    .option("--trust-network", "play beyond this machine with no secret, so that anybody there can join and cheat")
    .option(
      "--host <address>",
      "where peers reach you (default: 0.0.0.0 with --discover or a peer elsewhere, or else 127.0.0.1)",
    )
    .option("--stay", "go on when standard input ends")
    .action(run);
}

async function run({ peer: seeds, stay, trustNetwork, ...flags }: Flags): Promise<void> {
  const { isName, NAME_RULE, startMud } = await import("../servers/mud/mud.ts");
  const name = flags.name?.normalize();
  if (name !== undefined && !isName(name)) throw new UsageError(`a name is ${NAME_RULE}`);
  if (name === undefined && !existsSync(flags.data))
    throw new UsageError(`${flags.data} holds no character yet; name one with --name`);
  await checkUsage(() => seeds?.map(parseAddress));
  if (flags.secret === undefined && !trustNetwork && !isLoopback(flags.host ?? defaultHostOf({ ...flags, seeds })))
    throw new UsageError(
      "beyond this machine, anybody could join the group and change its worlds: give every player the same --secret, or pass --trust-network",
    );
  let editor: Interface | undefined;
  const print = (line: string): void => {
    if (editor === undefined) process.stdout.write(`${printable(line)}\n`);
    else printAbove(editor, `${printable(line)}\n`);
  };

  const play = async (mud: Mud): Promise<void> => {
    const { stdin, stdout } = process;
    const terminal = stdin.isTTY && stdout.isTTY;
    await mud.begin();
    const lines = createInterface({ input: stdin, output: terminal ? stdout : undefined, terminal, prompt: "> " });
    editor = terminal ? lines.on("SIGINT", () => lines.close()) : undefined;
    editor?.prompt();
    for await (const line of lines) {
      await mud.type(line);
      // A script cannot see when a fight or a purchase has ended, so its next line waits until the MUD is idle.
      if (terminal) editor?.prompt(true);
      else await mud.idle();
    }
    if (terminal) erasePrompt(undefined);
    editor = undefined;
    if (terminal || !stay) await mud.type("quit");
  };

  await runListener({ host: flags.host ?? "127.0.0.1", port: flags.port }, async () => {
    const mud = await startMud({ ...flags, name, seeds, print, log: logToStandardError("warn") });
    // setImmediate delays the game's first output until runListener has printed `listening on URL`.
    const failed = new Promise<Error>((resolve) => setImmediate(() => play(mud).catch(resolve)));
    return { ...mud, closed: Promise.race([mud.closed, failed]) };
  });
  if (editor !== undefined) erasePrompt(editor);
  editor?.close();
}
