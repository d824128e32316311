import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { isPasswordPrompt } from "../sdk/proxy/mud/passwords.ts";
import { COMMANDS } from "../sdk/viewer/console/commands.ts";
import type { GameConsole } from "../sdk/viewer/console/game-console.ts";

/** How long a line that may be a password waits for a MUD to ask for one. */
const PROMPT_MS = 5000;

/**
 * Gives a console the lines of standard input. A script sends its lines before the server has asked for them, so a line
 * that starts with `!` and is no command can be a password whose prompt has yet to come.
 */
export class PipedLines {
  private readonly console: GameConsole;
  private readonly timeoutMs: number;
  /** Whether the server has asked for a password since the last line. */
  private isAsked = false;
  private onAsked = (): void => {};

  constructor(console: GameConsole, timeoutMs: number) {
    this.console = console;
    this.timeoutMs = timeoutMs;
  }

  noteChat(text: string): void {
    if (this.isMud && isPasswordPrompt(text)) this.notePrompt();
  }

  notePrompt(): void {
    this.isAsked = true;
    this.onAsked();
  }

  /** Runs each line in turn, listens for another `waitMs`, and then leaves the server. */
  async run(waitMs: number): Promise<void> {
    let number = 0;
    for await (const line of createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })) {
      await this.submit(line, ++number);
      this.isAsked = false;
    }
    if (waitMs > 0) await setTimeout(waitMs);
    await this.console.finish();
  }

  private get isMud(): boolean {
    return this.console.current?.client.server.options.get("chat") === "commands";
  }

  private async submit(line: string, number: number): Promise<void> {
    const { console } = this;
    const text = line.replace(/^\ufeff/, "");
    const name = /^!(\S*)/.exec(text)?.[1];
    const isUnknownCommand = name !== undefined && !Object.hasOwn(COMMANDS, name);
    if (isUnknownCommand && !console.wantsPassword && !this.isAsked) await this.waitForPrompt();
    if (console.wantsPassword || (isUnknownCommand && this.isAsked)) await console.submitPassword(line);
    else if (isUnknownCommand && this.isMud)
      console.report(`line ${number} starts with ! but is no command, and no password was asked for; !help lists them`);
    else await console.submit(text);
  }

  /** A MUD's reply can come after the `pong`, while that of any other server comes before it. */
  private async waitForPrompt(): Promise<void> {
    const client = this.console.current?.client;
    if (client === undefined) return;
    const signal = AbortSignal.timeout(Math.min(PROMPT_MS, this.timeoutMs));
    const asked = new Promise<void>((resolve) => {
      this.onAsked = resolve;
      signal.addEventListener("abort", () => resolve());
    });
    await Promise.race([asked, this.isMud ? client.closed : client.ping({ signal }).catch(() => {})]);
  }
}
