import { invalidArgument } from "../../../protocol/errors.ts";
import { entriesOf, isContainer, type Path, parsePath } from "../path.ts";
import type { StateChange } from "./changes.ts";

const MISSING = Symbol("missing");

/** What a container held before the patch. One that has been replaced can have changed in that patch too. */
export type EntriesBefore = (container: object) => Map<unknown, unknown>;

const entriesNow: EntriesBefore = (container) => new Map(entriesOf(container));

/** Picks changes by their paths. `*` is any one key, and a last `**` is anything from there on. */
export class Pattern {
  private readonly keys: string[];
  private readonly isOpen: boolean;

  constructor(text: string) {
    if (typeof text !== "string") throw invalidArgument('a pattern is a string, such as "players.*.hp"');
    this.keys = parsePath(text);
    this.isOpen = this.keys.at(-1) === "**";
    if (this.isOpen) this.keys.pop();
  }

  /** A change further up, such as a snapshot or a splice, is told as what it means for the paths that match. */
  select(change: StateChange, listener: (selected: StateChange) => void, entriesBefore = entriesNow): void {
    const { path } = change;
    const { length } = this.keys;
    for (let depth = Math.min(length, path.length) - 1; depth >= 0; depth--) if (!this.fits(path[depth], depth)) return;
    if (path.length < length) for (const selected of this.below(change, entriesBefore)) listener(selected);
    else if (this.isOpen || path.length === length) listener(change);
  }

  private below(change: StateChange, earlier: EntriesBefore): StateChange[] {
    const { path } = change;
    if (change.kind !== "splice") {
      return this.descend(
        path,
        change.kind === "add" ? MISSING : change.previous,
        change.kind === "delete" ? MISSING : change.value,
        earlier,
      );
    }
    const { index, removed, added } = change;
    const item = (at: number, before: unknown, after: unknown): StateChange[] =>
      this.fits(at, path.length) ? this.descend([...path, at], before, after, earlier) : [];
    return [
      ...removed.flatMap((old, at) => item(index + at, old, MISSING)),
      ...added.flatMap((value, at) => item(index + at, MISSING, value)),
    ];
  }

  private fits(key: unknown, depth: number): boolean {
    const wanted = this.keys[depth];
    return wanted === "*" || wanted === key || (typeof key !== "string" && !isContainer(key) && wanted === String(key));
  }

  private descend(path: Path, previous: unknown, value: unknown, earlier: EntriesBefore): StateChange[] {
    if (Object.is(previous, value)) return [];
    if (path.length === this.keys.length) {
      if (value === MISSING) return [{ kind: "delete", path, previous }];
      return [previous === MISSING ? { kind: "add", path, value } : { kind: "change", path, value, previous }];
    }
    const before = isContainer(previous) ? earlier(previous) : undefined;
    const after = isContainer(value) ? entriesNow(value) : undefined;
    const get = (entries: Map<unknown, unknown> | undefined, key: unknown): unknown =>
      entries?.has(key) ? entries.get(key) : MISSING;
    return [...new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])])]
      .filter((key) => this.fits(key, path.length))
      .flatMap((key) => this.descend([...path, key], get(before, key), get(after, key), earlier));
  }
}
