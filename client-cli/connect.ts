// `zstar connect` opens a text console on a server. The SDK's GameConsole interprets the lines. This module supplies
// them, from a line editor for a person or from a pipe for a script, and prints the output.
import type { Command } from "commander";
import { openClient } from "../sdk/client/connect.ts";
import { isFailure } from "../sdk/client/ending.ts";
import { closingPingTimeout } from "../sdk/tools/exchange.ts";
import { dial } from "../sdk/transport/dial.ts";
import type { ConsoleHost } from "../sdk/viewer/console/console-host.ts";
import { GameConsole } from "../sdk/viewer/console/game-console.ts";
import { checkUsage, EXIT_FAILURE } from "./failure.ts";
import { Inspection } from "./inspection.ts";
import { addClientFlags, type ClientFlags, connectOptions, waitOption } from "./options.ts";
import { createPacedWriter } from "./output.ts";
import { PipedLines } from "./piped-lines.ts";
import { abortOnInterrupt } from "./signals.ts";
import { formatLine, Terminal } from "./terminal.ts";
import { addTraceFlags, type TraceFlags, writeToStandardError } from "./trace.ts";

export function addConnect(program: Command): void {
  const command = program
    .command("connect")
    .summary("open a console on a server")
    .description("Open a console. A plain line is chat, and !help lists the commands. Lines can also be piped in.")
    .argument("[url]", "the server; without it, !primary URL joins one");
  command.addOption(waitOption("listen this long after the last piped line"));
  addClientFlags(addTraceFlags(command)).action(run);
}

async function run(firstUrl: string | undefined, flags: ClientFlags & TraceFlags & { wait: number }): Promise<void> {
  if (firstUrl !== undefined) await checkUsage(() => connectOptions(firstUrl, flags));
  const isInteractive = process.stdin.isTTY && process.stdout.isTTY;
  const write = createPacedWriter(process.stdout);

  let terminal: Terminal | undefined;
  let end: (wasCutOff: boolean) => void = () => {};
  const ended = new Promise<boolean>((resolve) => {
    end = resolve;
  });
  // What goes to the terminal of a line editor must go above the line that is being typed.
  const inspection = new Inspection(flags, (lines) =>
    terminal !== undefined && process.stderr.isTTY ? terminal.print(lines) : writeToStandardError(lines),
  );
  const console: GameConsole = new GameConsole({
    connect: createConnector(flags, isInteractive, inspection),
    pingMs: flags.timeout,
    unanswered() {
      console.report(closingPingTimeout(flags.timeout));
      inspection.showInput();
    },
    password(event) {
      terminal?.onPassword(event);
      if (event === "wanted") piped.notePrompt();
    },
    print(kind, text) {
      if (kind === "chat") piped.noteChat(text);
      const line = formatLine(kind, text);
      terminal?.print(line);
      return terminal === undefined ? write(line) : undefined;
    },
    ended(ending) {
      const wasCutOff = ending !== undefined && isFailure(ending);
      if (wasCutOff && ending.by !== "peer") inspection.showInput();
      end(wasCutOff);
    },
  });
  const piped = new PipedLines(console, flags.timeout);

  try {
    if (firstUrl !== undefined) await console.open(firstUrl);
  } catch (error) {
    if (inspection.isServersError(error)) throw error;
    inspection.reportEnd(error);
    return;
  }
  abortOnInterrupt().addEventListener("abort", () => void console.close());
  if (isInteractive) {
    terminal = new Terminal(console);
    console.print("notice", "A plain line is chat. !help lists the commands, and Ctrl-D leaves.");
  } else {
    void piped.run(flags.wait);
  }
  const wasCutOff = await ended;
  terminal?.close();
  // In a terminal, the user has already seen each failed command. A script can learn of one only from the exit status.
  if (wasCutOff || console.hasSeenFault || (console.failed && !isInteractive)) process.exitCode = EXIT_FAILURE;
}

/**
 * Makes the function with which a console opens its connections, for `zstar connect` and `zstar play`. Set `resume` if
 * a person uses the console, so that a broken connection is resumed. Leave it off for piped input, because a script
 * should learn of the break at once.
 */
export function createConnector(flags: ClientFlags, resume: boolean, inspection?: Inspection): ConsoleHost["connect"] {
  let firstUrl: string | undefined;
  return async (url, cause) => {
    // The token and the greeting options are meant for the first server only. A client that is sent on to another
    // server must greet it without the token (CONN-33).
    const flagsForOtherServers = {
      ...flags,
      token: undefined,
      option: undefined,
      binary: flags.binary && /^ws/i.test(url),
    };
    const isFirst = (firstUrl ?? url) === url && cause === "user";
    const client = await openClient(inspection?.dial ?? dial, url, {
      ...connectOptions(url, isFirst ? flags : flagsForOtherServers),
      resume,
      trace: inspection && ((reply) => void inspection.noteReply(reply)),
      isContact: cause === "contact",
    });
    firstUrl ??= url;
    return client;
  };
}
