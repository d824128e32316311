import { entriesOf, isContainer, type Path } from "./path.ts";
import type { ReplicaNode } from "./replica-node.ts";

/**
 * One change to a client's state. Applied in order to a copy, they give the same state: a new object comes whole, in one
 * `value`, and a parent's changes come before its children's. A Set's member is its own key.
 */
export type StateChange =
  | { readonly kind: "add"; readonly path: Path; readonly value: unknown; readonly previous?: undefined }
  | { readonly kind: "change"; readonly path: Path; readonly value: unknown; readonly previous: unknown }
  | { readonly kind: "delete"; readonly path: Path; readonly value?: undefined; readonly previous: unknown }
  | {
      readonly kind: "splice";
      /** Of the array. */
      readonly path: Path;
      readonly index: number;
      readonly removed: readonly unknown[];
      readonly added: readonly unknown[];
    };

type Recorded =
  | { kind: "add" | "change" | "delete"; key: unknown; value?: unknown; previous?: unknown }
  | { kind: "splice"; index: number; removed: readonly unknown[]; added: readonly unknown[] };

/** An object can be reached in more ways than anyone could be told of. */
const MOST_PATHS = 64;
const MOST_DEPTH = 500;

/** The changes of one patch, which get their paths once all of it has been applied. */
export class ChangeLog {
  private readonly records = new Map<ReplicaNode, Recorded[]>();
  private readonly fresh = new Set<ReplicaNode>();
  private readonly paths = new Map<ReplicaNode, Path[]>();
  private readonly setKeys = new Map<ReplicaNode, Set<unknown>>();
  private readonly entered = new Set<ReplicaNode>();

  created(node: ReplicaNode): void {
    this.fresh.add(node);
  }

  record(node: ReplicaNode, change: Recorded): void {
    if (this.fresh.has(node)) return;
    const own = this.records.get(node);
    if (own === undefined) this.records.set(node, [change]);
    else own.push(change);
  }

  changes(): StateChange[] {
    const places = [...this.records].flatMap(([node, own]) => this.pathsOf(node).map((path) => [path, own] as const));
    return places
      .sort(([one], [other]) => one.length - other.length)
      .flatMap(([path, own]) =>
        own.map((change): StateChange => {
          if (change.kind === "splice") return { ...change, path };
          const { key, ...rest } = change;
          return { ...rest, path: [...path, key] } as StateChange;
        }),
      );
  }

  /** Only the ways that were there before the patch too. On a new one, the node has been reported as it is now. */
  private pathsOf(node: ReplicaNode): Path[] {
    if (node.id === 0) return [[]];
    const known = this.paths.get(node);
    if (known !== undefined || this.entered.has(node) || this.entered.size > MOST_DEPTH) return known ?? [];
    this.entered.add(node);
    const paths: Path[] = [];
    for (const [holder, keys] of node.holders) {
      if (paths.length >= MOST_PATHS || this.fresh.has(holder)) continue;
      const places = holder.kind === "a" ? indexesIn(holder, node) : keys;
      const old = places.filter((key) => !this.keysSetIn(holder).has(key));
      for (const path of old.length === 0 ? [] : this.pathsOf(holder))
        for (const key of old) paths.push([...path, key]);
    }
    this.entered.delete(node);
    paths.length = Math.min(paths.length, MOST_PATHS);
    this.paths.set(node, paths);
    return paths;
  }

  /** For an array, the indexes that its new items have at the end. */
  private keysSetIn(holder: ReplicaNode): ReadonlySet<unknown> {
    let keys = this.setKeys.get(holder);
    if (keys !== undefined) return keys;
    let found: unknown[] = [];
    for (const change of this.records.get(holder) ?? []) {
      if (change.kind !== "splice") {
        found.push(change.key);
        continue;
      }
      const { index, removed, added } = change;
      const shift = (at: number): number[] =>
        at < index ? [at] : at < index + removed.length ? [] : [at + added.length - removed.length];
      const isOrdered = found.length === 0 || (found.at(-1) as number) < index;
      if (!isOrdered) found = (found as number[]).flatMap(shift).sort((one, other) => one - other);
      for (const at of added.keys()) found.push(index + at);
      if (!isOrdered) (found as number[]).sort((one, other) => one - other);
    }
    keys = new Set(found);
    this.setKeys.set(holder, keys);
    return keys;
  }
}

function indexesIn(array: ReplicaNode, { value }: ReplicaNode): number[] {
  if (array.indexes === undefined) {
    array.indexes = new Map();
    for (const [index, item] of entriesOf(array.value)) {
      if (!isContainer(item)) continue;
      const known = array.indexes.get(item);
      if (known === undefined) array.indexes.set(item, [index as number]);
      else known.push(index as number);
    }
  }
  return array.indexes.get(value) ?? [];
}
