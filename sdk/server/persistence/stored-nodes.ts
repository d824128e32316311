import { isContainer } from "../../state/path.ts";
import type { FieldShape } from "../../state/shape.ts";
import { NODES, type StateNode, type Watcher } from "../../state/tracking/node.ts";
import type { Changes, Records } from "../../store/store.ts";
import { applyDeltas, Delta } from "./deltas.ts";
import { type Flat, flatten, storedEntries, unflatten } from "./graph.ts";

/** A container whose record is shorter than this is always written whole. */
const LARGE_RECORD = 1024;
/** What one more record costs a store beyond its text. */
const RECORD_OVERHEAD = 48;

/** A container's whole record is `n7`, and its deltas are `n7.1`, `n7.2` and so on. */
const keyOf = (id: number, delta = 0): string => (delta === 0 ? `n${id}` : `n${id}.${delta}`);

/** The containers of a room or a named object, as the store has given them. */
export interface LoadedNodes {
  readonly records: Records;
  readonly containers: ReadonlyMap<number, { readonly value: object; readonly flat: Flat }>;
}

/** Makes all that the roots lead to. Throws if a record is missing. */
export function loadNodes(records: Records, roots: readonly number[]): LoadedNodes {
  const flatOf = (id: number): Flat | undefined => {
    const whole = records.get(keyOf(id));
    return whole === undefined ? undefined : applyDeltas(JSON.parse(whole), deltasOf(records, id));
  };
  return { records, containers: unflatten(roots, flatOf) };
}

function deltasOf(records: Records, id: number): string[] {
  const deltas: string[] = [];
  while (records.has(keyOf(id, deltas.length + 1))) deltas.push(records.get(keyOf(id, deltas.length + 1)) as string);
  return deltas;
}

/** What the store has of one container, and what has changed since. */
class StoredNode implements Watcher {
  readonly id: number;
  readonly node: StateNode;
  /** The whole record for what the store has. Undefined once a delta has been added. */
  text: string | undefined;
  /** The containers that it holds. After a delta, this can include some that it no longer does. */
  children: StoredNode[] = [];
  deltaCount = 0;
  /** How many entries that can have been containers have gone since its last write. */
  removals = 0;
  /** How many more bytes of deltas it can have before they outweigh its whole record. */
  deltaAllowance = 0;
  /** `whole` if it has to be written whole, and undefined if nothing has changed. */
  pending: Delta | "whole" | undefined = "whole";
  private readonly markChanged: (stored: StoredNode) => void;

  constructor(id: number, node: StateNode, markChanged: (stored: StoredNode) => void) {
    this.id = id;
    this.node = node;
    this.markChanged = markChanged;
    node.watch(this);
  }

  onChange(key: unknown, isStructural: boolean): void {
    this.removals += Number(isStructural);
    if (key === undefined) this.pending = "whole";
    if (key === undefined || this.node.shape.of(key).isStored) this.openDelta()?.change(key);
  }

  onMove(key: unknown): void {
    this.removals += Number(!this.node.has(key));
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

  /** Reports a change, and returns where to note it unless the container will be written whole. */
  private openDelta(): Delta | undefined {
    this.markChanged(this);
    this.pending ??= new Delta();
    // An entry takes at least two bytes, so such a delta could not be written anyway.
    if (this.pending !== "whole" && 2 * this.pending.size >= this.deltaAllowance) this.pending = "whole";
    return this.pending === "whole" ? undefined : this.pending;
  }
}

/** Follows the containers of a room or a named object, and writes records for those that have changed. */
export class StoredNodes {
  private readonly shapePaths: ReadonlyMap<FieldShape, string>;
  private readonly all = new Map<StateNode, StoredNode>();
  private readonly changed = new Set<StoredNode>();
  private readonly roots = new Set<StoredNode>();
  private readonly onChange: (stored: StoredNode) => void;
  private lastId = 0;
  /** How many references have gone since the last search for what nothing refers to. */
  private losses = 0;
  /** How many entries that search had to read. The next one waits until it is worth as much. */
  private searchCost = 0;

