import { messageOf } from "../../sdk/core/printable.ts";
import { parseUrl, type Target } from "../../sdk/core/url.ts";
import { Unreachable } from "../talk/outcomes.ts";
import { START_TIMEOUTS, type Trial } from "../talk/trial.ts";
import { quote } from "../wire/describe.ts";
import { Child, type Command, type Surroundings } from "./child.ts";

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
export class Launched {
  /** The last of what a command has written to its standard output. */
  output = "";
  /** Told of each change, for whoever is waiting. */
  onChange: () => void = () => {};
  readonly isCommand: boolean;
  private readonly started: Promise<unknown>;
  private child: Child | undefined;
  private running: Running | undefined;
  private failure: string | undefined;
  private isStopped = false;

  /** `given` takes the place of `{url}` or `{program}` in a command, or else goes at its end. */
  constructor(starter: Starter<never>, given: string | Command | undefined, surroundings: Surroundings) {
    this.isCommand = typeof starter !== "function";
    const start =
      typeof starter === "function" ? this.call(starter, given) : this.spawn(fill(starter, given), surroundings);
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
  async waitFor<T>(trial: Trial, what: string, look: () => T | undefined): Promise<T> {
    this.onChange = trial.wake;
    const patience = START_TIMEOUTS * trial.timeoutMs;
    const found = await trial.waitFor(() => look() ?? this.ending !== undefined, patience);
    if (found !== undefined && found !== true) return found;
    if (this.child === undefined && this.isCommand) throw new Unreachable(this.failure);
    throw new Unreachable(`it did not ${what}${found ? `: ${this.ending}` : ` in ${patience / 1000} s`}`);
  }

  /** Where it listens, by its readiness line. */
  async target(trial: Trial): Promise<Target> {
    const look = (): string | undefined => this.url;
    const url = await this.waitFor(
      trial,
      'print and flush "listening on zstar://HOST:PORT/" and a line feed on its standard output',
      look,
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

  private async spawn(command: Command, surroundings: Surroundings): Promise<void> {
    this.child = await Child.start(command, surroundings);
    this.child.process.stdout.setEncoding("utf8").on("data", (text: string) => {
      // What a server prints later is most likely meant for debugging.
      if (READINESS.test(this.output)) surroundings.onStandardError(text);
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
