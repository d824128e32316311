import { writeSync } from "node:fs";
import { constants } from "node:os";

/**
 * The escape sequences that enter full-screen mode. In order, they switch to the alternate screen, hide the cursor,
 * turn line wrapping off, turn focus reports on, turn kitty's keyboard protocol on, ask whether the terminal supports
 * that protocol, and clear the screen.
 */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?1004h\x1b[>27u\x1b[?u\x1b[2J";
/** The escape sequences that undo {@link ENTER}. They also end any synchronized update and reset the colours. */
const LEAVE = "\x1b[<u\x1b[?1004l\x1b[?2026l\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";

/**
 * Puts the terminal into raw full-screen mode for `zstar play`, and restores it when the process exits or is suspended.
 */
export class FullScreen {
  private readonly onRedraw: () => void;
  private isOn = false;

  /**
   * `onRedraw` is called when the whole screen has to be drawn again: at the start, and after a resize or a suspension.
   */
  constructor(onRedraw: () => void) {
    this.onRedraw = onRedraw;
    // The exit event also fires before an uncaught error is printed, so the error appears on the normal screen.
    process.on("exit", () => this.leave());
    for (const signal of ["SIGHUP", "SIGQUIT"] as const)
      process.on(signal, () => process.exit(128 + constants.signals[signal]));
    process.on("SIGTSTP", this.suspend);
    process.stdout.on("resize", onRedraw);
    this.enter();
  }

  /** Suspends the process as Ctrl-Z does, and returns to full-screen mode when the process continues. */
  readonly suspend = (): void => {
    this.leave();
    process.off("SIGTSTP", this.suspend);
    // Signal the whole process group, as the terminal would, because the shell also waits for a parent such as `npx`.
    // The call returns when the job continues.
    process.kill(0, "SIGTSTP");
    process.on("SIGTSTP", this.suspend);
    this.enter();
  };

  leave(): void {
    if (!this.isOn) return;
    this.isOn = false;
    try {
      writeSync(process.stdout.fd, LEAVE);
      process.stdin.setRawMode(false);
    } catch {
      // The terminal has gone, and there is nothing to restore.
    }
  }

  private enter(): void {
    this.isOn = true;
    process.stdin.setRawMode(true);
    process.stdout.write(ENTER);
    this.onRedraw();
  }
}
