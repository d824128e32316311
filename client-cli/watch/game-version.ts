import { type ChildProcess, fork } from "node:child_process";
import { stampFile } from "./file-stamps.ts";
import { GAME_PROCESS_VARIABLE, type Report, type Request, type Results } from "./messages.ts";

/** The time that a game has to stop or to exit. Then it is killed, which its store survives like any crash. */
const STOP_MS = 5000;

/** The supervisor's handle on the process that holds one version of the game (game-process.ts). */
export class GameVersion {
  /** The stamps of the files that this version was loaded from, by their paths. */
  readonly stamps = new Map<string, string>();
  /** Resolves when the process has gone, to a text that says how. */
  readonly exited: Promise<string>;
  private readonly child: ChildProcess;
  private onAnswer: ((answer: Exclude<Report, { zstar: "file" }>) => void) | undefined;

  constructor(path: string) {
    this.stamps.set(path, stampFile(path).stamp);
    this.child = fork(process.argv[1] as string, process.argv.slice(2), {
      env: { ...process.env, [GAME_PROCESS_VARIABLE]: "1" },
    });
    // The game's own code can also call `process.send`, with any value.
    this.child.on("message", (report: Report | null) => {
      if (report?.zstar === "file") this.stamps.set(report.file.path, report.file.stamp);
      else if (report?.zstar !== undefined) this.onAnswer?.(report);
    });
    this.exited = new Promise((resolve) => {
      this.child.on("exit", (status, signal) =>
        resolve(`the game's process ended with ${signal ?? `status ${status}`}`),
      );
      this.child.on("error", (error) => resolve(`the game's process failed: ${error.message}`));
    });
  }

  /** Sends a request, and rejects if it fails or the process ends. Only one request can be open at a time. */
  request<Kind extends Request["kind"]>(request: Request & { kind: Kind }): Promise<Results[Kind]> {
    return new Promise((resolve, reject) => {
      this.onAnswer = (answer) => {
        if (answer.zstar === "result") resolve(answer.result as Results[Kind]);
        else reject(Object.assign(new Error(), answer.error));
      };
      void this.exited.then((how) => reject(new Error(how)));
      // Sending fails only if the process has gone, which `exited` reports.
      this.child.send(request, () => {});
    });
  }

  /** Stops the server in order, so that the store keeps its players. The process stays. */
  async stop(): Promise<void> {
    await this.killIfSlow(this.request({ kind: "stop" }));
  }

  /** Lets the process end by itself, so that the game's exit handlers run. */
  async exit(): Promise<void> {
    if (this.child.connected) this.child.disconnect();
    await this.killIfSlow(this.exited);
  }

  kill(): void {
    this.child.kill("SIGKILL");
  }

  private async killIfSlow(work: Promise<unknown>): Promise<void> {
    const timer = setTimeout(() => this.kill(), STOP_MS);
    await work.finally(() => clearTimeout(timer));
  }
}
