// A client's replica is patched in place, but React compares values by identity. This module bridges the two with
// copies that never change, and that share every part that a patch has left alone.
import { emptyLike, isContainer } from "../state/path.ts";
import type { Replica } from "../state/replica/replica.ts";
import type { ReplicaNode } from "../state/replica/replica-node.ts";
import type { StateReceiver } from "../state/replica/state-receiver.ts";

/**
 * Keeps a copy of each container of a replica. A patch discards the copies of the containers that it has changed, and
 * those of their ancestors. The next read makes only these again.
 */
export class ImmutableState {
  private static readonly all = new WeakMap<StateReceiver, ImmutableState>();
  private readonly receiver: StateReceiver;
  /** The replica that the copies belong to. Each snapshot makes a new replica, which can reuse the old root object. */
  private replica: Replica | undefined;
  /** The copies, by their originals. If a container has a copy, then so has everything in it. */
  private copies = new WeakMap<object, object>();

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

  /** Returns the present state, or undefined before the first snapshot. */
  read(): object | undefined {
    const { replica, state } = this.receiver;
    if (replica !== this.replica) {
      this.replica = replica;
      this.copies = new WeakMap();
    }
    return state && (this.copies.get(state) ?? this.copy(state));
  }

  private discard(changed: readonly ReplicaNode[]): void {
    const nodes = [...changed];
    for (const node of nodes) {
      if (!this.copies.delete(node.value)) continue;
      for (const parent of node.parents.keys()) nodes.push(parent);
    }
  }

  /** Copies every container that has no copy. It does not recurse, because a state can be deep or circular. */
  private copy(root: object): object {
    const unfilled: [original: object, copy: object][] = [];
    const copyOf = (value: unknown): unknown => {
      if (!isContainer(value)) return value;
      let copy = this.copies.get(value);
      if (copy === undefined) {
        copy = emptyLike(value);
        this.copies.set(value, copy);
        unfilled.push([value, copy]);
      }
      return copy;
    };
    const rootCopy = copyOf(root) as object;
    for (const [original, copy] of unfilled) {
      fill(copy, original, copyOf);
      // All components share the copy, so a call such as `hand.sort()` must fail instead of changing it for the others.
      Object.freeze(copy);
    }
    return rootCopy;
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
