import { hashEntry, hashNode, NO_KEY } from "./checksum.ts";
import type { StateNode, Watcher } from "./node.ts";
import { RecordNode } from "./record-node.ts";

/** In a record's slot, for a field that these clients do not get. */
export const ABSENT = Symbol("absent");

/**
 * What some clients hold of one node, and what has happened to that node since. A value here is as they hold it: rounded,
 * and a `Copy` in place of a container.
 */
export class Copy implements Watcher {
  readonly id: number;
  readonly node: StateNode;
  /** It stands for the private part of a node whose public part has the same id. */
  readonly isOverlay: boolean;
  /** An array's items, or a record's slots. */
  list: unknown[] | undefined;
  /** The entries of any other node. */
  map: Map<unknown, unknown> | undefined;
  /** Until the clients have been told of it. */
  isNew = true;
  isAlive = true;
  isPending = false;
  /** Whether a pending change can have changed what refers to what. */
  isStructural = false;
  /** Keys whose values have changed, with repeats. A record has none, since comparing all its slots is quicker. */
  changedKeys: unknown[] | undefined;
  /** Keys that were added or deleted, in the order of the last such change. */
  movedKeys: Set<unknown> | undefined;
  /** How many items at each end of an array are unchanged. */
  head = Number.POSITIVE_INFINITY;
  tail = Number.POSITIVE_INFINITY;
  /** Most have one parent, once, and need no Map. */
  private parent: Copy | undefined;
  private otherParents: Map<Copy, number> | undefined;
  private readonly pending: Copy[];

  constructor(id: number, node: StateNode, pending: Copy[], isOverlay = false) {
    this.id = id;
    this.node = node;
    this.pending = pending;
    this.isOverlay = isOverlay;
    if (node instanceof RecordNode) this.list = node.values.map(() => ABSENT);
    else if (node.kind === "a") this.list = [];
    else this.map = new Map();
    node.watchers.push(this);
  }

  get size(): number {
    return this.map?.size ?? (this.list as unknown[]).length;
  }

  changed(key: unknown, isStructural: boolean): void {
    if (this.map !== undefined) {
      if (this.changedKeys === undefined) this.changedKeys = [key];
      else if (this.changedKeys.push(key) > 2 * this.map.size + 64)
        this.changedKeys = [...new Set(this.changedKeys)].filter((one) => this.map?.has(one));
    }
    this.wake(isStructural);
  }

  moved(key: unknown): void {
    this.movedKeys ??= new Set();
    this.movedKeys.delete(key);
    // One that came and went unseen is forgotten, so that this cannot outgrow the node and the copy.
    if (this.map?.has(key) || this.node.has(key)) this.movedKeys.add(key);
    this.wake(true);
  }

  spliced(head: number, tail: number): void {
    this.head = Math.min(this.head, head);
    this.tail = Math.min(this.tail, tail);
    this.wake(true);
  }

  settle(): void {
    this.isPending = this.isStructural = false;
    this.changedKeys = this.movedKeys = undefined;
    this.head = this.tail = Number.POSITIVE_INFINITY;
  }

  /** A record's keys are its names, and a set's are its members as the game holds them. */
  entries(): Iterable<readonly [unknown, unknown]> {
    const { node, list } = this;
    if (!(node instanceof RecordNode)) return this.map ?? (list as unknown[]).entries();
    return node.layout.names.map((name, slot) => [name, list?.[slot]] as const).filter(([, value]) => value !== ABSENT);
  }

  values(): Iterable<unknown> {
    return this.list ?? (this.map as Map<unknown, unknown>).values();
  }

  parents(): Copy[] {
    return [...(this.parent === undefined ? [] : [this.parent]), ...(this.otherParents?.keys() ?? [])];
  }

  link(parent: Copy): void {
    if (this.parent === undefined) {
      this.parent = parent;
      return;
    }
    this.otherParents ??= new Map();
    this.otherParents.set(parent, (this.otherParents.get(parent) ?? 0) + 1);
  }

  unlink(parent: Copy): void {
    const count = this.otherParents?.get(parent) ?? 0;
    if (count > 1) this.otherParents?.set(parent, count - 1);
    else if (count === 1) this.otherParents?.delete(parent);
    else this.parent = undefined;
  }

  /** Stops following its node. */
  kill(): void {
    const { watchers } = this.node;
    this.isAlive = false;
    watchers.splice(watchers.indexOf(this), 1);
  }

  checksum(): number {
    const { id, node } = this;
    let sum = this.isOverlay ? 0 : hashNode(id, node.kind);
    for (const [key, value] of this.entries()) sum = (sum + hashEntry(id, node.kind === "s" ? NO_KEY : key, value)) | 0;
    return sum;
  }

  private wake(isStructural: boolean): void {
    this.isStructural ||= isStructural;
    if (this.isPending) return;
    this.isPending = true;
    this.pending.push(this);
  }
}
