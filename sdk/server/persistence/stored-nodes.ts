// Stores tracked data with one record for each container, so that a commit writes only the containers that have
// changed. A large container gets deltas instead (deltas.ts), and the records of containers that nothing refers to are
// garbage collected.
import { isContainer } from "../../state/path.ts";
import type { FieldShape } from "../../state/shape.ts";
import type { StateNode, Watcher } from "../../state/tracking/node.ts";
import type { Tracker } from "../../state/tracking/tracker.ts";
import type { Changes, Records } from "../../store/store.ts";
import type { ClassNames } from "./class-table.ts";
import { applyDeltas, Delta } from "./deltas.ts";
import { type Flat, flatten, type ResolveClass, storedEntriesOf, type Tag, tagOf, unflatten } from "./graph.ts";

/** A container whose record is shorter than this is always written whole. */
const LARGE_RECORD = 1024;
/** About how many bytes a store needs for a record, beyond the record's text. */
const RECORD_OVERHEAD = 48;

/** A container's whole record is `n7`, and its deltas are `n7.1`, `n7.2` and so on. */
const keyOf = (id: number, delta = 0): string => (delta === 0 ? `n${id}` : `n${id}.${delta}`);

/** The containers of a room or a named object by id, and the records that they were decoded from. */
export interface LoadedNodes {
  readonly records: Records;
  readonly containers: ReadonlyMap<number, { readonly value: object; readonly flat: Flat }>;
}

/** Rebuilds every container that can be reached from the roots. Throws if a record is missing. */
export function loadNodes(records: Records, roots: readonly number[], resolveClass: ResolveClass): LoadedNodes {
  const flatOf = (id: number): Flat | undefined => {
    const whole = records.get(keyOf(id));
    return whole === undefined ? undefined : applyDeltas(JSON.parse(whole), deltasOf(records, id));
  };
  return { records, containers: unflatten(roots, flatOf, resolveClass) };
}

function deltasOf(records: Records, id: number): string[] {
  const deltas: string[] = [];
  while (records.has(keyOf(id, deltas.length + 1))) deltas.push(records.get(keyOf(id, deltas.length + 1)) as string);
  return deltas;
}

/** Watches one container. It remembers what the store has of the container, and what has changed since. */
class StoredNode implements Watcher {
  readonly id: number;
  readonly node: StateNode;
  /**
   * The text of the stored contents, in the form of one whole record. A write that would give the same text is skipped.
   * Undefined once a delta is written.
   */
  text: string | undefined;
  /** The containers that this one refers to. After a delta, the list can include some that have been removed. */
  children: StoredNode[] = [];
  /** What the last whole record says that the container is. */
  tag: Tag | undefined;
  deltaCount = 0;
  /** How many entries have been removed or replaced since the last write. Each may have referred to a container. */
  removals = 0;
  /** How many more bytes of deltas can be written before the deltas are larger than the whole record. */
  deltaAllowance = 0;
  /** What the next write has to store: a delta, the whole container, or nothing if this is undefined. */
  pending: Delta | "whole" | undefined = "whole";
  private readonly markChanged: (stored: StoredNode) => void;

  constructor(id: number, node: StateNode, markChanged: (stored: StoredNode) => void) {
    this.id = id;
    this.node = node;
    this.markChanged = markChanged;
    node.watch(this);
  }

  onChange(key: unknown, isStructural: boolean): void {
    if (isStructural) this.removals++;
    if (key === undefined) this.pending = "whole";
    if (key === undefined || this.node.shape.of(key).isStored) this.openDelta()?.change(key);
  }

  onMove(key: unknown): void {
    if (!this.node.has(key)) this.removals++;
    if (this.node.shape.of(key).isStored) this.openDelta()?.move(key);
  }

  onSplice(index: number, removed: number, added: number): void {
    const { node } = this;
    this.removals += removed;
    this.openDelta()?.splice(
      index,
      removed,
      Array.from({ length: added }, (_, at) => node.get(index + at)),
    );
  }

  /**
   * Marks the container as changed, and returns the delta to add the change to. Undefined if the container will be
   * written whole.
   */
  private openDelta(): Delta | undefined {
    this.markChanged(this);
    this.pending ??= new Delta();
    // Each entry takes at least two bytes, so a delta with this many entries would be past the allowance anyway.
    if (this.pending !== "whole" && 2 * this.pending.size >= this.deltaAllowance) this.pending = "whole";
    return this.pending === "whole" ? undefined : this.pending;
  }
}

/** Watches the containers of a room or a named object, and writes records for those that have changed. */
export class StoredNodes {
  private readonly shapePaths: ReadonlyMap<FieldShape, string>;
  private readonly classes: ClassNames;
  private readonly all = new Map<StateNode, StoredNode>();
  private readonly changed = new Set<StoredNode>();
  private readonly roots = new Set<StoredNode>();
  private readonly onChange: (stored: StoredNode) => void;
  private lastId = 0;
  /** About how many references to containers have been removed since the last garbage collection. */
  private lostReferences = 0;
  /**
   * How many entries the last garbage collection had to read. The higher that cost, the more references must be lost
   * before the next collection runs.
   */
  private collectionCost = 0;

