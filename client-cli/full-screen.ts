import { writeSync } from "node:fs";
import { constants } from "node:os";

/** The other screen, no cursor, no wrapping, word of the focus, kitty's keyboard protocol, and whether it has that. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?1004h\x1b[>27u\x1b[?u\x1b[2J";
const LEAVE = "\x1b[<u\x1b[?1004l\x1b[?2026l\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";

/** Takes the terminal over, and gives it back however the process ends or pauses. */
export class FullScreen {
  private readonly onRedraw: () => void;
  private isOn = false;

  /** `onRedraw` is called when the terminal has lost what it showed. */
  constructor(onRedraw: () => void) {
    this.onRedraw = onRedraw;
    // This runs before an uncaught error is printed, too.
    process.on("exit", () => this.leave());
    for (const signal of ["SIGHUP", "SIGQUIT"] as const)
      process.on(signal, () => process.exit(128 + constants.signals[signal]));
    process.on("SIGTSTP", this.suspend);
    process.stdout.on("resize", onRedraw);
    this.enter();
  }

  readonly suspend = (): void => {
    this.leave();
    process.off("SIGTSTP", this.suspend);
    // The whole job, as the terminal would: the shell waits for `npx` too. It returns when the job goes on.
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
