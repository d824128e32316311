import { coreVocabulary } from "../../protocol/vocabulary.ts";
import { deferred } from "../core/deferred.ts";
import { didYouMean } from "./suggest.ts";

/** Further names of a server's messages are not kept for hints. */
const MAX_SEEN_NAMES = 1000;

export interface ReplyFilterOptions {
  /** Patterns for the names to show, in which `*` stands for any text. */
  readonly only?: readonly string[] | undefined;
  /** Patterns for the name of the last message. */
  readonly until?: readonly string[] | undefined;
  /** The number of messages to show. */
  readonly count?: number | undefined;
}

/** Chooses which of a server's messages a command shows, and when it has shown enough: `--only`, `--until`, `--count`. */
export class ReplyFilter {
  private readonly options: ReplyFilterOptions;
  private readonly only: RegExp | undefined;
  private readonly until: RegExp | undefined;
  private readonly finished = deferred<void>();
  private readonly seen = new Set<string>();
  private isDone = false;
  private shown = 0;

  constructor(options: ReplyFilterOptions) {
    this.options = options;
    this.only = options.only && compile(options.only);
    this.until = options.until && compile(options.until);
  }

  /** Resolves when `until` or `count` is reached. Without those, it never does. */
  get done(): Promise<void> {
    return this.finished.promise;
  }

  /** Whether the filter has an `until` or a `count` that is not reached yet. */
  get isWaiting(): boolean {
    return !this.isDone && (this.until !== undefined || this.options.count !== undefined);
  }

  /** Whether the filter has an `only` that no message has matched. */
  get hasChosenNothing(): boolean {
    return this.only !== undefined && this.shown === 0 && !this.isDone;
  }

  /** Says what the filter still waits for. */
  get shortfall(): string {
    const { only, until, count } = this.options;
    const names = until ?? (count === undefined ? only : undefined);
    return names === undefined ? `only ${this.shown} of ${count} messages came` : `no ${names.join(" or ")} came`;
  }

  /** Returns a warning for each pattern that matches no known name, and looks like a slip for one. */
  hints(): string[] {
    const { only = [], until = [] } = this.options;
    const known = [...this.seen, ...coreVocabulary.keys()];
    return [...new Set([...only, ...until])].flatMap((pattern) => {
      const exact = compile([pattern]);
      if (known.some((name) => exact.test(name))) return [];
      const anyCase = new RegExp(exact, "i");
      const hint = didYouMean(known.find((name) => anyCase.test(name)) ?? pattern, known);
      return hint === "" ? [] : [`no message matches ${pattern}${hint}`];
    });
  }

  /** Takes the name of the next message, and returns whether to show it. A hidden one can still end the wait. */
  accepts(name: string, isHidden = false): boolean {
    if (this.seen.size < MAX_SEEN_NAMES) this.seen.add(name);
    if (this.isDone) return false;
    const isShown = !isHidden && (this.only?.test(name) ?? true);
    if (isShown) this.shown++;
    this.isDone = this.shown === this.options.count || (this.until?.test(name) ?? false);
    if (this.isDone) this.finished.resolve();
    return isShown;
  }
}

/** Whether a text is a message's name, or one with `*` in it. */
export function isNamePattern(text: string): boolean {
  return /^[A-Za-z*][\w.*-]*$/.test(text);
}

function compile(patterns: readonly string[]): RegExp {
  return new RegExp(`^(?:${patterns.join("|").replaceAll(".", "\\.").replace(/\*+/g, ".*")})$`);
}
