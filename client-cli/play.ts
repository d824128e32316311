// `zstar play` shows a game in the terminal. The SDK's TerminalGame draws the frames and interprets the keys. This
// module connects it to the real terminal, and runs the frame loop.
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import type { Ending } from "../protocol/session.ts";
import { deferred } from "../sdk/core/deferred.ts";
import { printable } from "../sdk/core/printable.ts";
import { NO_SERVER } from "../sdk/viewer/console/commands.ts";
import { AnsiEncoder, type Palette } from "../sdk/viewer/terminal/ansi-encoder.ts";
import { createConnector } from "./connect.ts";
import { checkUsage, UsageError } from "./failure.ts";
import { FullScreen } from "./full-screen.ts";
import { addClientFlags, type ClientFlags, connectOptions, wholeNumber } from "./options.ts";
import { abortOnInterrupt } from "./signals.ts";

interface Flags extends ClientFlags {
  script?: string;
  fps: number;
  colors?: Palette;
}

export function addPlay(program: Command): void {
  const command = program
    .command("play")
    .summary("play any server in the terminal")
    .description("Play any server in the terminal. Escape lists the keys, Enter chats, and Ctrl-C leaves.")
    .argument("[url]", "the server; without one, --script, !walkdemo or !primary starts something")
    .option("--script <file>", "run this JavaScript in the viewer's sandbox")
    .option("--fps <count>", "the most frames a second; fewer suit a slow link", wholeNumber(1, 120), 30)
    .addOption(
      new Option("--colors <palette>", "instead of what the terminal is known to have").choices([
        "none",
        "256",
        "true",
      ]),
    );
  addClientFlags(command).action(run);
}

/** Chooses the palette for a terminal's colour depth in bits. */
function paletteFor(depth: number): Palette {
  if (depth === 1) return "none";
  if (depth === 24) return "true";
  // Node.js reports 16 colours for a terminal that calls itself just `xterm`, but such terminals have 256 too.
  return "256";
}

async function run(url: string | undefined, flags: Flags): Promise<void> {
  const { stdin, stdout } = process;
  if (url !== undefined) await checkUsage(() => connectOptions(url, flags));
  if (!stdin.isTTY || !stdout.isTTY)
    throw new UsageError("play needs a terminal; over ssh, add -t. For a script, use zstar connect");
  const { TerminalGame } = await import("../sdk/viewer/terminal/terminal-game.ts");
  const ended = deferred<Ending | undefined>();
  const game = new TerminalGame({
    connect: createConnector(flags, true),
    ended: ended.resolve,
    now: () => performance.now(),
    suspend: () => screen.suspend(),
  });
  if (url !== undefined) await game.console.open(url);
  if (flags.script !== undefined) game.console.scripts.start(resolve(flags.script), "user");
  else if (url === undefined) game.console.print("notice", NO_SERVER);

  const display = new AnsiEncoder(flags.colors ?? paletteFor(stdout.getColorDepth()));
  const screen = new FullScreen(() => display.forget());
  abortOnInterrupt().addEventListener("abort", () => void game.console.close());
  stdin.setEncoding("utf8").on("data", (input: string) => game.type(input));
  stdin.on("end", () => void game.console.close());
  let timer: NodeJS.Timeout;
  const frame = (): void => {
    const start = performance.now();
    stdout.write(display.show(game.screen(stdout.columns || 80, Math.max(2, stdout.rows || 24))));
    // Wait at least half as long as this frame took, so that slow frames still leave time for keys and messages.
    const spent = performance.now() - start;
    timer = setTimeout(frame, Math.max(1000 / flags.fps - spent, spent / 2));
  };
  timer = setTimeout(frame);

  const ending = await ended.promise;
  clearTimeout(timer);
  screen.leave();
  if (ending?.by === "lost" || ending?.error !== undefined) throw ending.error ?? new Error(ending.reason);
  if (ending !== undefined) stdout.write(`The server said bye${ending.reason && `: ${printable(ending.reason)}`}\n`);
}
