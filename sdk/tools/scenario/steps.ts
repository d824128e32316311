// A scenario as data (docs/tools/scenarios.md). The modules in syntax/ make it from a file, and those in run/ play it
// against a server.

import type { Scalar } from "../../../protocol/message.ts";

/** `*`, or `$name=*` if it captures what it matches. */
export interface Wildcard {
  readonly kind: "any";
  readonly capture?: string | undefined;
}

/** `$name`, `$ada.id` or `${card.rank}`. */
export interface Variable {
  readonly kind: "variable";
  readonly name: string;
  readonly members: readonly string[];
}

/** A string with its variables and wildcards. */
export interface Text {
  readonly kind: "text";
  readonly parts: readonly (string | Wildcard | Variable)[];
}

/** A value as a scenario writes it. A value that is sent has no wildcard, no range and no `...`. */
export type Pattern =
  | Wildcard
  | Variable
  | Text
  | { readonly kind: "literal"; readonly value: Scalar | boolean | null }
  | { readonly kind: "range"; readonly min: number | bigint; readonly max: number | bigint }
  /** `isOpen` is true if a `...` allows further items or members. */
  | { readonly kind: "array"; readonly items: readonly Pattern[]; readonly isOpen: boolean }
  | { readonly kind: "object"; readonly members: readonly (readonly [Text, Pattern])[]; readonly isOpen: boolean }
  /** A string that holds JSON. */
  | { readonly kind: "json"; readonly content: Pattern };

export interface MessagePattern {
  /** The message's name, in which an expectation can have `*`. */
  readonly name: string;
  /** Whether the name was in quotes, which says that it is no misspelling. */
  readonly isQuoted: boolean;
  /** It is undefined if any signature will do. */
  readonly signature: string | undefined;
  /** A pattern for each item, as far as the line has given them. */
  readonly values: readonly Pattern[];
}

/** What follows `-> refused`. */
export interface RefusalPattern {
  readonly code: Text | undefined;
  readonly text: Text | undefined;
}

export type Comparison = "==" | "!=" | "<" | "<=" | ">" | ">=";

/** What a player does or expects. */
export type PlayerAction =
  | {
      readonly kind: "join";
      readonly options: ReadonlyMap<string, Pattern>;
      readonly refusal?: RefusalPattern | undefined;
    }
  | { readonly kind: "send"; readonly message: MessagePattern }
  | { readonly kind: "set"; readonly control: Text; readonly value: Pattern }
  | {
      readonly kind: "call";
      readonly name: Text;
      readonly input: Pattern | undefined;
      readonly result?: Pattern | undefined;
      readonly refusal?: RefusalPattern | undefined;
    }
  | { readonly kind: "expect"; readonly message: MessagePattern }
  /** `no MESSAGE`, or `nothing` if `message` is undefined. */
  | { readonly kind: "absent"; readonly message: MessagePattern | undefined; readonly forMs: number | undefined }
  | { readonly kind: "scene"; readonly message: MessagePattern; readonly isAbsent: boolean }
  /** `check` is undefined for `is missing`. */
  | {
      readonly kind: "state";
      readonly path: readonly Text[];
      readonly check: { readonly comparison: Comparison; readonly value: Pattern } | undefined;
    }
  | { readonly kind: "closed"; readonly reason: Text | undefined }
  | { readonly kind: "leave"; readonly reason: Pattern | undefined }
  | { readonly kind: "skip" }
  | { readonly kind: "drop" }
  | { readonly kind: "resume" }
  | { readonly kind: "reconnect" };

/** Where a step stands in its file. */
export interface Place {
  /** The line's number, counting from 1. */
  readonly line: number;
  readonly source: string;
}

export type PlayerStep = PlayerAction &
  Place & {
    readonly player: string;
    /** The time from the last `timeout` line. It is undefined if the run's own timeout applies. */
    readonly timeoutMs: number | undefined;
    /** The time from this line's `within`. */
    readonly withinMs: number | undefined;
  };

export type Step = PlayerStep | (Place & { readonly kind: "wait"; readonly forMs: number });

export type StepOf<Kind extends Step["kind"]> = Extract<Step, { readonly kind: Kind }>;

export interface Scenario {
  readonly steps: readonly Step[];
  /** The value of each `$env.NAME` that the file uses. */
  readonly environment: ReadonlyMap<string, string>;
}
