// The base class of the tracker's nodes, and the interfaces through which a node reports its changes.
import { type Entries, writeContents } from "../contents.ts";
import type { Kind } from "../path.ts";
import type { FieldShape } from "../shape.ts";
import type { ScanTable } from "./scan-table.ts";
import type { Tracker } from "./tracker.ts";

/** A listener on one node. Its methods are called after each change has been committed. */
export interface Watcher {
  /**
   * The node's id in the room's shared encoder, set only on that encoder's watchers. Such a watcher is not called for
   * most changes to numbers, because the encoder reads them from `RecordBlock` and `DirtyNumbers`.
   */
  readonly sharedId?: number | undefined;
  /**
   * An existing key has a new value. `isStructural` is true if the old or the new value is a container. A record passes
   * undefined for the key.
   */
  onChange(key: unknown, isStructural: boolean): void;
  /** A key has been deleted, or has been added at the end. */
  onMove(key: unknown): void;
  /** In an array, `removed` items at `index` have been replaced by `added` new items. */
  onSplice(index: number, removed: number, added: number): void;
}

/** Hears from a node how its container differs from the committed contents. `ChangeSet` implements this. */
export interface Differences {
  /** The container has a key that it did not have. */
  addKey(node: StateNode, key: unknown): void;
  /** The container has a value under this key that it did not have there. */
  add(node: StateNode, key: unknown, value: unknown): void;
  /** The container no longer has this value under this key. */
  remove(node: StateNode, key: unknown, value: unknown): void;
  /** The container is not allowed as it is. `fault` is the end of an error message, and undefined means no fault. */
  refuseIf(fault: string | undefined, node: StateNode, ...keys: unknown[]): void;
}

/** Maps each container to the first node that was made for it. `Tracker.nodeOf` gives the node of one tracker. */
export const NODES = new WeakMap<object, StateNode>();

/** Returns a node through which some room or named object holds this container now, if there is one. */
export function attachedNodeOf(container: object): StateNode | undefined {
  const origin = NODES.get(container);
  if (origin === undefined || origin.isAttached) return origin;
  return origin.borrowers?.values().next().value;
}

/**
 * The bookkeeping for one object, array, Map or Set in a state. The game holds the `container`, which is its own
 * object, and never sees the node. The node holds the container's committed contents, which is what it held at the end
 * of the last transaction. Patches and stored records are made from those, and a failed transaction is undone by
 * writing them back.
 */
export abstract class StateNode {
  abstract readonly kind: Kind;
  readonly container: object;
  readonly tracker: Tracker;
  shape: FieldShape;
  /** Whether a root of the tracker led to this node at the last commit. Only such nodes are checked for changes. */
  isAttached = false;
  /** Whether writes to the container are noticed as they are made, so that it need not be compared. */
  isIntercepted = false;
  /** Whether the container is intercepted, and has been used since it was last checked. */
  isTouched = false;
  /** The node's place in the `Scanner`: its row in `table`, or its index in a list if there is no table. */
  scanIndex = -1;
  table: ScanTable | undefined;
  /** The name of the hidden field that holds this container, if there is one. */
  hiddenKey: string | undefined;
  /** The first node that was made for the container. It belongs to another tracker if the container came from there. */
  readonly origin: StateNode;
  /** On an origin, the nodes through which other trackers hold the same container. */
  borrowers: Set<StateNode> | undefined;
  /** Whether the contents have changed since the container came into the state. */
  hasChanged = false;
  /**
   * Set for a container that came from the game's `state` function, which may return it again for the next room. It is
   * "committed" until the first change, and then holds the contents from before that change.
   */
  startContents: Entries | "committed" | undefined;
  /** The tracker's `linkEpoch` when a root was last found to lead to this node. */
  reachedIn = -1;
  protected readonly watchers: Watcher[] = [];
  /** A node that refers to this one. Most nodes have only this one reference, and so need no Map. */
  parent: StateNode | undefined;
  /** The further references to this node, with a count for each parent. */
  private otherParents: Map<StateNode, number> | undefined;

  constructor(tracker: Tracker, container: object, shape: FieldShape) {
    this.tracker = tracker;
    this.container = container;
    this.shape = shape;
    this.origin = NODES.get(container) ?? this;
  }

  /** The number of committed entries. */
  abstract get size(): number;
  /** Lists the committed entries. */
  abstract entries(): Iterable<readonly [key: unknown, value: unknown]>;
  abstract has(key: unknown): boolean;
  abstract get(key: unknown): unknown;
  /** Tells quickly whether the container may differ from the committed contents. */
  abstract differs(): boolean;
  /** Reports each difference between the container and the committed contents, and changes neither. */
  abstract diff(differences: Differences): void;
  /** Makes the container's contents the committed ones, and tells the watchers. Returns whether anything changed. */
  abstract commit(): boolean;
  /** Reports all entries to the watchers as changed, for use after the node has been given a shape. */
  abstract reportAll(): void;

  /** Starts to notice writes as they are made, if the container allows that. The container must not differ. */
  intercept(): void {}

  /** Makes the container ordinary again, as far as that is possible. Changes that are not committed stay in it. */
  stopIntercepting(): void {}

  /** Writes the committed contents back into the container. */
  restore(): void {
    writeContents(this.container, [...this.entries()]);
  }

  /** Has an intercepted container checked at the end of the running transaction. */
  touch(): void {
    if (this.isTouched || !this.isIntercepted) return;
    this.isTouched = true;
    this.tracker.scanner.touched.push(this);
  }

  /** Whether more than one tracker may hold the container. */
  get isShared(): boolean {
    const { isAttached, borrowers } = this.origin;
    return borrowers !== undefined && borrowers.size + Number(isAttached) > 1;
  }

  /** Whether the committed contents are still those with which the container came into the state. */
  get isUnchanged(): boolean {
    return !this.hasChanged;
  }

  watch(watcher: Watcher): void {
    this.watchers.push(watcher);
  }

  unwatch(watcher: Watcher): void {
    const at = this.watchers.indexOf(watcher);
    if (at >= 0) this.watchers.splice(at, 1);
  }

  get hasSeveralReferences(): boolean {
    return (this.otherParents?.size ?? 0) > 0;
  }

  *parents(): Generator<StateNode, void> {
    if (this.parent !== undefined) yield this.parent;
    if (this.otherParents !== undefined) yield* this.otherParents.keys();
  }

  /** Records one more reference from `parent`. */
  link(parent: StateNode): void {
    if (this.parent === undefined) {
      this.parent = parent;
      return;
    }
    this.otherParents ??= new Map();
    this.otherParents.set(parent, (this.otherParents.get(parent) ?? 0) + 1);
  }

  unlink(parent: StateNode): void {
    const count = this.otherParents?.get(parent) ?? 0;
    if (count > 1) this.otherParents?.set(parent, count - 1);
    else if (count === 1) this.otherParents?.delete(parent);
    else if (this.parent === parent) this.promoteOtherParent();
  }

  /** Drops the references to the rest of a closed room, which a container that outlives it would keep in memory. */
  forgetNeighbours(): void {
    this.parent = undefined;
    this.otherParents = undefined;
    this.watchers.length = 0;
  }

  private promoteOtherParent(): void {
    const next = this.otherParents?.keys().next().value;
    if (next !== undefined) this.unlink(next);
    this.parent = next;
  }
}
