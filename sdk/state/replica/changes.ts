// Records what a patch changes in a replica, and gives each change its path from the root.
import { entriesOf, isContainer, type Path } from "../path.ts";
import { replaceRange } from "../splices.ts";
import type { ReplicaNode } from "./replica-node.ts";

/**
 * One change to a client's state. Applying the changes in order to a copy of the old state gives the new state. A new
 * object arrives whole, as one `value`, and a parent's changes come before those of its children. In a path, a member
 * of a Set is its own key.
 */
export type StateChange<Value = unknown, Keys extends Path = Path> =
  | { readonly kind: "add"; readonly path: Keys; readonly value: Value; readonly previous?: undefined }
  | { readonly kind: "change"; readonly path: Keys; readonly value: Value; readonly previous: Value }
  | { readonly kind: "delete"; readonly path: Keys; readonly value?: undefined; readonly previous: Value }
  | ({
      readonly kind: "splice";
      /** The path of the array. */
      readonly path: Keys;
      readonly index: number;
      readonly removed: readonly ItemOf<Value>[];
      readonly added: readonly ItemOf<Value>[];
    } & ([ItemOf<Value>] extends [never] ? NoSplice : unknown));

type ItemOf<Value> = unknown extends Value ? unknown : Value extends readonly (infer Item)[] ? Item : never;

/** Only an array is spliced. For other values, these members let a listener read a change without ruling that out. */
type NoSplice = { readonly value: never; readonly previous: never };

/**
 * The most paths under which the changes of one object are reported. If objects appear in several places of the state,
 * the number of paths can grow exponentially.
 */
const MAX_PATHS = 64;

/** The last step of a path from the root. The steps before it are linked through `from`. */
interface Step {
  readonly node: ReplicaNode;
  readonly key: unknown;
  readonly from: Step | undefined;
  readonly depth: number;
}

/**
 * Collects the changes of one patch. While the patch is applied, a change knows only its node and its key. Full paths
 * are worked out at the end, because later messages of the patch can still move the node.
 */
export class ChangeLog {
  size = 0;
  readonly changed: ReplicaNode[] = [];
  /** The nodes that this patch has created. They are reported whole, so changes inside them are not recorded. */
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

  /**
   * Returns the changes with their full paths. The search is breadth first, so a parent's changes come before those of
   * its children. No path passes through a node twice.
   */
  changes(root: ReplicaNode): StateChange[] {
    const edges = this.edgesToChanges();
    const visits = new Map<ReplicaNode, number>([[root, MAX_PATHS]]);
    const steps: Step[] = [{ node: root, key: undefined, from: undefined, depth: 0 }];
    const changes: StateChange[] = [];
    for (const step of steps) {
      for (const change of step.node.changes ?? []) changes.push(withFullPath(change, step));
      for (const [key, node] of edges.get(step.node) ?? []) {
        if (node === root || node.isShared) {
          const count = visits.get(node) ?? 0;
          if (count >= MAX_PATHS || (count > 0 && pathIncludes(step, node))) continue;
          visits.set(node, count + 1);
        }
        steps.push({ node, key, from: step, depth: step.depth + 1 });
      }
    }
    return changes;
  }

  /** Returns what a container held before the patch, by undoing its changes on a copy. */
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

  /**
   * Climbs from the changed nodes to the root. For each node on the way, returns the edges (a key and a child) that
   * lead down to a change. Edges that this patch has made are left out, because the change that made such an edge
   * reports the whole child.
   */
  private edgesToChanges(): Map<ReplicaNode, [key: unknown, node: ReplicaNode][]> {
    const edges = new Map<ReplicaNode, [unknown, ReplicaNode][]>();
    const climbing = [...this.changed];
    for (const node of climbing) {
      for (const [parent, keys] of node.parents) {
        if (this.fresh.size > 0 && this.fresh.has(parent)) continue;
        let down = edges.get(parent);
        if (down === undefined) {
          down = [];
          edges.set(parent, down);
          if (parent.changes === undefined) climbing.push(parent);
        }
        for (const key of parent.kind === "a" ? indexesIn(parent, node) : keys)
          if (parent.changes === undefined || !this.keysSetIn(parent).has(key)) down.push([key, node]);
      }
    }
    return edges;
  }

  /** Returns the keys that this patch has set in a node. For an array, these are the final indexes of its new items. */
  private keysSetIn(parent: ReplicaNode): ReadonlySet<unknown> {
    let keys = this.setKeys.get(parent);
    if (keys !== undefined) return keys;
    let found: unknown[] = [];
    for (const change of parent.changes ?? []) {
      if (change.kind !== "splice") {
        found.push(change.path[0]);
        continue;
      }
      const { index, removed, added } = change;
      const shift = (at: number): number[] => {
        if (at < index) return [at];
        return at < index + removed.length ? [] : [at + added.length - removed.length];
      };
      const isOrdered = found.length === 0 || (found.at(-1) as number) < index;
      if (!isOrdered) found = (found as number[]).flatMap(shift).sort((one, other) => one - other);
      for (const at of added.keys()) found.push(index + at);
      if (!isOrdered) (found as number[]).sort((one, other) => one - other);
    }
    keys = new Set(found);
    this.setKeys.set(parent, keys);
    return keys;
  }
}

function pathIncludes(last: Step, node: ReplicaNode): boolean {
  let step: Step | undefined = last;
  while (step !== undefined && step.node !== node) step = step.from;
  return step !== undefined;
}

/** Returns a copy of a change, with the path to its node in front of its own key. */
function withFullPath(change: StateChange, last: Step): StateChange {
  const path = new Array(last.depth + change.path.length);
  for (let step = last; step.from !== undefined; step = step.from) path[step.depth - 1] = step.key;
  if (change.kind === "splice") return { ...change, path };
  path[last.depth] = change.path[0];
  return change.kind === "change"
    ? { kind: "change", path, value: change.value, previous: change.previous }
    : { ...change, path };
}

/** Returns the indexes at which an array holds a node. They are cached until the array's next splice. */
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
