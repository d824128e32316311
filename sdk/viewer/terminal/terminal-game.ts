import type { ConsoleHost } from "../console/console-host.ts";
import { GameConsole } from "../console/game-console.ts";
import { Keypad } from "../console/keypad.ts";
import { legendOf } from "../console/legend.ts";
import { Painter } from "../picture/paint/painter.ts";
import { THREAD_SCRIPTING } from "../script/thread-scripting.ts";
import type { Cells } from "./cells.ts";
import { Holds } from "./holds.ts";
import { type KeyEvent, KeyReader } from "./key-reader.ts";
import { type Legend, Overlay } from "./overlay.ts";

const MENU: Legend = [
  { keys: ["Enter"], text: "chat" },
  { keys: ["!"], text: "a command; !help lists them" },
  { keys: ["Esc B"], text: "back to the server before" },
  { keys: ["Esc Q"], text: "quit, as Ctrl-C does" },
];

export interface TerminalHost extends Pick<ConsoleHost, "connect" | "ended"> {
  now(): number;
  /** For Ctrl-Z. */
  suspend(): void;
}

/** The one client for every game, in a terminal but with no I/O of its own: keys go in, and screens come out. */
export class TerminalGame {
  readonly console: GameConsole;
  private readonly host: TerminalHost;
  private readonly keypad: Keypad;
  private readonly holds: Holds;
  private readonly reader = new KeyReader();
  private readonly overlay = new Overlay();
  private readonly painter = new Painter(
    () => this.host.now(),
    (problem) => this.console.print("error", problem),
  );
  /** What is being typed, while the line is open. */
  private line: string | undefined;
  private question: { readonly text: string; answer(isYes: boolean): void } | undefined;
  private showsMenu = false;

  constructor(host: TerminalHost) {
    this.host = host;
    this.console = new GameConsole({
      connect: host.connect,
      ended: host.ended,
      scripting: THREAD_SCRIPTING,
      tookOver: () => {
        this.line ||= undefined;
      },
      print: (kind, text) => void this.overlay.print(kind, text, host.now()),
      confirm: (text) =>
        new Promise((answer) => {
          this.keypad.releaseAll();
          this.question = { text, answer };
        }),
    });
    this.keypad = new Keypad(this.console);
    this.holds = new Holds(this.keypad);
  }

  type(input: string): void {
    for (const event of this.reader.read(input)) {
      if (event.key === "blur") this.keypad.releaseAll();
      else if (event.kind === "release") this.release(event.key);
      else this.take(event);
    }
  }

  screen(columns: number, rows: number): Cells {
    const { console, overlay, line, question } = this;
    const now = this.host.now();
    this.holds.expire(now);
    console.scripts.frame(now);
    const cells = this.painter.paint(console.layers, columns, rows - 1).extended(rows);
    const legend = legendOf(console.scene.controls(), this.keypad.actions);
    overlay.drawLines(cells, now, line !== undefined);
    if (line !== undefined) overlay.drawPrompt(cells, `> ${line}█`);
    else if (console.isConnected && console.client.away)
      overlay.drawPrompt(cells, "The connection has broken. Connecting again...");
    else overlay.drawKeys(cells, [...legend, { keys: ["Enter"], text: "chat" }, { keys: ["Esc"], text: "menu" }]);
    if (this.showsMenu) overlay.drawMenu(cells, [...legend, ...MENU]);
    if (question !== undefined) overlay.drawQuestion(cells, question.text);
    return cells;
  }

  private take(event: KeyEvent): void {
    const { console, question } = this;
    const { key, text, kind } = event;
    if (key === "ctrl+c" || key === "ctrl+d") void console.close();
    else if (key === "ctrl+z") {
      this.keypad.releaseAll();
      this.host.suspend();
    } else if (question !== undefined) {
      if (!["y", "n", "escape", "return"].includes(key)) return;
      this.question = undefined;
      question.answer(key === "y");
    } else if (console.awaitsKey) {
      this.line = undefined;
      console.press(key);
    } else if (this.line !== undefined) this.edit(this.line, event);
    else if (key === "return" || text === "!") this.openLine(text);
    else if (this.showsMenu) this.choose(key);
    else if (key === "escape") {
      this.keypad.releaseAll();
      this.showsMenu = true;
    } else if (this.reader.tellsReleases) this.keypad.keyDown(key, kind === "repeat");
    else this.holds.press(key, this.host.now());
  }

  /** Ctrl can have come or gone while the key was down. */
  private release(key: string): void {
    const plain = key.replace("ctrl+", "");
    for (const name of [plain, `ctrl+${plain}`]) this.keypad.release(name);
  }

  private openLine(start: string): void {
    this.keypad.releaseAll();
    [this.line, this.showsMenu] = [start, false];
  }

  private choose(key: string): void {
    this.showsMenu = false;
    if (key === "q") void this.console.close();
    else if (key === "b") void this.console.submit("!back");
  }

  private edit(line: string, { key, text }: KeyEvent): void {
    if (key === "escape") this.line = undefined;
    else if (key === "backspace") this.line = [...line].slice(0, -1).join("");
    else if (key === "ctrl+u") this.line = "";
    else if (key !== "return") this.line = line + text;
    else {
      // A command's answer can be long, and there is often another.
      this.line = line.startsWith("!") ? "" : undefined;
      void this.console.submit(line);
    }
  }
}
