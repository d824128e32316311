import { clearScreenDown, cursorTo, type Interface, moveCursor } from "node:readline";

export function erasePrompt(editor: Interface | undefined): void {
  moveCursor(process.stdout, 0, -(editor?.getCursorPos().rows ?? 0));
  cursorTo(process.stdout, 0);
  clearScreenDown(process.stdout);
}

/** Writes above the line that is being typed. Without an editor, that line is gone. */
export function printAbove(editor: Interface | undefined, text: string): void {
  erasePrompt(editor);
  // The editor will move up by the rows that it believes the cursor is down.
  process.stdout.write(text + "\n".repeat(editor?.getCursorPos().rows ?? 0));
  editor?.prompt(true);
}
