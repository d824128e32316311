import { messageOf } from "../../sdk/core/printable.ts";
import { parseUrl, type Target } from "../../sdk/core/url.ts";
import { type Attempt, START_TIMEOUTS } from "../harness/attempt.ts";
import { Unreachable } from "../harness/outcomes.ts";
import { quote } from "../wire/describe.ts";
import { ChildProgram, type Command, type ProcessOptions } from "./child-program.ts";

/** A subject that a function has started. The results of `serve`, `connect`, `host` and `proxy` all fit this type. */
export interface Running {
  /** The URL at which the subject listens, if it listens. */
  readonly url?: string;
  /** Stops the subject. If this returns a promise, the runner waits for it. */
  close(): unknown;
}

/** How to start a subject: a command, or a function that starts it in this process. */
export type Starter<Given> = Command | ((given: Given) => Running | Promise<Running>);

const READINESS = /^listening on (\S+).*\r?\n/m;
const KEPT_CHARACTERS = 1 << 20;

/** One running instance of a subject. It hides whether a command or a function started the subject. */
export class LaunchedSubject {
  /** The last part of a command's standard output. */
  output = "";
  /** Called when the subject starts, writes output or exits. */
  onChange: () => void = () => {};
  readonly isCommand: boolean;
  private readonly started: Promise<unknown>;
  private child: ChildProgram | undefined;
  private running: Running | undefined;
  private failure: string | undefined;
  private isStopped = false;

  /** `given` replaces `{url}` or `{program}` in a command. With no such placeholder, it is added at the end. */
  constructor(starter: Starter<never>, given: string | Command | undefined, processOptions: ProcessOptions) {
    this.isCommand = typeof starter !== "function";
    const start =
      typeof starter === "function" ? this.call(starter, given) : this.spawn(fill(starter, given), processOptions);
    this.started = start
      .catch((error) => {
        this.failure = error instanceof Unreachable ? error.message : `it failed: ${messageOf(error)}`;
      })
      .then(() => this.onChange());
  }

  /** The URL at which the subject says that it listens. */
  get url(): string | undefined {
    return this.running?.url ?? READINESS.exec(this.output)?.[1];
  }

  /** Why the subject is no longer running, such as "it exited with status 1". */
  get ending(): string | undefined {
    return this.failure ?? (this.child?.ending && `it ${this.child.ending}`);
  }

  /** Waits for a step of the subject's start. `what` completes the error message "it did not ...". */
  async waitFor<T>(attempt: Attempt, what: string, poll: () => T | undefined): Promise<T> {
    this.onChange = attempt.wake;
    const timeoutMs = START_TIMEOUTS * attempt.timeoutMs;
    const found = await attempt.waitFor(() => poll() ?? this.ending !== undefined, timeoutMs);
    if (found !== undefined && found !== true) return found;
    if (this.child === undefined && this.isCommand) throw new Unreachable(this.failure);
    throw new Unreachable(`it did not ${what}${found ? `: ${this.ending}` : ` in ${timeoutMs / 1000} s`}`);
  }

  /** Waits for the subject's "listening on" line, and returns the address in it. */
  async target(attempt: Attempt): Promise<Target> {
    const poll = (): string | undefined => this.url;
    const url = await this.waitFor(
      attempt,
      'print and flush "listening on zstar://HOST:PORT/" and a line feed on its standard output',
      poll,
    ).catch((error) => {
      if (!(error instanceof Unreachable) || this.output === "") throw error;
      throw new Unreachable(`${error.message}. Its output was ${quote(this.output)}`);
    });
    try {
      return parseUrl(url);
    } catch (error) {
      throw new Unreachable(`its "listening on" line has an invalid URL: ${messageOf(error)}`);
    }
  }

  async stop(): Promise<void> {
    if (this.isStopped) return;
    this.isStopped = true;
    if (this.isCommand) await this.started;
    await Promise.allSettled([this.child?.stop(), (async () => this.running?.close())()]);
  }

  private async call(start: (given: never) => Running | Promise<Running>, given: unknown): Promise<void> {
    this.running = await start(given as never);
    if (this.isStopped) await this.running.close();
  }

  private async spawn(command: Command, processOptions: ProcessOptions): Promise<void> {
    this.child = await ChildProgram.start(command, processOptions);
    this.child.process.stdout.setEncoding("utf8").on("data", (text: string) => {
      // What a server prints after that line is probably for debugging, so it is reported with its standard error.
      if (READINESS.test(this.output)) processOptions.onStandardError(text);
      else this.output = (this.output + text).slice(-KEPT_CHARACTERS);
      this.onChange();
    });
    void this.child.finished.then(() => this.onChange());
  }
}

function fill(command: Command, given: string | Command | undefined): Command {
  if (given === undefined) return command;
  const place = typeof given === "string" ? "{url}" : "{program}";
  if (!command.some((word) => word.includes(place))) return command.concat(given);
  return command.flatMap((word) => (word === place ? given : word.replaceAll(place, () => [given].flat().join(" "))));
}
