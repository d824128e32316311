import { entriesOf, isContainer, type Path } from "../path.ts";
import { replaceRange } from "../splices.ts";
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
const MAX_PATHS = 64;

/** The last step of a path from the root. */
interface Step {
  readonly node: ReplicaNode;
  readonly key: unknown;
  readonly from: Step | undefined;
  readonly depth: number;
}

/** The changes of one patch. Their paths start at their own nodes, until all of it has been applied. */
export class ChangeLog {
  size = 0;
  private readonly changed: ReplicaNode[] = [];
  private readonly fresh = new Set<ReplicaNode>();
  private readonly setKeys = new Map<ReplicaNode, Set<unknown>>();
  private byContainer: Map<object, ReplicaNode> | undefined;

  created(node: ReplicaNode): void {
    this.fresh.add(node);
  }

  record(node: ReplicaNode, change: StateChange): void {
    if (this.fresh.size > 0 && this.fresh.has(node)) return;
    this.size++;
    if (node.changes !== undefined) node.changes.push(change);
    else {
      node.changes = [change];
      this.changed.push(node);
    }
  }

  /** Breadth first, so that a parent's come before its children's. No path passes a node twice. */
  changes(root: ReplicaNode): StateChange[] {
    const ways = this.waysDown();
    const visits = new Map<ReplicaNode, number>([[root, MAX_PATHS]]);
    const steps: Step[] = [{ node: root, key: undefined, from: undefined, depth: 0 }];
    const changes: StateChange[] = [];
    for (const step of steps) {
      for (const change of step.node.changes ?? []) changes.push(placed(change, step));
      for (const [key, node] of ways.get(step.node) ?? []) {
        if (node === root || node.isShared) {
          const count = visits.get(node) ?? 0;
          if (count >= MAX_PATHS || (count > 0 && passes(step, node))) continue;
          visits.set(node, count + 1);
        }
        steps.push({ node, key, from: step, depth: step.depth + 1 });
      }
    }
    return changes;
  }

  /** What a container held before the patch. */
  readonly entriesBefore = (container: object): Map<unknown, unknown> => {
    this.byContainer ??= new Map(this.changed.map((node) => [node.value, node]));
    const changes = this.byContainer.get(container)?.changes?.toReversed() ?? [];
    const items = Array.isArray(container) ? [...container] : undefined;
    const entries = new Map(items === undefined ? entriesOf(container) : []);
    for (const change of changes) {
      if (change.kind === "splice") replaceRange(items ?? [], change.index, change.added.length, change.removed);
      else if (change.kind === "add") entries.delete(change.path[0]);
      else entries.set(change.path[0], change.previous);
    }
    return items === undefined ? entries : new Map(items.entries());
  };

  close(): void {
    for (const node of this.changed) node.changes = undefined;
  }

  /** Towards the changed nodes, and only those that were there before the patch. On a new one, a node is told whole. */
  private waysDown(): Map<ReplicaNode, [key: unknown, node: ReplicaNode][]> {
    const ways = new Map<ReplicaNode, [unknown, ReplicaNode][]>();
    const climbing = [...this.changed];
    for (const node of climbing) {
      for (const [holder, keys] of node.holders) {
        if (this.fresh.size > 0 && this.fresh.has(holder)) continue;
        let down = ways.get(holder);
        if (down === undefined) {
          down = [];
          ways.set(holder, down);
          if (holder.changes === undefined) climbing.push(holder);
        }
        for (const key of holder.kind === "a" ? indexesIn(holder, node) : keys)
          if (holder.changes === undefined || !this.keysSetIn(holder).has(key)) down.push([key, node]);
      }
    }
    return ways;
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

function passes(last: Step, node: ReplicaNode): boolean {
  let step: Step | undefined = last;
  while (step !== undefined && step.node !== node) step = step.from;
  return step !== undefined;
}

function placed(change: StateChange, last: Step): StateChange {
  const path = new Array(last.depth + change.path.length);
  for (let step = last; step.from !== undefined; step = step.from) path[step.depth - 1] = step.key;
  if (change.kind === "splice") return { ...change, path };
  path[last.depth] = change.path[0];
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
