import { hashEntry, hashNode, NO_KEY, seedOf } from "../checksum.ts";
import { toWire } from "../shape.ts";
import type { StateNode, Watcher } from "../tracking/node.ts";
import { ObjectNode } from "../tracking/object-node.ts";
import { RecordNode } from "../tracking/record-node.ts";
import { conceals } from "./concealment/shapes.ts";
import { type DirtyRange, markDirtyRange } from "./dirty-ranges.ts";
import type { FilteredView } from "./view-filter.ts";

/** A container with at most this many entries is cheap to compare as a whole. */
export const SMALL_CONTAINER = 256;

/**
 * - "shared": in the shared encoder, with the fast paths for numbers.
 * - "own": in another encoder, or for a node that must not use the fast paths.
 * - "covered": like "own", for a concealing node or a part of one. See ./concealment/rebinder.ts.
 * - "overlay": holds only the private entries of a public node.
 */
export type Role = "shared" | "own" | "covered" | "overlay";

/** Marks a field or key that the clients do not hold, because it is hidden from them or does not exist. */
export const ABSENT = Symbol("absent");

/**
 * What the clients of one encoder hold of one node, and which parts of that node have changed since they were sent. The
 * values here are those that the clients have: a number is rounded, and a container is represented by its own
 * `Baseline`. When its node changes, a baseline adds itself to the encoder's list of pending baselines.
 */
export class Baseline implements Watcher {
  readonly id: number;
  /** The node that the baseline stands for. Only `rebind` changes it. */
  node: StateNode;
  /**
   * Whether this holds only the private entries of a node. The public entries are in another encoder's baseline, which
   * has the same id.
   */
  readonly isOverlay: boolean;
  /** Whether a patch for this baseline must depend on nothing but its visible values. */
  readonly isCovered: boolean;
  readonly sharedId: number | undefined;
  /**
   * Whether changes to the node's numbers go through `DirtyNumbers`. If so, the numbers in `map` can be out of date.
   */
  readonly usesDirtyNumbers: boolean;
  /**
   * An array's items, or a record's fields by slot. The shared encoder does not keep a record's public numbers here,
   * but in the columns of the record's `RecordBlock`.
   */
  list: unknown[] | undefined;
  /** The entries of a plain object, a Map or a Set. */
  map: Map<unknown, unknown> | undefined;
  /** True until the clients have been told about the node. */
  isNew = true;
  isAlive = true;
  isPending = false;
  /** Whether a pending change may have added or removed a key or a reference to another node. */
  isStructural = false;
  /**
   * The keys whose values have changed, possibly with repeats. A record has no such list, because comparing all its
   * slots is faster.
   */
  changedKeys: unknown[] | undefined;
  /** The keys that were added or deleted. The key that was most recently added or deleted is last. */
  movedKeys: Set<unknown> | undefined;
  /** The parts of an array that have changed. */
  dirtyRanges: DirtyRange[] | undefined;
  /** Whether the three lists above may be incomplete, so that the whole node has to be compared. */
  isStale = false;
  /** What the player sees of a filtered collection. It reports the changes in place of the node. */
  view: FilteredView | undefined;
  /** Whether a concealing node has ever been inside this one, at any depth. */
  holdsConcealing = false;
  /** A container that must replace this baseline with a new one, even if the node is still in its place. */
  evictedFrom: Baseline | undefined;
  /** How many references the clients have to this node. */
  references = 0;
  /** A baseline that refers to this one. Most baselines have only this one reference, and so need no Map. */
  private parent: Baseline | undefined;
  /** The further references to this baseline, with a count for each parent. */
  private otherParents: Map<Baseline, number> | undefined;
  private readonly pending: Baseline[];

  constructor(id: number, node: StateNode, pending: Baseline[], role: Role) {
    this.id = id;
    this.node = node;
    this.pending = pending;
    this.isOverlay = role === "overlay";
    this.isCovered = role === "covered" || role === "overlay";
    this.sharedId = role === "shared" ? id : undefined;
    this.usesDirtyNumbers = role === "shared" && node instanceof ObjectNode && node.shape.type === "any";
    if (node instanceof RecordNode) this.list = node.layout.names.map(() => ABSENT);
    else if (node.kind === "a") this.list = [];
    else this.map = new Map();

    node.watch(this);
  }

  get isShared(): boolean {
    return this.sharedId !== undefined;
  }

  get size(): number {
    return this.map?.size ?? (this.list as unknown[]).length;
  }

  /** The order in which baselines are written when their own order of changes must not show. */
  get rank(): number {
    return this.id < 0 ? 2 ** 29 - this.id : this.id;
  }

  /** How many containers lie between this one and the root, by its first references. A cycle ends the count. */
  get depth(): number {
    let depth = 0;
    for (let above = this.parent; above !== undefined && depth < 64; above = above.parent) depth++;
    return depth;
  }

  /** Returns the value that the clients hold under a key or at an index, or `ABSENT`. */
  heldUnder(key: unknown): unknown {
    const { node, map, list } = this;
    if (map !== undefined) return map.has(key) ? map.get(key) : ABSENT;
    const at = node instanceof RecordNode ? node.layout.slots.get(key) : key;
    if (typeof at !== "number" || at >= this.size) return ABSENT;
    return node instanceof RecordNode ? this.heldAt(at) : list?.[at];
  }

  holds(key: unknown): boolean {
    return this.map?.has(key) ?? this.heldUnder(key) !== ABSENT;
  }

  /** Tells whether a held value is a baseline that can go on standing for a container in this node. */
  keeps(held: unknown, container: unknown): held is Baseline {
    return held instanceof Baseline && held.node.container === container && held.evictedFrom !== this;
  }

