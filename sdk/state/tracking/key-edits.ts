// Finds and reports the differences of the containers that have ordered keys: objects, Maps and Sets.
import type { Differences, StateNode } from "./node.ts";

/**
 * The keys that may differ. A key maps to true if it has been deleted or added at the end, and to false if only its
 * value may have changed. The added keys are in the container's order.
 */
export type KeyEdits = Map<unknown, boolean>;

/** A container's present contents. */
interface Contents {
  has(key: unknown): boolean;
  get(key: unknown): unknown;
}

/**
 * Compares two versions of a container. Every key from the first one that is out of its old order counts as added at
 * the end. `isSorted` marks the keys whose place does not depend on when they were added.
 */
export function findKeyEdits(
  before: ReadonlyMap<unknown, unknown>,
  after: ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>,
  isSorted?: (key: unknown) => boolean,
): KeyEdits {
  const edits: KeyEdits = new Map();
  for (const key of before.keys()) if (!after.has(key)) edits.set(key, true);
  const oldKeys = before.keys();
  let isInOrder = true;
  for (const [key, value] of after.entries()) {
    let isMoved = !before.has(key);
    if (!isSorted?.(key)) {
      isInOrder &&= !isMoved && skipPast(oldKeys, key);
      isMoved = !isInOrder;
    }
    if (isMoved || !Object.is(before.get(key), value)) edits.set(key, isMoved);
  }
  return edits;
}

/** Reports what the edits do to a node's committed entries. */
export function reportKeyEdits(node: StateNode, edits: KeyEdits, now: Contents, differences: Differences): void {
  for (const key of edits.keys()) {
    const had = node.has(key);
    const has = now.has(key);
    if (had && has && Object.is(node.get(key), now.get(key))) continue;
    if (had) differences.remove(node, key, node.get(key));
    if (has && !had) differences.addKey(node, key);
    if (has) differences.add(node, key, now.get(key));
  }
}

/** Advances an iterator past a key, and returns false if the key is not ahead. */
function skipPast(keys: Iterator<unknown>, key: unknown): boolean {
  for (let next = keys.next(); !next.done; next = keys.next()) if (next.value === key) return true;
  return false;
}
