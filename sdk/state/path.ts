/** The way from the root of a state to a value: keys of objects and Maps, indexes of arrays, members of Sets. */
export type Path = readonly unknown[];

/** The letters of spec/state.md. */
export type Kind = "o" | "a" | "m" | "s";

/** As it would be written in code, such as `state.players.get(7).hand[2]`, but with `[7]` for a Map too. */
export function formatPath(path: Path): string {
  const steps = path.map((key) => {
    if (typeof key === "string") return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
    return typeof key === "object" && key !== null ? "[a member]" : `[${String(key)}]`;
  });
  return `state${steps.join("")}`;
}

/** Takes `players.7.hand[2]`, with or without `state.` before it. Keys come back as strings. */
export function parsePath(text: string): string[] {
  const keys = Array.from(text.matchAll(/\["((?:[^"\\]|\\.)*)"\]|[^.[\]]+/g), ([whole, quoted]) =>
    quoted === undefined ? whole : (JSON.parse(`"${quoted}"`) as string),
  );
  return keys[0] === "state" ? keys.slice(1) : keys;
}

export function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** A Set's members are their own keys. */
export function entriesOf(container: object): Iterable<readonly [key: unknown, value: unknown]> {
  const isCollection = Array.isArray(container) || container instanceof Map || container instanceof Set;
  return isCollection ? container.entries() : Object.entries(container);
}

/** Gives a container the entries of another of its kind, in place of its own. */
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

export function emptyLike(container: object): object {
  return Array.isArray(container)
    ? []
    : container instanceof Map
      ? new Map()
      : container instanceof Set
        ? new Set()
        : {};
}

/** Follows a path of strings, as {@link parsePath} gives them, as far as it leads. */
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
