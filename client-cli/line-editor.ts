// Prints output while the user is typing into a `readline` prompt, for `zstar connect` and `zstar mud`.
import { clearScreenDown, cursorTo, type Interface, moveCursor } from "node:readline";

/**
 * Erases the prompt and the typed text, which can span several rows. Without an editor, erases from the cursor's row
 * down.
 */
export function erasePrompt(editor: Interface | undefined): void {
  moveCursor(process.stdout, 0, -(editor?.getCursorPos().rows ?? 0));
  cursorTo(process.stdout, 0);
  clearScreenDown(process.stdout);
}

/**
 * Prints text above the line that is being typed, and draws that line again. Without an editor, the line stays erased.
 */
export function printAbove(editor: Interface | undefined, text: string): void {
  erasePrompt(editor);
  // Before the editor redraws, it moves the cursor up to the row where it believes the prompt starts. The extra
  // newlines keep that move from reaching the text that is printed here.
  process.stdout.write(text + "\n".repeat(editor?.getCursorPos().rows ?? 0));
  editor?.prompt(true);
}
