import { truncate } from "../../../../protocol/truncate.ts";
import { findPassword } from "../../../proxy/mud/passwords.ts";
import type { LineKind, PasswordEvent } from "../../console/console-host.ts";
import { byId, element } from "./dom.ts";

const MAX_LINES = 300;
const MAX_CHARACTERS = 4000;
const SHOWN_MS: Record<LineKind, number> = { chat: 10_000, message: 10_000, notice: 4000, error: 20_000 };

/** The page's chat panel: the lines that the console prints, and the input field for chat and commands. */
export class ChatPanel {
  private readonly section = byId("chat");
  private readonly log = byId("log");
  private readonly form = byId<HTMLFormElement>("say");
  private readonly line = byId<HTMLInputElement>("line");
  private readonly placeholder = this.line.placeholder;
  private readonly history: string[] = [];
  private historyIndex = 0;
  private needsScroll = false;
  private wantsPassword = false;

  constructor(submit: (line: string, isPassword: boolean) => void) {
    const { line } = this;
    this.form.onsubmit = (event) => {
      event.preventDefault();
      const text = line.value;
      const { isHidden } = this;
      line.value = "";
      this.updateField();
      if (text !== "" && !isHidden && findPassword(text) === undefined) this.history.push(text);
      this.historyIndex = this.history.length;
      // The panel stays open after a command, because the answer can be long and another command often follows.
      if (isHidden || !text.startsWith("!")) this.close();
      submit(text, isHidden);
    };
    line.oninput = () => this.updateField();
    line.onkeydown = (event) => {
      if (event.key === "Escape") this.close();
      else if (event.key === "ArrowUp" || event.key === "ArrowDown")
        this.browseHistory(event.key === "ArrowUp" ? -1 : 1);
      else return;
      event.preventDefault();
    };
    byId("view").addEventListener("pointerdown", () => this.close());
  }

  open(start = ""): void {
    this.show(true);
    this.line.value ||= start;
    this.line.focus();
  }

  close(): void {
    this.line.blur();
    this.show(false);
  }

  closeIfEmpty(): void {
    if (this.line.value === "") this.close();
  }

  onPassword(event: PasswordEvent): void {
    this.wantsPassword = event === "wanted";
    if (event === "abandoned" && this.isHidden) this.line.value = "";
    this.updateField();
  }

  print(kind: LineKind, text: string): void {
    const shown = text.length > MAX_CHARACTERS ? `${truncate(text, MAX_CHARACTERS)}...` : text;
    const line = element("p", { className: kind }, shown);
    this.log.append(line);
    if (this.log.childElementCount > MAX_LINES) this.log.firstElementChild?.remove();
    setTimeout(() => line.classList.add("old"), SHOWN_MS[kind]);
    this.needsScroll = true;
  }

  /**
   * Scrolls to the newest line. This runs once a frame and not for each line, because scrolling forces a page layout.
   */
  update(): void {
    if (this.needsScroll) this.log.scrollTop = this.log.scrollHeight;
    this.needsScroll = false;
  }

  private get isHidden(): boolean {
    return this.line.type === "password";
  }

  /** Hides or shows the field's text. A line that was begun while hidden stays hidden. */
  private updateField(): void {
    const hides = this.wantsPassword || (this.isHidden && this.line.value !== "");
    if (hides === this.isHidden) return;
    this.line.type = hides ? "password" : "text";
    this.line.placeholder = hides ? "Type the password" : this.placeholder;
  }

  private show(isOpen: boolean): void {
    this.form.hidden = !isOpen;
    this.section.classList.toggle("open", isOpen);
    this.needsScroll = true;
  }

  private browseHistory(step: number): void {
    if (this.isHidden) return;
    this.historyIndex = Math.max(0, Math.min(this.history.length, this.historyIndex + step));
    this.line.value = this.history[this.historyIndex] ?? "";
  }
}