  /** Returns the value that the clients hold in a slot of a record. */
  heldAt(slot: number): unknown {
    const node = this.node as RecordNode;
    return this.isShared && node.isColumn(slot) ? node.sentAt(slot) : this.list?.[slot];
  }

  holdAt(slot: number, value: unknown): void {
    const node = this.node as RecordNode;
    if (this.isShared && node.isColumn(slot)) node.setSent(slot, value as number);
    else (this.list as unknown[])[slot] = value;
  }

  /** Tells whether the clients are known to have `value` already. `held` is the value in `map` for the same key. */
  isSent(value: unknown, held: unknown): boolean {
    return Object.is(value, held) && !(this.usesDirtyNumbers && typeof value === "number");
  }

  onChange(key: unknown, isStructural: boolean): void {
    if (this.view !== undefined) return;
    if (this.map !== undefined) {
      if (this.changedKeys === undefined) this.changedKeys = [key];
      else if (this.changedKeys.push(key) > 2 * this.map.size + 64)
        this.changedKeys = [...new Set(this.changedKeys)].filter((one) => this.map?.has(one));
    }
    this.markPending(isStructural);
  }

  onMove(key: unknown): void {
    if (this.view === undefined) this.markMoved(key);
  }

  onSplice(index: number, removed: number, added: number): void {
    if (this.view !== undefined) return;
    this.dirtyRanges ??= [];
    markDirtyRange(this.dirtyRanges, index, removed, added);
    this.markPending(true);
  }

  markMoved(key: unknown): void {
    this.markPending(true);
    if (this.map === undefined) return;
    this.movedKeys ??= new Set();
    this.movedKeys.delete(key);
    // A key that was added and deleted between two patches is forgotten. So the set never has more keys than the node
    // and the baseline have together.
    if (this.map.has(key) || this.node.has(key)) this.movedKeys.add(key);
  }

  markStale(): void {
    this.isStale = true;
    this.markPending(true);
  }

  markPending(isStructural: boolean): void {
    this.isStructural ||= isStructural;
    if (this.isPending) return;
    this.isPending = true;
    this.pending.push(this);
  }

  /** Forgets which parts have changed, but stays in the list of pending baselines. */
  forgetChanges(): void {
    this.isStructural = false;
    this.isStale = false;
    this.changedKeys = undefined;
    this.movedKeys = undefined;
    this.dirtyRanges = undefined;
  }

  /** Forgets the pending changes, once they have been written. */
  clearPending(): void {
    this.isPending = false;
    this.forgetChanges();
  }

  /** Makes the baseline stand for another node of the same shape. The next patch has the differences between the two. */
  rebind(node: StateNode): void {
    this.unwatch();
    this.node = node;
    node.watch(this);
    this.forgetChanges();
    this.markStale();
  }

  /**
   * Lists what the clients hold. A record's keys are its field names, and a Set's keys are its members as the game
   * holds them. For the shared encoder, the result is correct only just after a patch.
   */
  entries(): Iterable<readonly [unknown, unknown]> {
    const { node, list } = this;
    if (this.usesDirtyNumbers) {
      for (const [key, held] of this.map ?? [])
        if (typeof held === "number") this.map?.set(key, toWire(node.get(key), node.shape.of(key)));
    }
    if (!(node instanceof RecordNode)) return this.map ?? (list as unknown[]).entries();
    return node.layout.names
      .map((name, slot) => [name, this.heldAt(slot)] as const)
      .filter(([, value]) => value !== ABSENT);
  }

  values(): Iterable<unknown> {
    return this.list ?? (this.map as Map<unknown, unknown>).values();
  }

  parents(): Baseline[] {
    return [...(this.parent === undefined ? [] : [this.parent]), ...(this.otherParents?.keys() ?? [])];
  }

  link(parent: Baseline): void {
    this.references++;
    if (this.holdsConcealing || conceals(this.node.shape)) parent.markHoldsConcealing();
    if (this.parent === undefined) {
      this.parent = parent;
      return;
    }
    this.otherParents ??= new Map();
    this.otherParents.set(parent, (this.otherParents.get(parent) ?? 0) + 1);
  }

  unlink(parent: Baseline): void {
    this.references--;
    const count = this.otherParents?.get(parent) ?? 0;
    if (count > 1) this.otherParents?.set(parent, count - 1);
    else if (count === 1) this.otherParents?.delete(parent);
    else this.parent = undefined;
  }

  /** Stops watching the node. */
  detach(): void {
    this.isAlive = false;
    this.unwatch();
  }

  /** Sums the hashes of what the clients hold. An overlay leaves out the node's own hash, which the public part has. */
  checksum(): number {
    const { node } = this;
    const seed = seedOf(this.id);
    let sum = this.isOverlay ? 0 : hashNode(seed, node.kind);
    const names = node instanceof RecordNode ? node.layout.names : undefined;
    for (let at = 0; at < (this.list?.length ?? 0); at++) {
      const value = names === undefined ? this.list?.[at] : this.heldAt(at);
      if (value !== ABSENT) sum = (sum + hashEntry(seed, names?.[at] ?? at, value)) | 0;
    }
    for (const [key, value] of this.map === undefined ? [] : this.entries())
      sum = (sum + hashEntry(seed, node.kind === "s" ? NO_KEY : key, value)) | 0;
    return sum;
  }

  private unwatch(): void {
    this.node.unwatch(this);
    this.view?.close();
    this.view = undefined;
  }

  private markHoldsConcealing(): void {
    if (this.holdsConcealing) return;
    const found = new Set<Baseline>([this]);
    for (const baseline of found) {
      baseline.holdsConcealing = true;
      for (const parent of baseline.parents()) if (!parent.holdsConcealing) found.add(parent);
    }
  }
}
