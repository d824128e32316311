// Lists the entries of a filtered collection for all players of a room, and keeps their places in a grid if the filter
// has `near`. Watchers keep the index up to date, so its cost follows the changes and not the size of the collection.
import { replaceRange } from "../splices.ts";
import type { StateNode, Watcher } from "../tracking/node.ts";
import { childNode } from "./child-node.ts";
import { type DirtyRange, markDirtyRange } from "./dirty-ranges.ts";
import { Grid, GridItem, type Point, pointOf, toPoint } from "./spatial-grid.ts";

/** The fields that a location is read from. */
const LOCATION_FIELDS: readonly unknown[] = ["position", "x", "y", "z"];

/** One value of a filtered collection. A new value under the same key gets a new entry. */
export class IndexEntry extends GridItem implements Watcher {
  /** The entry's key, or its current index in an array. */
  key: unknown;
  readonly value: unknown;
  isRemoved = false;
  /** Whether the entry is in the index's list of entries that may have moved. */
  private isMoved = false;
  private readonly node: StateNode | undefined;
  private readonly moved: IndexEntry[];
  /** The node of the value's `position`, if that is watched. */
  private positionNode: StateNode | undefined;

  /** Pass `node` to have the entry watch its value's location. */
  constructor(value: unknown, node: StateNode | undefined, moved: IndexEntry[]) {
    super();
    this.value = value;
    this.node = node;
    this.moved = moved;
    node?.watch(this);
    if (node !== undefined) this.onSplice();
  }

  /** Whether the location can change with no call to a watcher, because it is in a local field or behind a getter. */
  get isUntracked(): boolean {
    const { node, positionNode } = this;
    return node !== undefined && (hasUntrackedLocation(node) || (!!positionNode && hasUntrackedLocation(positionNode)));
  }

  onChange(key: unknown): void {
    if (typeof key !== "string" || LOCATION_FIELDS.includes(key)) this.onSplice();
  }

  onMove(key: unknown): void {
    this.onChange(key);
  }

  onSplice(): void {
    if (!this.isMoved) this.moved.push(this);
    this.isMoved = true;
  }

  /** Reads the committed location, and watches the `position` that the value has now. */
  locate(): Point | undefined {
    const node = this.node as StateNode;
    const hasPosition = node.kind === "o" && node.has("position");
    this.isMoved = false;
    this.watchPosition(hasPosition ? childNode(node, node.get("position")) : undefined);
    const location = hasPosition ? this.positionNode : node;
    if (location?.kind === "a") return toPoint(location.get(0), location.get(1), location.get(2));
    if (location?.kind !== "o") return undefined;
    return toPoint(fieldOf(location, "x"), fieldOf(location, "y"), fieldOf(location, "z"));
  }

  close(): void {
    this.isRemoved = true;
    this.node?.unwatch(this);
    this.watchPosition(undefined);
  }

  private watchPosition(node: StateNode | undefined): void {
    if (node === this.positionNode) return;
    this.positionNode?.unwatch(this);
    this.positionNode = node;
    node?.watch(this);
  }
}

const fieldOf = (node: StateNode, name: string): unknown => (node.has(name) ? node.get(name) : undefined);

function hasUntrackedLocation({ kind, shape, container }: StateNode): boolean {
  if (kind !== "o") return false;
  const prototype = Object.getPrototypeOf(container) ?? Object.prototype;
  if (prototype === Object.prototype && shape.isAllStored) return false;
  return LOCATION_FIELDS.some((name) => shape.of(name).type === "local" || (name as string) in prototype);
}

/** The entries of one filtered collection. Call `refresh` before reading them. */
export class CollectionIndex implements Watcher {
  readonly node: StateNode;
  /** Undefined if the filter has no `near`. */
  readonly grid: Grid<IndexEntry> | undefined;
  /** How many `FilteredView`s use the index. */
  users = 0;
  /** The entries in the collection's order. For a keyed collection, this is a cache that each change clears. */
  private list: IndexEntry[] | undefined;
  private readonly byKey = new Map<unknown, IndexEntry>();
  private nextOrder = 0;
  /** The keys that have changed, each with whether it has also moved to the end of the collection. */
  private readonly changedKeys = new Map<unknown, boolean>();
  private readonly dirtyRanges: DirtyRange[] = [];
  private readonly moved: IndexEntry[] = [];
  /** The entries whose locations have to be read in every round. */
  private readonly untracked = new Set<IndexEntry>();

