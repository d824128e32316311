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

/** An object can be reached in more ways than anyone could be told of. */
const MOST_PATHS = 64;
const MOST_DEPTH = 500;

/** The changes of one patch. Their paths start at their own nodes, until all of it has been applied. */
export class ChangeLog {
  private readonly changed: ReplicaNode[] = [];
  private readonly fresh = new Set<ReplicaNode>();
  /** Only of the nodes that hold others. */
  private readonly paths = new Map<ReplicaNode, Path[]>();
  private readonly setKeys = new Map<ReplicaNode, Set<unknown>>();
  private readonly entered = new Set<ReplicaNode>();

  created(node: ReplicaNode): void {
    this.fresh.add(node);
  }

  record(node: ReplicaNode, change: StateChange): void {
    if (this.fresh.size > 0 && this.fresh.has(node)) return;
    if (node.changes !== undefined) node.changes.push(change);
    else {
      node.changes = [change];
      this.changed.push(node);
    }
  }

  changes(): StateChange[] {
    const byDepth: StateChange[][] = [];
    for (const node of this.changed) {
      for (const path of this.pathsTo(node)) {
        byDepth[path.length] ??= [];
        for (const change of node.changes as StateChange[]) byDepth[path.length]?.push(placed(change, path));
      }
    }
    for (const node of this.changed) node.changes = undefined;
    return ([] as StateChange[]).concat(...byDepth.filter(Boolean));
  }

  /** Only the ways that were there before the patch too. On a new one, the node has been reported as it is now. */
  private pathsTo(node: ReplicaNode): Path[] {
    if (node.id === 0) return [[]];
    const paths: Path[] = [];
    for (const [holder, keys] of node.holders) {
      if (holder === node || (this.fresh.size > 0 && this.fresh.has(holder))) continue;
      for (const key of holder.kind === "a" ? indexesIn(holder, node) : keys) {
        if (paths.length >= MOST_PATHS) return paths;
        if (holder.changes !== undefined && this.keysSetIn(holder).has(key)) continue;
        for (const path of this.pathsToHolder(holder, node)) paths.push(longer(path, key));
      }
    }
    return paths.length > MOST_PATHS ? paths.slice(0, MOST_PATHS) : paths;
  }

  /** No path passes a node twice. */
  private pathsToHolder(holder: ReplicaNode, held: ReplicaNode): Path[] {
    const { entered } = this;
    let paths = this.paths.get(holder);
    if (paths !== undefined || entered.has(holder) || entered.size > MOST_DEPTH) return paths ?? [];
    entered.add(held);
    paths = this.pathsTo(holder);
    entered.delete(held);
    this.paths.set(holder, paths);
    return paths;
  }

  /** For an array, the indexes that its new items have at the end. */
  private keysSetIn(holder: ReplicaNode): ReadonlySet<unknown> {
    let keys = this.setKeys.get(holder);
    if (keys !== undefined) return keys;
    let found: unknown[] = [];
    for (const change of holder.changes ?? []) {
      if (change.kind !== "splice") {
        found.push(change.path[0]);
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

function longer(path: Path, key: unknown): Path {
  const steps = new Array(path.length + 1);
  for (let at = 0; at < path.length; at++) steps[at] = path[at];
  steps[path.length] = key;
  return steps;
}

function placed(change: StateChange, start: Path): StateChange {
  if (change.kind === "splice") return { ...change, path: start };
  const path = longer(start, change.path[0]);
  return change.kind === "change"
    ? { kind: "change", path, value: change.value, previous: change.previous }
    : { ...change, path };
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
