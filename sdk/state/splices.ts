// Applies splices to arrays, and finds the splices between two versions of an array.

/** The most items to pass as arguments in one call. Many more would overflow the stack. */
const MAX_SPREAD = 10_000;
/** How many items a comparison looks ahead to find where two arrays agree again. */
const LOOKAHEAD = 64;
/** How many times one comparison may look further than that, to find the end of a long run of added or removed items. */
const FAR_SEARCHES = 8;

/** Replaces `count` items at `index` with the items in `added`. */
export interface Splice {
  /** The index in the array after all earlier splices of the same list have been applied. */
  readonly index: number;
  count: number;
  readonly added: unknown[];
}

/** Works like `Array.prototype.splice`, but for any number of added items. Returns the removed items. */
export function replaceRange<T>(items: T[], index: number, count: number, added: readonly T[]): T[] {
  if (added.length <= MAX_SPREAD) return items.splice(index, count, ...added);
  const rest = items.splice(index);
  for (const item of added) items.push(item);
  for (let at = count; at < rest.length; at++) items.push(rest[at] as T);
  return rest.slice(0, count);
}

/**
 * Finds splices that turn `before` into `after`, and adds `offset` to their indexes. It takes linear time. The result
 * is short for the usual changes, but is not always the shortest possible.
 */
export function findSplices(before: readonly unknown[], after: readonly unknown[], offset: number): Splice[] {
  const splices: Splice[] = [];
  let oldEnd = before.length;
  let newEnd = after.length;
  while (oldEnd > 0 && newEnd > 0 && Object.is(before[oldEnd - 1], after[newEnd - 1])) {
    oldEnd--;
    newEnd--;
  }
  // Two items in a row must match, because a single number or flag can match by chance.
  const agrees = (oldAt: number, newAt: number): boolean =>
    oldAt < oldEnd &&
    newAt < newEnd &&
    Object.is(before[oldAt], after[newAt]) &&
    (oldAt + 1 === oldEnd || newAt + 1 === newEnd || Object.is(before[oldAt + 1], after[newAt + 1]));
  let farSearches = FAR_SEARCHES;
  let current: Splice | undefined;
  for (let oldAt = 0, newAt = 0; oldAt < oldEnd || newAt < newEnd; ) {
    if (oldAt < oldEnd && newAt < newEnd && Object.is(before[oldAt], after[newAt])) {
      current = undefined;
      oldAt++;
      newAt++;
      continue;
    }
    let removed = oldEnd - oldAt;
    let added = newEnd - newAt;
    if (removed > 0 && added > 0) {
      // Assume that one item was replaced, unless a run of removed or inserted items makes the arrays agree sooner.
      removed = 1;
      added = 1;
      const reach = farSearches > 0 ? Math.max(oldEnd - oldAt, newEnd - newAt) : LOOKAHEAD;
      for (let distance = 1; distance <= reach && !agrees(oldAt + distance, newAt + distance); distance++) {
        if (distance === LOOKAHEAD) farSearches--;
        if (agrees(oldAt + distance, newAt)) {
          removed = distance;
          added = 0;
          break;
        }
        if (agrees(oldAt, newAt + distance)) {
          removed = 0;
          added = distance;
          break;
        }
      }
    }
    if (current === undefined) {
      current = { index: offset + newAt, count: 0, added: [] };
      splices.push(current);
    }
    current.count += removed;
    for (let at = newAt; at < newAt + added; at++) current.added.push(after[at]);
    oldAt += removed;
    newAt += added;
  }
  return splices;
}