  constructor(node: StateNode) {
    const near = node.shape.filter?.near;
    this.node = node;
    this.grid = near === undefined ? undefined : new Grid(near);
    if (node.kind === "a") {
      this.list = [];
      this.onSplice(0, 0, node.size);
    } else for (const [key] of node.entries()) this.onMove(key);
    node.watch(this);
  }

  get entries(): readonly IndexEntry[] {
    this.list ??= [...this.byKey.values()];
    return this.list;
  }

  onChange(key: unknown): void {
    if (!this.changedKeys.has(key)) this.changedKeys.set(key, false);
  }

  onMove(key: unknown): void {
    this.changedKeys.delete(key);
    if (this.byKey.has(key) || this.node.has(key)) this.changedKeys.set(key, true);
  }

  onSplice(index: number, removed: number, added: number): void {
    markDirtyRange(this.dirtyRanges, index, removed, added);
  }

  /** Applies the changes that the watchers have reported. */
  refresh(): void {
    if (this.dirtyRanges.length > 0) this.refreshItems();
    if (this.changedKeys.size > 0) this.refreshKeys();
    if (this.moved.length > 0) this.refreshPlaces();
  }

  /** Reads the locations that no watcher reports. */
  pollUntracked(): void {
    if (this.untracked.size > 0) for (const entry of this.untracked) this.grid?.place(entry, pointOf(entry.value));
  }

  close(): void {
    this.node.unwatch(this);
    for (const entry of this.entries) entry.close();
  }

  private refreshKeys(): void {
    const { node, byKey } = this;
    for (const [key, isMoved] of this.changedKeys) {
      const before = byKey.get(key);
      if (before !== undefined) this.remove(before);
      if (isMoved) byKey.delete(key);
      if (!node.has(key)) continue;
      const entry = this.create(node.get(key));
      entry.key = key;
      entry.order = isMoved || before === undefined ? this.nextOrder++ : before.order;
      byKey.set(key, entry);
    }
    this.changedKeys.clear();
    this.list = undefined;
  }

  /** Updates an array's entries. A value that has only changed its index keeps its entry, and its place in the grid. */
  private refreshItems(): void {
    const list = this.list as IndexEntry[];
    const ranges = this.dirtyRanges.splice(0);
    for (const { start, end, growth } of ranges) {
      const spare = new Map<unknown, IndexEntry>();
      for (const entry of list.slice(start, end - growth)) {
        if (spare.has(entry.value)) this.remove(entry);
        else spare.set(entry.value, entry);
      }
      const after = Array.from({ length: end - start }, (_, at) => {
        const value = this.node.get(start + at);
        const entry = (typeof value === "object" ? spare.get(value) : undefined) ?? this.create(value);
        if (spare.get(value) === entry) spare.delete(value);
        entry.key = start + at;
        entry.order = start + at;
        this.grid?.touch(entry);
        return entry;
      });
      for (const entry of spare.values()) this.remove(entry);
      replaceRange(list, start, end - start - growth, after);
    }
    for (let at = ranges.find(({ growth }) => growth !== 0)?.end ?? list.length; at < list.length; at++) {
      const entry = list[at] as IndexEntry;
      entry.key = at;
      entry.order = at;
    }
  }

  private refreshPlaces(): void {
    const { untracked } = this;
    for (const entry of this.moved.splice(0)) {
      if (entry.isRemoved) continue;
      let point = entry.locate();
      if (entry.isUntracked) {
        untracked.add(entry);
        point = pointOf(entry.value);
      } else if (untracked.size > 0) untracked.delete(entry);
      this.grid?.place(entry, point);
    }
  }

  private create(value: unknown): IndexEntry {
    return new IndexEntry(value, this.grid && childNode(this.node, value), this.moved);
  }

  private remove(entry: IndexEntry): void {
    entry.close();
    this.grid?.remove(entry);
    this.untracked.delete(entry);
  }
}

/** The indexes of a room. Each exists for as long as some player's view uses it. */
export class CollectionIndexes {
  private readonly byNode = new Map<StateNode, CollectionIndex>();

  acquire(node: StateNode): CollectionIndex {
    const index = this.byNode.get(node) ?? new CollectionIndex(node);
    this.byNode.set(node, index);
    index.users++;
    return index;
  }

  release(index: CollectionIndex): void {
    if (--index.users > 0) return;
    index.close();
    this.byNode.delete(index.node);
  }

  /** Call this once in each round, before the views are updated. */
  pollUntracked(): void {
    if (this.byNode.size > 0) for (const index of this.byNode.values()) index.pollUntracked();
  }
}
