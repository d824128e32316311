// Helpers for paths into a state, and for treating its four kinds of container alike.

/**
 * The keys that lead from the root of a state to a value: keys of objects and Maps, indexes of arrays, and members of
 * Sets.
 */
export type Path = readonly unknown[];

/** The kind of a container, by its letter in spec/state.md: object, array, Map or Set. */
export type Kind = "o" | "a" | "m" | "s";

/** Writes a path much like code, such as `state.players[7].hand[2]`. A Map's key is written like an object's. */
export function formatPath(path: Path, rootName = "state"): string {
  const steps = path.map((key) => {
    if (typeof key === "string") return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
    return typeof key === "object" && key !== null ? "[a member]" : `[${String(key)}]`;
  });
  return `${rootName}${steps.join("")}`;
}

/** Splits a text such as `players.7.hand[2]` into its keys, which are all strings. A leading `state.` is optional. */
export function parsePath(text: string): string[] {
  const keys = Array.from(text.matchAll(/\["((?:[^"\\]|\\.)*)"\]|[^.[\]]+/g), ([whole, quoted]) =>
    quoted === undefined ? whole : (JSON.parse(`"${quoted}"`) as string),
  );
  return keys[0] === "state" ? keys.slice(1) : keys;
}

export function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** Lists the keys and values of any container. Each member of a Set is its own key. */
export function entriesOf(container: object): Iterable<readonly [key: unknown, value: unknown]> {
  const isCollection = Array.isArray(container) || container instanceof Map || container instanceof Set;
  return isCollection ? container.entries() : Object.entries(container);
}

/** Replaces the contents of `target` with the entries of `source`, and returns `target`. */
export function refill<T extends object>(target: T, source: object): T {
  if (target instanceof Map || target instanceof Set) target.clear();
  else if (Array.isArray(target)) target.length = 0;
  else for (const key of Object.keys(target)) delete target[key as keyof T];
  for (const [key, value] of entriesOf(source)) {
    if (target instanceof Map) target.set(key, value);
    else if (target instanceof Set) target.add(value);
    else target[key as keyof T] = value as never;
  }
  return target;
}

/** Makes an empty container of the same kind. */
export function emptyLike(container: object): object {
  if (Array.isArray(container)) return [];
  if (container instanceof Map) return new Map();
  if (container instanceof Set) return new Set();
  return {};
}

/**
 * Follows the string keys from {@link parsePath} as far as they exist. Returns the real keys (a Map's can be numbers),
 * the last value reached, and whether every key was found.
 */
export function pathOf(root: unknown, keys: readonly string[]): { path: Path; value: unknown; isWhole: boolean } {
  const path: unknown[] = [];
  let value = root;
  for (const wanted of keys) {
    const entries = isContainer(value) ? [...entriesOf(value)] : [];
    const entry = entries.find(([key]) => !isContainer(key) && String(key) === wanted);
    if (entry === undefined) break;
    path.push(entry[0]);
    value = entry[1];
  }
  return { path, value, isWhole: path.length === keys.length };
}