  constructor(shapePaths: ReadonlyMap<FieldShape, string>, classes: ClassNames, onChange: () => void) {
    this.classes = classes;
    this.shapePaths = shapePaths;
    this.onChange = (stored) => {
      this.changed.add(stored);
      onChange();
    };
  }

  /**
   * Watches the loaded containers that are in use, and deletes the records of the others. A container is written again
   * only if it differs from its record.
   */
  adopt({ records, containers }: LoadedNodes, tracker: Tracker, changes: Changes): void {
    for (const key of records.keys()) if (key.startsWith("n")) changes.set(key, undefined);
    for (const [id, { value, flat }] of containers) {
      const node = tracker.find(value);
      if (node === undefined) continue;
      const whole = records.get(keyOf(id)) as string;
      const deltas = deltasOf(records, id);
      const stored = this.watch(node, id);
      stored.text = deltas.length === 0 ? whole : JSON.stringify(flat);
      stored.deltaCount = deltas.length;
      stored.deltaAllowance = deltas.reduce((left, { length }) => left - length - RECORD_OVERHEAD, allowanceOf(whole));
      for (let delta = 0; delta <= deltas.length; delta++) changes.delete(keyOf(id, delta));
      this.lastId = Math.max(this.lastId, id);
    }
  }

  /** Stores a container and all that it refers to. Returns the id of its record. */
  addRoot(node: StateNode): number {
    const stored = this.watch(node);
    this.roots.add(stored);
    return stored.id;
  }

  write(changes: Changes): void {
    // The Set grows while it is read, because writing a container adds those of its children that are new.
    for (const stored of this.changed) {
      const { pending } = stored;
      stored.pending = undefined;
      const hasWrittenDelta = pending instanceof Delta && this.writeDelta(stored, pending, changes);
      if (!hasWrittenDelta) this.writeWhole(stored, changes);
      stored.removals = 0;
    }
    this.changed.clear();
    if (this.lostReferences > 16 + Math.max(this.all.size, this.collectionCost) / 4) this.collectGarbage(changes);
  }

  /**
   * Deletes the records that cannot be reached from a root. Until then they do no harm, because loading ignores them.
   */
  collectGarbage(changes: Changes): void {
    const reached = new Set(this.roots);
    this.collectionCost = 0;
    for (const stored of reached) {
      if (stored.deltaCount > 0 && stored.children.length > 0) this.findChildren(stored);
      for (const child of stored.children) reached.add(child);
    }
    for (const [node, stored] of this.all) {
      if (reached.has(stored)) continue;
      node.unwatch(stored);
      this.all.delete(node);
      for (let delta = 0; delta <= stored.deltaCount; delta++) changes.set(keyOf(stored.id, delta), undefined);
    }
    this.lostReferences = 0;
  }

  /**
   * Writes a delta, unless the container's deltas would then be larger than its whole record. In that case it returns
   * false, and the caller writes the container whole. So over time the bytes that are written are at most twice those
   * of the changes.
   */
  private writeDelta(stored: StoredNode, delta: Delta, changes: Changes): boolean {
    const text = delta.encode(stored.node, (container) => this.addChild(stored, container));
    const cost = text.length + RECORD_OVERHEAD;
    if (cost > stored.deltaAllowance) return false;
    this.lostReferences += Math.min(stored.removals, stored.children.length);
    stored.deltaAllowance -= cost;
    stored.text = undefined;
    stored.deltaCount++;
    changes.set(keyOf(stored.id, stored.deltaCount), text);
    return true;
  }

  private writeWhole(stored: StoredNode, changes: Changes): void {
    const { node, children: before } = stored;
    stored.children = [];
    const shape = this.shapePaths.get(node.shape) ?? "";
    // The game can give an object an unknown class with `Object.setPrototypeOf`, which must not stop the commit.
    stored.tag = tagOf(node.container, node.kind, this.classes) ?? stored.tag ?? node.kind;
    const flat = flatten(stored.tag, shape, storedEntriesOf(node), (container) => this.addChild(stored, container));
    const text = JSON.stringify(flat);
    this.lostReferences += before.filter((child, at) => child !== stored.children[at]).length;
    if (text === stored.text) return;
    for (let delta = 1; delta <= stored.deltaCount; delta++) changes.set(keyOf(stored.id, delta), undefined);
    changes.set(keyOf(stored.id), text);
    stored.text = text;
    stored.deltaCount = 0;
    stored.deltaAllowance = allowanceOf(text);
  }

  /** Rebuilds the exact list of a container's children. */
  private findChildren(stored: StoredNode): void {
    stored.children = [];
    for (const [, value] of storedEntriesOf(stored.node)) {
      this.collectionCost++;
      if (isContainer(value)) this.addChild(stored, value);
    }
  }

  private addChild(parent: StoredNode, container: object): number {
    const child = this.watch(parent.node.tracker.nodeOf(container));
    parent.children.push(child);
    return child.id;
  }

  private watch(node: StateNode, id?: number): StoredNode {
    let stored = this.all.get(node);
    if (stored === undefined) {
      stored = new StoredNode(id ?? ++this.lastId, node, this.onChange);
      this.all.set(node, stored);
      this.changed.add(stored);
    }
    return stored;
  }
}

/** How many bytes of deltas a container can have after this whole record. */
const allowanceOf = (whole: string): number => (whole.length < LARGE_RECORD ? 0 : whole.length);
