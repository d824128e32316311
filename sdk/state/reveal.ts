// Lets a game show hidden data on purpose. The check that it switches off is in tracking/leaks.ts.
import { entriesOf, isContainer } from "./path.ts";

/** The values that the running transaction has passed to `reveal`. */
const revealed = new Set<object>();

/**
 * Lets the running transaction show hidden data. A transaction fails if it puts a hidden object or array at a public
 * path too, unless it has called `reveal` on that value or on a value that contains it. Data that is moved out of its
 * hidden place, or is copied deeply, needs no `reveal`. Players also see later changes to what has been revealed, so
 * reveal a copy of a hand that will be used again. The result of a call, and a message that has a schema, need `reveal`
 * in the same way.
 *
 * @returns The same value.
 * @example
 * ```ts
 * const seat = { hand: [{ rank: 7 }] };
 * const showdown = { hand: reveal([...seat.hand]) };
 * ```
 */
export function reveal<T>(value: T): T {
  if (!isContainer(value)) return value;
  revealed.add(value);
  for (const listener of revealListeners) listener(value);
  return value;
}

/** @internal Each of these functions is called with every container that is revealed. */
export const revealListeners = new Set<(container: object) => void>();

/** @internal Whether the running transaction has passed this very value to `reveal`. */
export function isRevealed(value: unknown): boolean {
  return revealed.has(value as object);
}

/** @internal Ends the effect of all calls of `reveal`. */
export function forgetReveals(): void {
  if (revealed.size > 0) revealed.clear();
}

/** @internal Lists the revealed containers and all that is inside them. */
export function allRevealed(): ReadonlySet<object> {
  const found = new Set(revealed);
  // The Set grows while it is read, so the loop reaches every depth.
  for (const container of found) for (const [, value] of entriesOf(container)) if (isContainer(value)) found.add(value);
  return found;
}
