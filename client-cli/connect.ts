import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import type { Command } from "commander";
import { openClient } from "../sdk/client/connect.ts";
import { dial } from "../sdk/transport/dial.ts";
import type { ConsoleHost } from "../sdk/viewer/console/console-host.ts";
import { GameConsole } from "../sdk/viewer/console/game-console.ts";
import { asMisuse, FAILURE } from "./failure.ts";
import { addClientFlags, type ClientFlags, connectOptions, waitOption } from "./options.ts";
import { pacedWriter } from "./output.ts";
import { interruption } from "./signals.ts";
import { formatLine, Terminal } from "./terminal.ts";

export function addConnect(program: Command): void {
  const command = program
    .command("connect")
    .summary("open a console on a server")
    .description("Open a console. A plain line is chat, and !help lists the commands. Lines can also be piped in.")
    .argument("[url]", "the server; without it, !primary URL joins one");
  addClientFlags(command.addOption(waitOption("listen this long after the last piped line"))).action(run);
}

async function run(firstUrl: string | undefined, flags: ClientFlags & { wait: number }): Promise<void> {
  if (firstUrl !== undefined) await asMisuse(() => connectOptions(firstUrl, flags));
  const isInteractive = process.stdin.isTTY && process.stdout.isTTY;
  const write = pacedWriter(process.stdout);

  let terminal: Terminal | undefined;
  let end: (wasCutOff: boolean) => void = () => {};
  const ended = new Promise<boolean>((resolve) => {
    end = resolve;
  });
  const console = new GameConsole({
    connect: connector(flags, isInteractive),
    print(kind, text) {
      const line = formatLine(kind, text);
      terminal?.print(line);
      return terminal === undefined ? write(line) : undefined;
    },
    ended: (ending) => end(ending?.by === "lost" || ending?.error !== undefined),
  });

  if (firstUrl !== undefined) await console.open(firstUrl);
  interruption().addEventListener("abort", () => void console.close());
  if (isInteractive) {
    terminal = new Terminal(console);
    console.print("notice", "A plain line is chat. !help lists the commands, and Ctrl-D leaves.");
  } else {
    void feed(console, flags.wait);
  }
  const wasCutOff = await ended;
  terminal?.close();
  // A person has seen and dealt with each error; a script has not.
  if (wasCutOff || (console.failed && !isInteractive)) process.exitCode = FAILURE;
}

/** `resume` is for a person. A script is better told of a break at once. */
export function connector(flags: ClientFlags, resume: boolean): ConsoleHost["connect"] {
  let first: string | undefined;
  return async (url, cause) => {
    // What was meant for the first server is not told to the next (CONN-33).
    const forOthers = { ...flags, token: undefined, option: undefined, binary: flags.binary && /^ws/i.test(url) };
    const isFirst = (first ?? url) === url && cause === "user";
    const client = await openClient(dial, url, {
      ...connectOptions(url, isFirst ? flags : forOthers),
      resume,
      isContact: cause === "contact",
    });
    first ??= url;
    return client;
  };
}

async function feed(console: GameConsole, waitMs: number): Promise<void> {
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })) {
    await console.submit(line.replace(/^\ufeff/, ""));
  }
  if (waitMs > 0) await setTimeout(waitMs);
  await console.finish();
}
