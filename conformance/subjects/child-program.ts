import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { signalGroup } from "../../sdk/proxy/host/process-group.ts";
import { explainStartFailure } from "../../sdk/proxy/host/start-failure.ts";
import { Unreachable } from "../harness/outcomes.ts";

/** A program and its arguments. They are not passed through a shell. */
export type Command = readonly string[];

/** Where and how the runner starts programs. */
export interface ProcessOptions {
  readonly cwd: string | undefined;
  readonly env: Readonly<Record<string, string | undefined>> | undefined;
  readonly onStandardError: (text: string) => void;
}

const GRACE_MS = 2000;

/** A program that the runner has started. It has its own process group, which is killed when the runner exits. */
export class ChildProgram {
  readonly process: ChildProcessWithoutNullStreams;
  /** Resolves when the program has exited and its output has been read. */
  readonly finished: Promise<void>;
  /** How the program ended, such as "exited with status 1". It is undefined while the program runs. */
  ending: string | undefined;

  static async start(
    [file = "", ...args]: Command,
    { cwd, env, onStandardError }: ProcessOptions,
  ): Promise<ChildProgram> {
    const child = spawn(file, args, { cwd, env: { ...process.env, ...env }, detached: true });
    await once(child, "spawn").catch((cause: NodeJS.ErrnoException) => {
      throw new Unreachable(`cannot start ${file}: ${explainStartFailure(file, cwd, cause)}`);
    });
    child.stderr.setEncoding("utf8").on("data", onStandardError);
    child.stdin.on("error", () => {});
    return new ChildProgram(child);
  }

  private constructor(child: ChildProcessWithoutNullStreams) {
    this.process = child;
    const killGroup = (): void => signalGroup(this.process, "SIGKILL");
    process.on("exit", killGroup);
    const closed = once(child, "close");
    this.finished = once(child, "exit").then(async ([status, signal]) => {
      process.off("exit", killGroup);
      killGroup();
      // A process that has left the group can hold the pipes open.
      await Promise.race([closed, setTimeout(GRACE_MS, undefined, { ref: false })]);
      this.ending = signal === null ? `exited with status ${status}` : `was ended by ${signal}`;
    });
  }

  /** Sends SIGTERM to the process group, and SIGKILL if the program has not exited after `GRACE_MS`. */
  async stop(): Promise<void> {
    if (this.process.exitCode === null && this.process.signalCode === null) {
      signalGroup(this.process, "SIGTERM");
      const isDone = await Promise.race([this.finished.then(() => true), setTimeout(GRACE_MS, false, { ref: false })]);
      if (!isDone) signalGroup(this.process, "SIGKILL");
    }
    await this.finished;
    for (const pipe of this.process.stdio) pipe?.destroy();
  }
}
