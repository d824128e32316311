// Selects the changes for a listener that was added with a pattern, as in `client.onChange("players.*.hp", ...)`.
import { invalidArgument } from "../../../protocol/errors.ts";
import { entriesOf, isContainer, type Path, parsePath } from "../path.ts";
import type { StateChange } from "./changes.ts";

const MISSING = Symbol("missing");

/**
 * Returns what a container held before the patch. Its current entries can differ from those, because one patch can both
 * change a container and replace it.
 */
export type EntriesBefore = (container: object) => Map<unknown, unknown>;

const entriesNow: EntriesBefore = (container) => new Map(entriesOf(container));

/** Matches changes by their paths. `*` matches any one key, and a final `**` matches everything below. */
export class Pattern {
  private readonly keys: string[];
  /** Whether the pattern ends in `**`. */
  private readonly matchesDescendants: boolean;

  constructor(text: string) {
    if (typeof text !== "string") throw invalidArgument('a pattern must be a string, such as "players.*.hp"');
    this.keys = parsePath(text);
    this.matchesDescendants = this.keys.at(-1) === "**";
    if (this.matchesDescendants) this.keys.pop();
  }

  /**
   * Calls the listener if a change matches. A change nearer to the root, such as a snapshot or a splice, is translated
   * into the changes that it causes at the matching paths.
   */
  select(change: StateChange, listener: (selected: StateChange) => void, entriesBefore = entriesNow): void {
    const { path } = change;
    const { length } = this.keys;
    for (let depth = Math.min(length, path.length) - 1; depth >= 0; depth--)
      if (!this.matchesKey(path[depth], depth)) return;
    if (path.length < length) for (const selected of this.expand(change, entriesBefore)) listener(selected);
    else if (this.matchesDescendants || path.length === length) listener(change);
  }

  /** Translates a change above the pattern's depth into changes at that depth. */
  private expand(change: StateChange, entriesBefore: EntriesBefore): StateChange[] {
    const { path } = change;
    if (change.kind !== "splice") {
      return this.descend(
        path,
        change.kind === "add" ? MISSING : change.previous,
        change.kind === "delete" ? MISSING : change.value,
        entriesBefore,
      );
    }
    const { index, removed, added } = change;
    const item = (at: number, before: unknown, after: unknown): StateChange[] =>
      this.matchesKey(at, path.length) ? this.descend([...path, at], before, after, entriesBefore) : [];
    return [
      ...removed.flatMap((old, at) => item(index + at, old, MISSING)),
      ...added.flatMap((value, at) => item(index + at, MISSING, value)),
    ];
  }

  private matchesKey(key: unknown, depth: number): boolean {
    const wanted = this.keys[depth];
    return wanted === "*" || wanted === key || (typeof key !== "string" && !isContainer(key) && wanted === String(key));
  }

  /** Compares an old and a new value along the rest of the pattern, and returns the differences at its end. */
  private descend(path: Path, previous: unknown, value: unknown, entriesBefore: EntriesBefore): StateChange[] {
    if (Object.is(previous, value)) return [];
    if (path.length === this.keys.length) {
      if (value === MISSING) return [{ kind: "delete", path, previous }];
      return [previous === MISSING ? { kind: "add", path, value } : { kind: "change", path, value, previous }];
    }
    const before = isContainer(previous) ? entriesBefore(previous) : undefined;
    const after = isContainer(value) ? entriesNow(value) : undefined;
    const get = (entries: Map<unknown, unknown> | undefined, key: unknown): unknown =>
      entries?.has(key) ? entries.get(key) : MISSING;
    return [...new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])])]
      .filter((key) => this.matchesKey(key, path.length))
      .flatMap((key) => this.descend([...path, key], get(before, key), get(after, key), entriesBefore));
  }
}
