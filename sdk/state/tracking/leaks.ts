// Notices hidden data that a transaction has made public by accident, as `{ ...seat }` does with a private hand. Only
// containers can be traced in this way. A copied string or number cannot.
import { entriesOf, isContainer } from "../path.ts";
import type { StateNode } from "./node.ts";
import { chainTo, describeChain, type ReferenceTest } from "./references.ts";

/** The values that the running transaction has passed to `reveal`. */
const revealed = new Set<object>();

/**
 * Lets the running transaction show hidden data to every player. A transaction fails if it puts a hidden object or
 * array at a public path too, unless it has called `reveal` on that value or on a value that contains it. Data that is
 * moved out of its hidden place, or is copied deeply, needs no `reveal`.
 *
 * @returns The same value.
 * @example
 * ```ts
 * const seat = { hand: [{ rank: 7 }] };
 * const showdown = { hand: reveal(seat.hand) };
 * ```
 */
export function reveal<T>(value: T): T {
  if (isContainer(value)) revealed.add(value);
  return value;
}

/** Ends the effect of all calls of `reveal`. */
export function forgetReveals(): void {
  if (revealed.size > 0) revealed.clear();
}

/** Lists the revealed containers and all that is inside them. */
export function allRevealed(): ReadonlySet<object> {
  const found = new Set(revealed);
  // The Set grows while it is read, so the loop reaches every depth.
  for (const container of found) for (const [, value] of entriesOf(container)) if (isContainer(value)) found.add(value);
  return found;
}

/** Makes a test for references that every player sees. `entriesIn` reads either a parent's old or its new contents. */
const publicIn =
  (entriesIn: (node: StateNode) => Iterable<readonly [unknown, unknown]>): ReferenceTest =>
  (parent, child) => {
    const { shape } = parent;
    if (shape.filter !== undefined) return false;
    if (!shape.hidesAnything || shape.element !== undefined) return true;
    for (const [key, value] of entriesIn(parent))
      if (value === child.container && shape.of(key).audience === undefined) return true;
    return false;
  };

const wasPublicReference = publicIn((node) => node.entries());
const isPublicReference = publicIn((node) => entriesOf(node.container));

/** Whether every player saw a node before the transaction. The references must be as they were then. */
export const wasPublic = (node: StateNode): boolean =>
  node.isAttached && chainTo(node, wasPublicReference) !== undefined;

/**
 * Checks a node that was not public before the transaction. It leaks if it is public now and is still at a hidden path,
 * or if `isCopiedField` says that it has been copied along with the name of its hidden field. Returns the message of
 * the error, or undefined if it does not leak.
 */
export function leakOf(node: StateNode, isCopiedField: boolean): string | undefined {
  const publicChain = chainTo(node, isPublicReference);
  if (publicChain === undefined) return undefined;
  const hiddenPath = hiddenPathOf(node) ?? (isCopiedField ? `the hidden field ${node.hiddenKey}` : undefined);
  if (hiddenPath === undefined) return undefined;
  return `${describeChain(publicChain)} would show every player ${hiddenPath}. Leave it out, or pass it through reveal() to show it on purpose`;
}

function hiddenPathOf(node: StateNode): string | undefined {
  for (const parent of node.parents()) {
    const chain = chainTo(parent);
    if (chain === undefined) continue;
    const hiddenKey = [...parent.shape.fields].find(
      ([key, { audience }]) => audience !== undefined && Reflect.get(parent.container, key) === node.container,
    )?.[0];
    if (hiddenKey !== undefined) return `the hidden ${describeChain(chain, [hiddenKey])}`;
    if (parent.shape.filter !== undefined || chainTo(parent, isPublicReference) === undefined)
      return `the hidden ${describeChain([...chain, node])}`;
  }
  return undefined;
}
