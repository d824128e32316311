// A client's replica is patched in place, but React compares values by identity. This module bridges the two with
// copies that never change, and that share every part that a patch has left alone.
import { emptyLike, entriesOf, isContainer } from "../state/path.ts";
import type { Replica } from "../state/replica/replica.ts";
import type { ReplicaNode } from "../state/replica/replica-node.ts";
import type { StateReceiver } from "../state/replica/state-receiver.ts";
import { isData } from "./same-data.ts";

/** A root with more fields than this is a dictionary, for which a getter for each field would cost more than a copy. */
const MAX_LAZY_FIELDS = 200;

/**
 * Keeps a copy of each container of a replica. A patch discards the copies of the containers that it has changed, and
 * those of their ancestors. Only these are made again, and only when a selector asks for them.
 */
export class ImmutableState {
  private static readonly all = new WeakMap<StateReceiver, ImmutableState>();
  private readonly receiver: StateReceiver;
  /** The replica that the copies belong to. Each snapshot makes a new replica, which can reuse the old root object. */
  private replica: Replica | undefined;
  /** The copies, by their originals. If a container has a copy, then so has everything in it. */
  private copies = new WeakMap<object, object>();
  private readonly allCopies = new WeakSet<object>();
  /** The last result of `current`, until the state changes. */
  private view: object | undefined;

  private constructor(receiver: StateReceiver) {
    this.receiver = receiver;
    receiver.onNodesChanged = (nodes) => this.discard(nodes);
  }

  /** Returns the one instance for a receiver, so that all hooks of a client get the same objects. */
  static of(receiver: StateReceiver): ImmutableState {
    const state = ImmutableState.all.get(receiver) ?? new ImmutableState(receiver);
    ImmutableState.all.set(receiver, state);
    return state;
  }

  /**
   * Returns a view of the present state, or undefined before the first snapshot. It is the same object until the state
   * changes, and is valid only for that long. Each field of the view is copied when it is first read, so that showing a
   * score does not cost a copy of a large world beside it.
   */
  current(): object | undefined {
    const { replica, state } = this.receiver;
    if (replica !== this.replica) {
      this.replica = replica;
      this.copies = new WeakMap();
      this.view = undefined;
    }
    this.view ??= state && this.viewOf(state);
    return this.view;
  }

  /** Runs a selector on the present state, which must exist. The result stays as it is when the state changes. */
  select(selector: (state: object) => unknown): unknown {
    const view = this.current() as object;
    const selected = selector(view);
    // A result that holds the root itself, such as `{ state }`, needs the complete copy.
    return this.holds(selected, view) ? selector(this.copyOf(this.receiver.state) as object) : selected;
  }

  private viewOf(root: object): object {
    const isObject = Object.getPrototypeOf(root) === Object.prototype;
    if (!isObject || Object.keys(root).length > MAX_LAZY_FIELDS) return this.copyOf(root) as object;
    const view = {};
    for (const key of Object.keys(root))
      Object.defineProperty(view, key, { enumerable: true, get: () => this.copyOf(root[key as never]) });
    return Object.freeze(view);
  }

  /** Searches the containers that a selector has made for the view. A copy cannot hold it, so copies are skipped. */
  private holds(selected: unknown, view: object): boolean {
    const found = new Set<object>();
    const visit = (value: unknown): void => {
      if (isData(value) && !this.allCopies.has(value)) found.add(value);
    };
    visit(selected);
    for (const container of found) {
      if (container === view) return true;
      for (const [, value] of entriesOf(container)) visit(value);
    }
    return false;
  }

  private discard(changed: readonly ReplicaNode[]): void {
    if (changed.length > 0) this.view = undefined;
    const nodes = [...changed];
    for (const node of nodes) {
      if (!this.copies.delete(node.value)) continue;
      for (const parent of node.parents.keys()) nodes.push(parent);
    }
  }

  /** Returns the copy of a part of the state. It does not recurse, because a state can be deep or circular. */
  private copyOf(part: unknown): unknown {
    const unfilled: [original: object, copy: object][] = [];
    const allocate = (value: unknown): unknown => {
      if (!isContainer(value)) return value;
      let copy = this.copies.get(value);
      if (copy === undefined) {
        copy = emptyLike(value);
        this.copies.set(value, copy);
        this.allCopies.add(copy);
        unfilled.push([value, copy]);
      }
      return copy;
    };
    const result = allocate(part);
    for (const [original, copy] of unfilled) {
      fill(copy, original, allocate);
      // All components share the copy, so a call such as `hand.sort()` must fail instead of changing it for the others.
      Object.freeze(copy);
    }
    return result;
  }
}

function fill(copy: object, original: object, copyOf: (value: unknown) => unknown): void {
  if (copy instanceof Map) {
    for (const [key, value] of original as Map<unknown, unknown>) copy.set(key, copyOf(value));
  } else if (copy instanceof Set) {
    for (const member of original as Set<unknown>) copy.add(copyOf(member));
  } else if (Array.isArray(copy)) {
    for (const item of original as unknown[]) copy.push(copyOf(item));
  } else {
    for (const key of Object.keys(original)) copy[key as never] = copyOf(original[key as never]) as never;
  }
}
