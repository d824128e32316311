import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { withCode } from "../../../protocol/errors.ts";
import type { Carrier, CarrierEvents } from "../../connection/carriers/carrier.ts";
import { systemClock } from "../../core/clock.ts";
import { ignore } from "../../transport/socket-carrier.ts";
import { signalGroup } from "./process-group.ts";
import { explainStartFailure } from "./start-failure.ts";

/** The program to run, with its arguments and its surroundings. */
export interface Command {
  readonly file: string;
  readonly args: readonly string[];
  readonly cwd: string | undefined;
  readonly env: Readonly<Record<string, string | undefined>> | undefined;
  readonly onStandardError: ((bytes: Uint8Array) => void) | undefined;
}

/** How long a program has to exit after the end of its input, and again after SIGTERM. */
const GRACE_MS = 1000;

type Child = ChildProcessByStdio<Writable, Readable, Readable | null>;

/** A child process as a carrier: `write` goes to its standard input, and its standard output is the incoming data. */
export class Program implements Carrier {
  readonly packets = false;
  /**
   * Resolves when the program has exited, its process group is killed and its output is read. The text says how it
   * ended.
   */
  readonly finished: Promise<string>;
  private readonly child: Child;
  private readonly timers: (() => void)[] = [];
  private events: CarrierEvents | undefined;
  private awaitsDrain = false;
  private isStopping = false;
  private hasExited = false;
  private lostPipe: string | undefined;

  /** Starts the program. Rejects with an error that has the code `program-failed` and names the cause. */
  static async start({ file, args, cwd, env, onStandardError }: Command): Promise<Program> {
    const child = spawn(file, args, {
      cwd,
      env: { ...process.env, ...env },
      stdio: ["pipe", "pipe", onStandardError === undefined ? "inherit" : "pipe"],
      // The program gets its own process group, so that its children can be ended with it, and Ctrl-C reaches only the
      // host.
      detached: true,
    }) as Child;
    await once(child, "spawn").catch((cause: NodeJS.ErrnoException) => {
      const message = `cannot start ${file}: ${explainStartFailure(file, cwd, cause)}`;
      throw withCode("program-failed", new Error(message, { cause }));
    });
    if (onStandardError !== undefined) child.stderr?.on("data", onStandardError);
    return new Program(child);
  }

  private constructor(child: Child) {
    this.child = child;
    const killGroup = (): void => signalGroup(this.child, "SIGKILL");
    process.on("exit", killGroup);
    child.stdin.on("error", () => this.onPipeClosed("input"));
    child.stdout.on("error", ignore).on("end", () => this.onPipeClosed("output"));
    child.once("exit", () => {
      this.hasExited = true;
      process.off("exit", killGroup);
      for (const cancel of this.timers.splice(0)) cancel();
      killGroup();
      // A process that has left the group can still hold the pipes open.
      this.later(GRACE_MS, () => {
        child.stdout.destroy();
        child.stderr?.destroy();
      });
    });
    this.finished = once(child, "close").then(([status, signal]) => {
      for (const cancel of this.timers) cancel();
      this.events?.onClose();
      if (signal === null) return `exited with status ${status}`;
      return this.lostPipe === undefined ? `was ended by ${signal}` : `closed its standard ${this.lostPipe}`;
    });
  }

  listen(events: CarrierEvents): void {
    this.events = events;
    this.child.stdout.on("data", (bytes: Uint8Array) => events.onData(bytes));
  }

  /**
   * Returns true only if the pipe has taken every byte. A `pong` can then prove that earlier messages have arrived
   * (ROUTE-14).
   */
  write(bytes: Uint8Array): boolean {
    const { stdin } = this.child;
    if (!stdin.writable) return false;
    stdin.write(bytes, () => {
      if (!this.awaitsDrain || stdin.writableLength > 0 || !stdin.writable) return;
      this.awaitsDrain = false;
      this.events?.onDrain();
    });
    this.awaitsDrain = stdin.writableLength > 0;
    return !this.awaitsDrain;
  }

  pause(): void {
    this.child.stdout.pause();
  }

  resume(): void {
    this.child.stdout.resume();
  }

  end(): void {
    this.child.stdin.end();
  }

  /** Gives the program a moment to exit by itself, then sends SIGTERM to its process group, and then SIGKILL. */
  destroy(): void {
    if (this.isStopping || this.hasExited) return;
    this.isStopping = true;
    this.later(GRACE_MS, () => signalGroup(this.child, "SIGTERM"));
    this.later(2 * GRACE_MS, () => signalGroup(this.child, "SIGKILL"));
  }

  /**
   * Stops a program that has closed one of its pipes, since it can serve nobody. Usually it is about to exit anyway.
   */
  private onPipeClosed(pipe: string): void {
    if (this.isStopping) return;
    // The pipe is reported as the cause only if the program is still running just before SIGTERM.
    this.later(GRACE_MS - 1, () => {
      this.lostPipe = this.hasExited ? undefined : pipe;
    });
    this.destroy();
  }

  private later(milliseconds: number, task: () => void): void {
    this.timers.push(systemClock.after(milliseconds, task));
  }
}
