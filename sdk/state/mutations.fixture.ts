// Random changes that can be made to a tracked state and to a plain one alike, and a way to compare the two.

import { seededRandom } from "../core/random.ts";

const isContainer = (value) => typeof value === "object" && value !== null;
const isPlainObject = (value) => isContainer(value) && Object.getPrototypeOf(value) === Object.prototype;
const entriesOf = (container) => (isPlainObject(container) ? Object.entries(container) : [...container.entries()]);

/** Makes a seeded function that returns a random whole number below its argument. */
export function dice(seed) {
  const random = seededRandom(seed);
  return (bound) => Math.floor(random() * bound);
}

export function reachable(roots) {
  const found = new Set(roots.filter(isContainer));
  for (const container of found) for (const [, value] of entriesOf(container)) if (isContainer(value)) found.add(value);
  return [...found];
}

const SCALARS = [0, -0, 1, -7, 0.5, 0.1, 2 ** 40, "", "a", "é🙂\n\n", true, false, null, undefined, 5n, -(2n ** 63n)];
const NAMES = ["a", "b", "c", "constructor", "toString", "3", "1", ""];
const KEYS = [...NAMES.slice(0, 3), "__proto__", 1, 0, 1.5, 1n, true];

/** Makes one random change inside `roots`. The same rolls make the same change in any state of the same form. */
export function mutate(roots, roll, { circles }) {
  const all = reachable(roots);
  const pick = (list) => list[roll(list.length)];
  const target = pick(all);
  const scalar = () => pick(SCALARS);
  const fresh = (depth) => {
    const inner = () => (depth > 0 && roll(3) === 0 ? fresh(depth - 1) : scalar());
    const items = Array.from({ length: roll(5) }, inner);
    const kind = roll(4);
    if (kind === 0) return items;
    if (kind === 1) return new Set(items);
    const pairs = items.map((item) => [pick(kind === 2 ? KEYS : NAMES), item]);
    return kind === 2 ? new Map(pairs) : Object.fromEntries(pairs);
  };
  const remove = (container) => {
    const entries = entriesOf(container);
    if (entries.length === 0) return undefined;
    const [key, value] = pick(entries);
    if (Array.isArray(container)) container.splice(key, 1);
    else if (isPlainObject(container)) delete container[key];
    else container.delete(key);
    return value;
  };
  const allowed = (value) => (circles || !reachable([value]).includes(target) ? value : 0);
  const value = () => {
    const kind = roll(all.length > 25 ? 5 : 9);
    if (kind === 0) return allowed(remove(pick(all)));
    // Without circles, aliases are kept to leaves, or the ways to an object would multiply.
    if (kind === 1) return allowed(pick(circles ? all : all.map((one) => (reachable([one]).length === 1 ? one : 1))));
    return kind < 5 ? scalar() : fresh(1);
  };
  const action = roll(12);
  if (action === 0 || action === 1) remove(target);
  else if (Array.isArray(target)) mutateArray(target, action, roll, value);
  else if (action === 2 && isPlainObject(target)) for (const key of Object.keys(target)) delete target[key];
  else if (action === 2) target.clear();
  else if (target instanceof Map) target.set(pick(KEYS), value());
  else if (target instanceof Set) target.add(value());
  else target[pick(NAMES)] = value();
}

function mutateArray(array, action, roll, value) {
  const values = () => Array.from({ length: 1 + roll(2) }, value);
  const rank = (item) => (isContainer(item) ? "~" : `${typeof item}${item}`);
  if (action === 2) array.length = roll(array.length + 1);
  else if (action === 3) array.sort((one, other) => (rank(one) < rank(other) ? -1 : Number(rank(one) > rank(other))));
  else if (action === 4) array.reverse();
  else if (action === 5) array.unshift(...values());
  else if (action === 6) array[roll(2) === 0 ? "pop" : "shift"]();
  else if (action === 7) array.splice(roll(8) - 3, roll(3), ...values());
  else if (action === 8) array.copyWithin(roll(3), roll(3));
  else if (action === 9) {
    const item = value();
    array[roll(array.length + 1)] = item;
  } else array.push(...values());
}

/**
 * Text that is the same for two states only if they hold the same, in the same order. With `identity`, which objects are
 * one and the same counts too; without it, the state must have no circles.
 */
export function fingerprint(value, { identity }) {
  const numbers = new Map();
  const spell = (one) => {
    if (!isContainer(one)) return Object.is(one, -0) ? "-0" : `${typeof one}:${JSON.stringify(String(one))}`;
    if (identity && numbers.has(one)) return `#${numbers.get(one)}`;
    numbers.set(one, numbers.size);
    const parts = entriesOf(one).map(([key, item]) => `${one instanceof Set ? "" : spell(key)}=${spell(item)}`);
    return `${Object.getPrototypeOf(one).constructor.name}(${parts.join(" ")})`;
  };
  return spell(value);
}
