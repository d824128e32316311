import { hashEntry, hashNode, NO_KEY, seedOf } from "../checksum.ts";
import { toWire } from "../shape.ts";
import type { StateNode, Watcher } from "../tracking/node.ts";
import { ObjectNode } from "../tracking/object-node.ts";
import { RecordNode } from "../tracking/record-node.ts";
import { type DirtyRange, markDirtyRange } from "./dirty-ranges.ts";

/** In a record's slot, for a field that these clients do not get. */
export const ABSENT = Symbol("absent");

/**
 * What some clients hold of one node, and what has happened to that node since. A value here is as they hold it: rounded,
 * and a `Copy` in place of a container.
 */
export class Baseline implements Watcher {
  readonly id: number;
  readonly node: StateNode;
  /** It stands for the private part of a node whose public part has the same id. */
  readonly isOverlay: boolean;
  readonly sharedId: number | undefined;
  /** Whether its numbers go through the tally, and so are not kept up to date here. */
  readonly isTallied: boolean;
  /** An array's items, or a record's slots. The shared feed keeps a record's columns in its page instead. */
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
  /** The parts of an array that have changed. */
  stretches: DirtyRange[] | undefined;
  /** Most have one parent, once, and need no Map. */
  private parent: Baseline | undefined;
  private otherParents: Map<Baseline, number> | undefined;
  private readonly pending: Baseline[];

  constructor(id: number, node: StateNode, pending: Baseline[], role: "shared" | "own" | "overlay") {
    this.id = id;
    this.node = node;
    this.pending = pending;
    this.isOverlay = role === "overlay";
    this.sharedId = role === "shared" ? id : undefined;
    this.isTallied = role === "shared" && node instanceof ObjectNode && node.shape.type === "any";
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

  /** For a record. */
  heldAt(slot: number): unknown {
    const node = this.node as RecordNode;
    return this.isShared && node.isColumn(slot) ? node.sentAt(slot) : this.list?.[slot];
  }

  holdAt(slot: number, value: unknown): void {
    const node = this.node as RecordNode;
    if (this.isShared && node.isColumn(slot)) node.setSent(slot, value as number);
    else (this.list as unknown[])[slot] = value;
  }

  /** Whether the clients are known to hold this value, given the one in `map`. */
  isSent(value: unknown, held: unknown): boolean {
    return Object.is(value, held) && !(this.isTallied && typeof value === "number");
  }

  onChange(key: unknown, isStructural: boolean): void {
    if (this.map !== undefined) {
      if (this.changedKeys === undefined) this.changedKeys = [key];
      else if (this.changedKeys.push(key) > 2 * this.map.size + 64)
        this.changedKeys = [...new Set(this.changedKeys)].filter((one) => this.map?.has(one));
    }
    this.wake(isStructural);
  }

  onMove(key: unknown): void {
    this.movedKeys ??= new Set();
    this.movedKeys.delete(key);
    // One that came and went unseen is forgotten, so that this cannot outgrow the node and the copy.
    if (this.map?.has(key) || this.node.has(key)) this.movedKeys.add(key);
    this.wake(true);
  }

  onSplice(index: number, removed: number, added: number): void {
    this.stretches ??= [];
    markDirtyRange(this.stretches, index, removed, added);
    this.wake(true);
  }

  settle(): void {
    this.isPending = this.isStructural = false;
    this.changedKeys = this.movedKeys = this.stretches = undefined;
  }

  /**
   * A record's keys are its names, and a set's are its members as the game holds them. For the shared feed it is right only
   * just after a patch.
   */
  entries(): Iterable<readonly [unknown, unknown]> {
    const { node, list } = this;
    if (this.isTallied) {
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
    if (this.parent === undefined) {
      this.parent = parent;
      return;
    }
    this.otherParents ??= new Map();
    this.otherParents.set(parent, (this.otherParents.get(parent) ?? 0) + 1);
  }

  unlink(parent: Baseline): void {
    const count = this.otherParents?.get(parent) ?? 0;
    if (count > 1) this.otherParents?.set(parent, count - 1);
    else if (count === 1) this.otherParents?.delete(parent);
    else this.parent = undefined;
  }

  /** Stops following its node. */
  kill(): void {
    this.isAlive = false;
    this.node.unwatch(this);
  }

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

  private wake(isStructural: boolean): void {
    this.isStructural ||= isStructural;
    if (this.isPending) return;
    this.isPending = true;
    this.pending.push(this);
  }
}
