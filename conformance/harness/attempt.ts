import { setImmediate } from "node:timers/promises";
import { seededRandom } from "../../sdk/core/random.ts";
import type { Expectation } from "./expectation.ts";
import { Violation } from "./outcomes.ts";
import type { Secrets } from "./secrets.ts";
import { type ExchangeStep, Transcript } from "./transcript.ts";

/** A violation, together with the transcript that led to it. */
export interface Observation {
  readonly violation: Violation;
  readonly exchange: readonly ExchangeStep[];
  /** The name of the input that failed, if the case is a table of inputs. */
  readonly row: string | undefined;
  /** The replies that the case was waiting for, if this violation ended the case or one of its rows. */
  readonly expectation?: Expectation | undefined;
  /** The requirement that the case gave, if the violation has been traced to another since. */
  readonly seenAs?: string;
}

/** Something that a case has done, and that may explain its failure. Bytes of its own making may be faulty. */
export type Action = "bytes" | "bye" | "half-close";

export interface AttemptOptions {
  readonly seed: number;
  readonly timeoutMs: number;
  /** How long to wait for a reply once the subject has failed by not answering. */
  readonly shortTimeoutMs?: number;
  /** Whether the subject has already failed in that way. */
  readonly isHurried?: boolean;
  /** Whether the subject has already failed by falling silent after the simplest faulty message. */
  readonly isSilencedByFaults?: boolean;
  readonly secrets: Secrets;
  readonly signal: AbortSignal | undefined;
}

/** Starting a program may take this many times the timeout for an answer. */
export const START_TIMEOUTS = 6;

/** How long the runner waits before it concludes that a message is not coming. */
export const QUIET_MS = 200;

/**
 * One attempt at one case. It holds what the case's connections share: the timeout, the random numbers, the transcript,
 * the violations seen so far, and the cleanups. All waiting goes through `waitFor`, and whatever receives input calls
 * `wake`.
 */
export class Attempt {
  readonly timeoutMs: number;
  readonly random: () => number;
  readonly transcript: Transcript;
  readonly observations: Observation[] = [];
  /** True while the case has sent only valid messages and got no error. No health check is needed after such a case. */
  isHarmless = true;
  readonly actions = new Set<Action>();
  /** Whether the subject has sent anything at all. */
  hasReceived = false;
  /** How long a `Peer` waits for a message or a close. */
  replyTimeoutMs: number;
  readonly isSilencedByFaults: boolean;
  /** Whether a `Peer` has waited that long in vain. */
  hasTimedOut = false;
  /** Describes the newest wait for replies, and what has come of them so far. */
  expectation: (() => Expectation) | undefined;
  private readonly shortTimeoutMs: number;
  private readonly cleanups: (() => unknown)[] = [];
  private readonly waiters = new Set<() => void>();
  private readonly signal: AbortSignal | undefined;
  private aborted: Error | undefined;
  private hasEnded = false;

  /** The random numbers depend only on the seed and the case id, so a case sends the same bytes when it runs alone. */
  constructor(caseId: string, options: AttemptOptions) {
    this.transcript = new Transcript(options.secrets);
    this.timeoutMs = options.timeoutMs;
    this.shortTimeoutMs = options.shortTimeoutMs ?? options.timeoutMs;
    this.isSilencedByFaults = options.isSilencedByFaults ?? false;
    this.replyTimeoutMs = options.isHurried ? this.shortTimeoutMs : options.timeoutMs;
    this.random = seededRandom(
      [...caseId].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, options.seed),
    );
    this.signal = options.signal;
    this.signal?.addEventListener("abort", this.wake);
  }

  /** The error that `waitFor` throws after the user has interrupted the run. */
  get interruption(): unknown {
    return this.signal?.reason;
  }

  /** Makes every pending `waitFor` check its condition again. */
  readonly wake = (): void => {
    for (const waiter of this.waiters) waiter();
  };

  /**
   * Calls `poll` after each `wake`, and returns its first result other than undefined or false. Returns undefined on a
   * timeout.
   */
  async waitFor<T>(poll: () => T | false | undefined, milliseconds = this.timeoutMs): Promise<T | undefined> {
    const deadline = performance.now() + milliseconds;
    for (let isLastPoll = false; ; ) {
      this.signal?.throwIfAborted();
      if (this.aborted !== undefined) throw this.aborted;
      const found = poll();
      if (found !== undefined && found !== false) return found;
      if (isLastPoll) return undefined;
      isLastPoll = performance.now() >= deadline;
      // If the runner itself was delayed, an answer may be waiting unread. Let the event loop read it first.
      if (isLastPoll) await setImmediate().then(() => setImmediate());
      else await this.nextEvent(deadline - performance.now());
    }
  }

  async pause(milliseconds = QUIET_MS): Promise<void> {
    await this.waitFor(() => false, milliseconds);
  }

  /** Records a violation without stopping the case. Outside a table, only the first for each requirement is kept. */
  note(violation: Violation, row?: string): void {
    if (this.hasEnded || (row === undefined && this.hasNoted(violation.requirement))) return;
    const expectation = row === undefined ? undefined : this.expectation?.();
    this.observations.push({ violation, exchange: this.transcript.steps(), row, expectation });
  }

  hasNoted(requirement: string): boolean {
    return this.observations.some(({ violation }) => violation.requirement === requirement);
  }

  /** Ends the case from an event handler, by making `waitFor` throw this error. */
  abort(outcome: Error): void {
    this.aborted ??= outcome;
    this.wake();
  }

  /** Clears an abort by a violation, so that the case can continue on a new connection. */
  resume(): void {
    if (this.aborted instanceof Violation) this.aborted = undefined;
    if (this.hasTimedOut) this.replyTimeoutMs = this.shortTimeoutMs;
  }

  /** Returns a short random string that distinguishes this case's messages from all others. */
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
