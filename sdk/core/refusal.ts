// The error with which a game says no to a player.

import { invalidArgument } from "../../protocol/errors.ts";
import { describeValue } from "../../protocol/validate.ts";

/**
 * The codes of the refusals that the standard defines. A game's own refusals can have any other code.
 *
 * | code | what happened |
 * | --- | --- |
 * | `unknown-call` | The game has no call of that name. |
 * | `invalid-input` | The input is not JSON, is past a limit, or does not fit the call's schema. |
 * | `busy` | Too many of the player's calls have no answer yet. This one has not run. |
 * | `internal` | The game has failed. The server's log has the cause. |
 * | `interrupted` | The server stopped while the call was running. It may have had some or all of its effects. |
 */
export type RefusalCode = "unknown-call" | "invalid-input" | "busy" | "internal" | "interrupted" | (string & {});

const MAX_CODE_LENGTH = 64;

/**
 * A game's "no" to a player. Throwing it in a call undoes the transaction, logs no error, and makes `client.call` reject
 * with an equal `Refusal`. In the handler of a one-way message it does the same, except that the player gets
 * `error not-allowed`. The player sees both the code and the message.
 *
 * @example
 * ```ts
 * const card = 99;
 * try {
 *   if (card > 51) throw new Refusal("no-such-card", "A deck has 52 cards");
 * } catch (error) {
 *   if (error instanceof Refusal) console.log(error.code, error.message);
 * }
 * ```
 */
export class Refusal extends Error {
  /** Identifies the class where `instanceof` cannot, as when a program has two copies of this package. */
  override readonly name = "Refusal";
  /** Says what was refused, for programs. */
  readonly code: RefusalCode;

  /**
   * @param code A word for programs, of 1 to 64 characters.
   * @param message A text for people. It is the code by default.
   * @throws A `TypeError` with the code `invalid-argument` for any other code.
   */
  constructor(code: RefusalCode, message: string = code) {
    if (!isRefusalCode(code)) {
      throw invalidArgument(
        `a refusal's code is a string of 1 to ${MAX_CODE_LENGTH} characters, not ${describeValue(code)}`,
      );
    }
    super(message);
    this.code = code;
  }
}

export function isRefusalCode(code: unknown): code is string {
  return typeof code === "string" && code !== "" && code.length <= MAX_CODE_LENGTH;
}

/** Like `instanceof Refusal`, but it also knows a refusal of another copy of this package, such as a game's own. */
export function isRefusal(error: unknown): error is Refusal {
  return error instanceof Error && error.name === "Refusal" && isRefusalCode((error as Refusal).code);
}
