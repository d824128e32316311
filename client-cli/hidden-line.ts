import type { Key } from "node:readline";

/**
 * A line that is typed without being shown, for a password. It does not use `readline`, whose history, undo and yank
 * could each bring the text back to the screen.
 */
export class HiddenLine {
  text: string;

  constructor(start: string) {
    this.text = start;
  }

  /** Applies a key. Returns true if the key ends the line. */
  press(typed: string | undefined, { name, ctrl, meta }: Key): boolean {
    if (name === "return" || name === "enter") return true;
    if (name === "backspace") this.text = [...this.text].slice(0, -1).join("");
    else if (ctrl && name === "u") this.text = "";
    else if (typed !== undefined && !ctrl && !meta && !/[^\P{Cc}\t]/u.test(typed)) this.text += typed;
    return false;
  }
}
