import { setImmediate } from "node:timers/promises";
import { seededRandom } from "../../sdk/core/random.ts";
import { Violation } from "./outcomes.ts";
import type { Secrets } from "./secrets.ts";
import { type ExchangeStep, Transcript } from "./transcript.ts";

/** A violation, with what led up to it. */
export interface Observation {
  readonly violation: Violation;
  readonly exchange: readonly ExchangeStep[];
  /** The row of the case's table, if it has one. */
  readonly row: string | undefined;
}

export interface AttemptOptions {
  readonly seed: number;
  readonly timeoutMs: number;
  readonly secrets: Secrets;
  readonly signal: AbortSignal | undefined;
}

/** A program may take this many times as long to start as to answer. */
export const START_TIMEOUTS = 6;

/** How long the runner listens to be sure enough that something does not come. */
export const QUIET_MS = 200;

/** One attempt at one case: its clock, its chance, its record, and all that it must release. */
export class Attempt {
  readonly timeoutMs: number;
  readonly random: () => number;
  readonly transcript: Transcript;
  readonly observations: Observation[] = [];
  /** Whether the case has only sent good messages and got no error, so that no check for life need follow. */
  isHarmless = true;
  /** Whether the subject has sent anything at all. */
  hasReceived = false;
  private readonly cleanups: (() => unknown)[] = [];
  private readonly waiters = new Set<() => void>();
  private readonly signal: AbortSignal | undefined;
  private aborted: Error | undefined;
  private hasEnded = false;

  /** A case's chance depends only on the seed and its id, so it sends the same when it runs alone. */
  constructor(caseId: string, options: AttemptOptions) {
    this.transcript = new Transcript(options.secrets);
    this.timeoutMs = options.timeoutMs;
    this.random = seededRandom(
      [...caseId].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, options.seed),
    );
    this.signal = options.signal;
    this.signal?.addEventListener("abort", this.wake);
  }

  /** What a wait throws once the user has ended the run. */
  get interruption(): unknown {
    return this.signal?.reason;
  }

  /** Says that something has happened that a wait may depend on. */
  readonly wake = (): void => {
    for (const waiter of this.waiters) waiter();
  };

  /** Resolves to the first result of `look` that is not undefined or false, or to undefined when the time is up. */
  async waitFor<T>(poll: () => T | false | undefined, milliseconds = this.timeoutMs): Promise<T | undefined> {
    const deadline = performance.now() + milliseconds;
    for (let isLastPoll = false; ; ) {
      this.signal?.throwIfAborted();
      if (this.aborted !== undefined) throw this.aborted;
      const found = poll();
      if (found !== undefined && found !== false) return found;
      if (isLastPoll) return undefined;
      isLastPoll = performance.now() >= deadline;
      // If the runner itself was held up, an answer may be waiting unread.
      if (isLastPoll) await setImmediate().then(() => setImmediate());
      else await this.nextEvent(deadline - performance.now());
    }
  }

  async pause(milliseconds = QUIET_MS): Promise<void> {
    await this.waitFor(() => false, milliseconds);
  }

  /** Records a violation that does not stop the case. Outside a table, only the first of each requirement counts. */
  note(violation: Violation, row?: string): void {
    if (this.hasEnded || (row === undefined && this.hasNoted(violation.requirement))) return;
    this.observations.push({ violation, exchange: this.transcript.steps(), row });
  }

  hasNoted(requirement: string): boolean {
    return this.observations.some(({ violation }) => violation.requirement === requirement);
  }

  /** Ends the case from an event: its wait throws this. */
  abort(outcome: Error): void {
    this.aborted ??= outcome;
    this.wake();
  }

  /** Goes on after the connection that brought an abort has been left. */
  resume(): void {
    if (this.aborted instanceof Violation) this.aborted = undefined;
  }

  /** A few letters that tell this case's messages from all others. */
  marker(): string {
    return `zs${Math.floor(this.random() * 36 ** 6).toString(36)}`;
  }

  onEnd(cleanup: () => unknown): void {
    if (this.hasEnded) cleanup();
    else this.cleanups.push(cleanup);
  }

  async end(): Promise<void> {
    this.hasEnded = true;
    this.signal?.removeEventListener("abort", this.wake);
    for (const cleanup of this.cleanups.splice(0).reverse()) await cleanup();
  }

  private nextEvent(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const waiter = (): void => {
        clearTimeout(timer);
        this.waiters.delete(waiter);
        resolve();
      };
      const timer = setTimeout(waiter, milliseconds);
      this.waiters.add(waiter);
    });
  }
}
