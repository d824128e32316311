import type { ConsoleHost, PasswordEvent } from "../console/console-host.ts";
import { GameConsole } from "../console/game-console.ts";
import { InputMapper } from "../console/input-mapper.ts";
import { legendOf } from "../console/legend.ts";
import { SoftwareRenderer } from "../render/software/software-renderer.ts";
import { NODE_SCRIPT_PLATFORM } from "../script/node-script-platform.ts";
import type { CellBuffer } from "./cell-buffer.ts";
import { type KeyEvent, KeyReader } from "./key-reader.ts";
import { KeyReleaseEstimator } from "./key-release-estimator.ts";
import { type Legend, Overlay } from "./overlay.ts";

const MENU: Legend = [
  { keys: ["Enter"], text: "chat" },
  { keys: ["!"], text: "a command; !help lists them" },
  { keys: ["Esc B"], text: "back to the server before" },
  { keys: ["Esc Q"], text: "quit, as Ctrl-C does" },
];

/** What a {@link TerminalGame} needs from the program that owns the real terminal. */
export interface TerminalHost extends Pick<ConsoleHost, "connect" | "ended"> {
  now(): number;
  /** Suspends the process, when the user presses Ctrl-Z. */
  suspend(): void;
}

/**
 * The terminal viewer behind `zstar play`. It connects a `GameConsole` to the key reader, the software renderer and the
 * overlay. It does not touch the terminal itself: `type` takes input, and `screen` returns a frame.
 */
export class TerminalGame {
  readonly console: GameConsole;
  private readonly host: TerminalHost;
  private readonly inputMapper: InputMapper;
  private readonly releaseEstimator: KeyReleaseEstimator;
  private readonly reader = new KeyReader();
  private readonly overlay = new Overlay();
  private readonly renderer = new SoftwareRenderer(
    () => this.host.now(),
    (problem) => this.console.print("error", problem),
  );
  /** The text that is being typed, or undefined while the prompt is closed. */
  private line: string | undefined;
  /** Whether the line is a password. */
  private isHidden = false;
  private question: { readonly text: string; answer(isYes: boolean): void } | undefined;
  private showsMenu = false;

  constructor(host: TerminalHost) {
    this.host = host;
    this.console = new GameConsole({
      connect: host.connect,
      ended: host.ended,
      scriptPlatform: NODE_SCRIPT_PLATFORM,
      tookOver: () => {
        if (this.line === "") this.line = undefined;
      },
      password: (event) => this.onPassword(event),
      print: (kind, text) => void this.overlay.print(kind, text, host.now()),
      confirm: (text) =>
        new Promise((answer) => {
          this.inputMapper.releaseAll();
          this.question = { text, answer };
        }),
    });
    this.inputMapper = new InputMapper(this.console);
    this.releaseEstimator = new KeyReleaseEstimator(this.inputMapper);
  }

  type(input: string): void {
    for (const event of this.reader.read(input)) {
      if (event.key === "blur") this.inputMapper.releaseAll();
      else if (event.kind === "release") this.release(event.key);
      else this.handleKey(event);
    }
  }

  screen(columns: number, rows: number): CellBuffer {
    const { console, overlay, line, question } = this;
    const now = this.host.now();
    this.releaseEstimator.expire(now);
    console.scripts.frame(now);
    const cells = this.renderer.render(console.layers, columns, rows - 1).extended(rows);
    const legend = legendOf(console.scene.controls(), this.inputMapper.actions);
    overlay.drawLines(cells, now, line !== undefined);
    if (line !== undefined) overlay.drawPrompt(cells, this.isHidden ? "(hidden)> █" : `> ${line}█`);
    else if (console.isConnected && console.client.away)
      overlay.drawPrompt(cells, "The connection has broken. Connecting again...");
    else
      overlay.drawKeys(cells, [
        ...legend,
        { keys: ["Enter"], text: this.isHidden ? "password" : "chat" },
        { keys: ["Esc"], text: "menu" },
      ]);
    if (this.showsMenu) overlay.drawMenu(cells, [...legend, ...MENU]);
    if (question !== undefined) overlay.drawQuestion(cells, question.text);
    return cells;
  }

  private handleKey(event: KeyEvent): void {
    const { console, question } = this;
    const { key, text, kind } = event;
    if (key === "ctrl+c" || key === "ctrl+d") void console.close();
    else if (key === "ctrl+z") {
      this.inputMapper.releaseAll();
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
    else if (this.showsMenu) this.chooseFromMenu(key);
    else if (key === "escape") {
      this.inputMapper.releaseAll();
      this.showsMenu = true;
    } else if (this.reader.reportsReleases) this.inputMapper.keyDown(key, kind === "repeat");
    else this.releaseEstimator.press(key, this.host.now());
  }

  /**
   * Releases a key both with and without Ctrl, because Ctrl may have been pressed or released while the key was down.
   */
  private release(key: string): void {
    const plain = key.replace("ctrl+", "");
    for (const name of [plain, `ctrl+${plain}`]) this.inputMapper.release(name);
  }

  private openLine(start: string): void {
    this.inputMapper.releaseAll();
    this.line = start;
    this.showsMenu = false;
  }

  private chooseFromMenu(key: string): void {
    this.showsMenu = false;
    if (key === "q") void this.console.close();
    else if (key === "b") void this.console.submit("!back");
  }

  private edit(line: string, { key, text }: KeyEvent): void {
    if (key === "escape") this.line = undefined;
    else if (key === "backspace") this.line = [...line].slice(0, -1).join("");
    else if (key === "ctrl+u") this.line = "";
    else if (key === "tab" && this.isHidden) this.line = `${line}\t`;
    else if (key !== "return") this.line = line + text;
    else if (this.isHidden) {
      this.line = undefined;
      void this.console.submitPassword(line);
    } else {
      // The prompt stays open after a command, because the answer can be long and another command often follows.
      this.line = line.startsWith("!") ? "" : undefined;
      void this.console.submit(line);
    }
    if (!this.line) this.isHidden = this.console.wantsPassword;
  }

  private onPassword(event: PasswordEvent): void {
    if (event === "abandoned" && this.isHidden) this.line = undefined;
    if (event === "wanted" || !this.line) this.isHidden = event === "wanted";
  }
}