  constructor(shapePaths: ReadonlyMap<FieldShape, string>, onChange: () => void) {
    this.shapePaths = shapePaths;
    this.onChange = (stored) => {
      this.changed.add(stored);
      onChange();
    };
  }

  /** Follows the loaded containers that are in use, each of which is written again only if it differs. It deletes the rest. */
  adopt({ records, containers }: LoadedNodes, changes: Changes): void {
    for (const key of records.keys()) if (key.startsWith("n")) changes.set(key, undefined);
    for (const [id, { value, flat }] of containers) {
      const node = NODES.get(value);
      if (node === undefined) continue;
      const whole = records.get(keyOf(id)) as string;
      const deltas = deltasOf(records, id);
      const stored = this.follow(node, id);
      stored.text = deltas.length === 0 ? whole : JSON.stringify(flat);
      stored.deltaCount = deltas.length;
      stored.deltaAllowance = deltas.reduce((left, { length }) => left - length - RECORD_OVERHEAD, allowanceOf(whole));
      for (let delta = 0; delta <= deltas.length; delta++) changes.delete(keyOf(id, delta));
      this.lastId = Math.max(this.lastId, id);
    }
  }

  addRoot(node: StateNode): number {
    const stored = this.follow(node);
    this.roots.add(stored);
    return stored.id;
  }

  write(changes: Changes): void {
    // The set grows while it is read, by the containers that are new.
    for (const stored of this.changed) {
      const { pending } = stored;
      stored.pending = undefined;
      if (!(pending instanceof Delta && this.writeDelta(stored, pending, changes))) this.writeWhole(stored, changes);
      stored.removals = 0;
    }
    this.changed.clear();
    if (this.losses > 16 + Math.max(this.all.size, this.searchCost) / 4) this.collectGarbage(changes);
  }

  /** Deletes what can no longer be reached. Until then it does no harm, since loading passes it by. */
  collectGarbage(changes: Changes): void {
    const reached = new Set(this.roots);
    this.searchCost = 0;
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
    this.losses = 0;
  }

  /** False if the deltas would outweigh the whole record, which is then due. So all writes cost at most twice their changes. */
  private writeDelta(stored: StoredNode, delta: Delta, changes: Changes): boolean {
    const text = delta.encode(stored.node, (container) => this.addChild(stored, container));
    const cost = text.length + RECORD_OVERHEAD;
    if (cost > stored.deltaAllowance) return false;
    this.losses += Math.min(stored.removals, stored.children.length);
    stored.deltaAllowance -= cost;
    stored.text = undefined;
    changes.set(keyOf(stored.id, ++stored.deltaCount), text);
    return true;
  }

  private writeWhole(stored: StoredNode, changes: Changes): void {
    const { node, children: before } = stored;
    stored.children = [];
    const shape = this.shapePaths.get(node.shape) ?? "";
    const flat = flatten(node.kind, shape, storedEntries(node.container), (container) =>
      this.addChild(stored, container),
    );
    const text = JSON.stringify(flat);
    this.losses += before.filter((child, at) => child !== stored.children[at]).length;
    if (text === stored.text) return;
    for (let delta = 1; delta <= stored.deltaCount; delta++) changes.set(keyOf(stored.id, delta), undefined);
    changes.set(keyOf(stored.id), text);
    stored.text = text;
    stored.deltaCount = 0;
    stored.deltaAllowance = allowanceOf(text);
  }

  private findChildren(stored: StoredNode): void {
    stored.children = [];
    for (const [, value] of storedEntries(stored.node.container)) {
      this.searchCost++;
      if (isContainer(value)) this.addChild(stored, value);
    }
  }

  private addChild(parent: StoredNode, container: object): number {
    const child = this.follow(NODES.get(container) as StateNode);
    parent.children.push(child);
    return child.id;
  }

  private follow(node: StateNode, id?: number): StoredNode {
    let stored = this.all.get(node);
    if (stored === undefined) {
      stored = new StoredNode(id ?? ++this.lastId, node, this.onChange);
      this.all.set(node, stored);
      this.changed.add(stored);
    }
    return stored;
  }
}

const allowanceOf = (whole: string): number => (whole.length < LARGE_RECORD ? 0 : whole.length);
