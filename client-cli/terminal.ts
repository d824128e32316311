import { createInterface, emitKeypressEvents, type Interface, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import { styleText } from "node:util";
import { printable } from "../sdk/core/printable.ts";
import type { LineKind } from "../sdk/viewer/console/console-host.ts";
import type { GameConsole } from "../sdk/viewer/console/game-console.ts";
import { erasePrompt, printAbove } from "./line-editor.ts";

const MARKS: Record<LineKind, string> = { chat: "", message: "< ", notice: "* ", error: "! " };
const COLOURS = { message: "cyan", notice: "dim", error: "red" } as const;

export function formatLine(kind: LineKind, text: string): string {
  const line = MARKS[kind] + printable(text);
  // With the stream, `styleText` heeds NO_COLOR and leaves a pipe alone.
  return `${kind === "chat" ? line : styleText(COLOURS[kind], line, { stream: process.stdout })}\n`;
}

/** A line editor under the console's output. Bound keys go to the console before the editor sees them. */
export class Terminal {
  private readonly editor: Interface;
  /** The editor listens to this in place of the keyboard. */
  private readonly typed = new PassThrough();
  /** While set, letters act as bound keys instead of being typed. */
  private playing = false;
  private isClosed = false;

  constructor(console: GameConsole) {
    const { stdin, stdout } = process;
    this.editor = createInterface({ input: this.typed, output: stdout, terminal: true, prompt: "> " });
    this.editor.on("line", (line) => {
      void console.submit(line);
      this.editor.prompt();
    });
    this.editor.on("SIGINT", () => void console.close());
    this.editor.on("SIGTSTP", () => this.suspend());
    this.editor.on("close", () => {
      this.isClosed = true;
      void console.finish();
    });
    emitKeypressEvents(stdin);
    stdin.setRawMode(true).on("keypress", (text: string | undefined, key: Key) => {
      if (!this.takeKey(console, text, key)) this.typed.emit("keypress", text, key);
    });
    stdin.on("end", () => this.editor.close());
    this.editor.prompt();
  }

  print(line: string): void {
    printAbove(this.isClosed ? undefined : this.editor, line);
  }

  close(): void {
    erasePrompt(this.isClosed ? undefined : this.editor);
    this.isClosed = true;
    process.stdin.setRawMode(false);
  }

  private takeKey(console: GameConsole, text: string | undefined, key: Key): boolean {
    const isCharacter = text !== undefined && /^[^\p{C} ]$/u.test(text) && !key.meta;
    const name = isCharacter ? text : `${key.ctrl ? "ctrl+" : ""}${key.name}`;
    if (["ctrl+c", "ctrl+d", "ctrl+z"].includes(name)) return false;
    if (console.awaitsKey) return console.press(name === "tab" ? "escape" : name);
    if (name === "tab" && this.editor.line === "") {
      this.playing = !this.playing;
      this.editor.setPrompt(this.playing ? "keys (Tab to type)> " : "> ");
      this.editor.prompt();
      return true;
    }
    const editsText =
      isCharacter || ["space", "return", "enter", "backspace"].includes(name) || this.editor.line !== "";
    return (!editsText || this.playing ? console.press(name) : false) || this.playing;
  }

  /** The editor cannot do this itself, since it does not hold the keyboard. */
  private suspend(): void {
    process.stdin.setRawMode(false);
    process.once("SIGCONT", () => {
      process.stdin.setRawMode(true);
      this.editor.prompt(true);
    });
    // The whole job, as the terminal would: the shell waits for `npx` too.
    process.kill(0, "SIGTSTP");
  }
}
