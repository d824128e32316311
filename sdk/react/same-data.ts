import { entriesOf, isContainer } from "../state/path.ts";

const DATA_PROTOTYPES = new Set<unknown>([Object.prototype, Array.prototype, Map.prototype, Set.prototype, null]);

/** Whether a value is a plain object, an array, a Map or a Set. */
export function isData(value: unknown): value is object {
  return isContainer(value) && DATA_PROTOTYPES.has(Object.getPrototypeOf(value));
}

/**
 * Tells whether two values hold the same data in the same order. It looks inside plain objects, arrays, Maps and Sets,
 * and compares everything else by identity. Parts that the two values share are not visited.
 */
export function isSameData(first: unknown, second: unknown): boolean {
  const pairs: [object, object][] = [];
  // The pairs that have been queued are remembered, so that circular data comes to an end.
  const partners = new Map<object, Set<object>>();
  const canBeSame = (one: unknown, other: unknown): boolean => {
    if (Object.is(one, other)) return true;
    if (!isData(one) || !isData(other) || Object.getPrototypeOf(one) !== Object.getPrototypeOf(other)) return false;
    const known = partners.get(one) ?? new Set();
    if (!known.has(other)) pairs.push([one, other]);
    partners.set(one, known.add(other));
    return true;
  };
  if (!canBeSame(first, second)) return false;
  for (const [one, other] of pairs) {
    const others = entriesOf(other)[Symbol.iterator]();
    for (const [key, value] of entriesOf(one)) {
      const { done, value: entry } = others.next();
      if (done || !canBeSame(key, entry[0]) || !canBeSame(value, entry[1])) return false;
    }
    if (!others.next().done) return false;
  }
  return true;
}
