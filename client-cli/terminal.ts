// The interactive front end of `zstar connect`.
import { createInterface, emitKeypressEvents, type Interface, type Key, moveCursor } from "node:readline";
import { PassThrough } from "node:stream";
import { styleText } from "node:util";
import { printable } from "../sdk/core/printable.ts";
import { findPassword } from "../sdk/proxy/mud/passwords.ts";
import type { LineKind, PasswordEvent } from "../sdk/viewer/console/console-host.ts";
import type { GameConsole } from "../sdk/viewer/console/game-console.ts";
import { HiddenLine } from "./hidden-line.ts";
import { erasePrompt, printAbove } from "./line-editor.ts";

const PREFIXES: Record<LineKind, string> = { chat: "", message: "< ", notice: "* ", error: "! " };
const COLOURS = { message: "cyan", notice: "dim", error: "red" } as const;

/** Formats one line of console output, with the prefix and the colour of its kind. */
export function formatLine(kind: LineKind, text: string): string {
  const line = PREFIXES[kind] + printable(text);
  // When `styleText` is given the stream, it respects NO_COLOR and adds no colour to a pipe.
  return `${kind === "chat" ? line : styleText(COLOURS[kind], line, { stream: process.stdout })}\n`;
}

/**
 * A line editor below the output of a {@link GameConsole}. This class reads the keyboard, so that it can give bound
 * keys to the console. It passes the other keys on to the editor.
 */
export class Terminal {
  private readonly editor: Interface;
  /** The stream from which the editor gets its keys, in place of standard input. */
  private readonly editorInput = new PassThrough();
  /** In key mode, letters act as bound keys and are not typed. Tab on an empty line switches the mode. */
  private isKeyMode = false;
  /** While a password is being typed, this takes the keys in place of the editor. */
  private hidden: HiddenLine | undefined;
  private lastKey: string | undefined;
  private isClosed = false;

  constructor(console: GameConsole) {
    const { stdin, stdout } = process;
    this.editor = createInterface({ input: this.editorInput, output: stdout, terminal: true, prompt: "> " });
    this.editor.on("line", (line) => {
      if (this.hidden === undefined) void console.submit(line);
      this.editor.prompt();
    });
    this.editor.on("history", (history) => {
      if (findPassword(history[0] ?? "") !== undefined) history.shift();
    });
    this.editor.on("SIGINT", () => void console.close());
    this.editor.on("SIGTSTP", () => this.suspend());
    this.editor.on("close", () => {
      this.isClosed = true;
      void console.finish();
    });
    emitKeypressEvents(stdin);
    stdin.setRawMode(true).on("keypress", (text: string | undefined, key: Key) => {
      if (!this.handleKey(console, text, key)) this.editorInput.emit("keypress", text, key);
      this.lastKey = key.name;
    });
    stdin.on("end", () => this.editor.close());
    this.editor.prompt();
    if (console.wantsPassword) this.onPassword("wanted");
  }

  onPassword(event: PasswordEvent): void {
    if (this.isClosed) return;
    if (event === "wanted") this.hide();
    else if (this.hidden !== undefined && (event === "abandoned" || this.hidden.text === "")) this.show();
  }

  print(line: string): void {
    printAbove(this.isClosed ? undefined : this.editor, line);
  }

  close(): void {
    erasePrompt(this.isClosed ? undefined : this.editor);
    this.isClosed = true;
    process.stdin.setRawMode(false);
  }

  /** Offers a key to the console. Returns true if the key is consumed, and false if the editor should get it. */
  private handleKey(console: GameConsole, text: string | undefined, key: Key): boolean {
    const isCharacter = text !== undefined && /^[^\p{C} ]$/u.test(text) && !key.meta;
    const name = isCharacter ? text : `${key.ctrl ? "ctrl+" : ""}${key.name}`;
    if (["ctrl+c", "ctrl+d", "ctrl+z"].includes(name)) return false;
    if (this.hidden !== undefined) return this.typeHidden(console, this.hidden, text, key);
    if (console.awaitsKey) return console.press(name === "tab" ? "escape" : name);
    if (name === "tab" && this.editor.line === "") {
      this.isKeyMode = !this.isKeyMode;
      this.editor.setPrompt(this.isKeyMode ? "keys (Tab to type)> " : "> ");
      this.editor.prompt();
      return true;
    }
    const editsText =
      isCharacter || ["space", "return", "enter", "backspace"].includes(name) || this.editor.line !== "";
    if (editsText && !this.isKeyMode) return false;
    return console.press(name) || this.isKeyMode;
  }

  private typeHidden(console: GameConsole, hidden: HiddenLine, text: string | undefined, key: Key): true {
    // A pasted line can end in CR and LF, which are one line end.
    const isSecondHalf = key.name === "enter" && this.lastKey === "return";
    if (!isSecondHalf && hidden.press(text, key)) {
      void console.submitPassword(hidden.text);
      hidden.text = "";
      process.stdout.write("\n");
      this.editor.prompt();
    }
    if (hidden.text === "" && !console.wantsPassword) this.show();
    return true;
  }

  /** Hides the line. What has been typed of it so far is the start of the password, and leaves the editor. */
  private hide(): void {
    this.hidden ??= new HiddenLine(this.editor.line);
    this.isKeyMode = false;
    this.editor.write(null, { ctrl: true, name: "e" });
    // The editor would keep a deleted line for yanking, and it forgets what it can undo only at the end of a line.
    while (this.editor.line !== "") this.editor.write(null, { name: "backspace" });
    this.editor.write(null, { name: "return" });
    moveCursor(process.stdout, 0, -1);
    this.editor.setPrompt("(hidden)> ");
    this.editor.prompt();
  }

  private show(): void {
    this.hidden = undefined;
    this.editor.setPrompt("> ");
    this.editor.prompt();
  }

  /** Suspends the process for Ctrl-Z. The editor cannot do this itself, because it does not control standard input. */
  private suspend(): void {
    process.stdin.setRawMode(false);
    process.once("SIGCONT", () => {
      process.stdin.setRawMode(true);
      this.editor.prompt(true);
    });
    // Signal the whole process group, as the terminal would, because the shell also waits for a parent such as `npx`.
    process.kill(0, "SIGTSTP");
  }
}
