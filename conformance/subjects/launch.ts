import { messageOf } from "../../sdk/core/printable.ts";
import { parseUrl, type Target } from "../../sdk/core/url.ts";
import { type Attempt, START_TIMEOUTS } from "../harness/attempt.ts";
import { Unreachable } from "../harness/outcomes.ts";
import { quote } from "../wire/describe.ts";
import { ChildProgram, type Command, type ProcessOptions } from "./child-program.ts";

/** Something that a function has started. What `serve`, `connect`, `host` and `proxy` resolve to fits. */
export interface Running {
  /** Where it listens, if it does. */
  readonly url?: string;
  /** Stops it. The runner waits for a promise. */
  close(): unknown;
}

/** A command, or a function that starts the same in this process. */
export type Starter<Given> = Command | ((given: Given) => Running | Promise<Running>);

const READINESS = /^listening on (\S+).*\r?\n/m;
const KEPT_CHARACTERS = 1 << 20;

/** One start of a subject. */
export class LaunchedSubject {
  /** The last of what a command has written to its standard output. */
  output = "";
  /** Told of each change, for whoever is waiting. */
  onChange: () => void = () => {};
  readonly isCommand: boolean;
  private readonly started: Promise<unknown>;
  private child: ChildProgram | undefined;
  private running: Running | undefined;
  private failure: string | undefined;
  private isStopped = false;

  /** `given` takes the place of `{url}` or `{program}` in a command, or else goes at its end. */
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

  /** Where it has said that it listens. */
  get url(): string | undefined {
    return this.running?.url ?? READINESS.exec(this.output)?.[1];
  }

  /** Why it is gone, as a clause. */
  get ending(): string | undefined {
    return this.failure ?? (this.child?.ending && `it ${this.child.ending}`);
  }

  /** Waits for something that its start brings about. `what` completes "it did not ...". */
  async waitFor<T>(attempt: Attempt, what: string, poll: () => T | undefined): Promise<T> {
    this.onChange = attempt.wake;
    const timeoutMs = START_TIMEOUTS * attempt.timeoutMs;
    const found = await attempt.waitFor(() => poll() ?? this.ending !== undefined, timeoutMs);
    if (found !== undefined && found !== true) return found;
    if (this.child === undefined && this.isCommand) throw new Unreachable(this.failure);
    throw new Unreachable(`it did not ${what}${found ? `: ${this.ending}` : ` in ${timeoutMs / 1000} s`}`);
  }

  /** Where it listens, by its readiness line. */
  async target(attempt: Attempt): Promise<Target> {
    const poll = (): string | undefined => this.url;
    const url = await this.waitFor(
      attempt,
      'print and flush "listening on zstar://HOST:PORT/" and a line feed on its standard output',
      poll,
    ).catch((error) => {
      if (!(error instanceof Unreachable) || this.output === "") throw error;
      throw new Unreachable(`${error.message}. That was ${quote(this.output)}`);
    });
    try {
      return parseUrl(url);
    } catch (error) {
      throw new Unreachable(`its readiness line is wrong: ${messageOf(error)}`);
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
      // What a server prints later is most likely meant for debugging.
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
