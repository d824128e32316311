// The rules for a container that is in several rooms or named objects at once, such as a constant of the game. Each of
// them is sent, stored and undone on its own, so they can share the container only for as long as it does not change.
import type { StateNode } from "./node.ts";
import { chainTo, describeChain, stillInPlaceTest } from "./references.ts";
import { restoreNode } from "./restoring.ts";

const CURE = "so put a copy of it there, such as copyState(value)";

/**
 * Checks a node whose container another tracker may hold too. `isChanging` is true if the node was attached already,
 * and false if it is coming into its state. Returns the end of an error message, or undefined if all is well.
 */
export function sharingFault(node: StateNode, isChanging: boolean): string | undefined {
  for (const other of holdersOf(node)) {
    const chain = other === node || other.tracker.isDiscarded ? undefined : chainTo(other);
    if (chain === undefined) continue;
    // Finding the keys of a path takes a search, so it is left until there is a fault.
    const place = (): string => `${describeChain(chain)}${other.tracker.place}`;
    if (isChanging)
      return `cannot change, because it is also at ${place()}. Each needs its own copy, such as copyState(value)`;
    const isLive = chain.length === 1 || (other.isAttached && (!other.isUnchanged || other.differs()));
    if (!isLive) return undefined;
    // A new named object is checked at once, before the links show what the transaction has taken out of a state.
    if (stillInPlaceTest()(other)) return `is also at ${place()}. The two cannot share data that changes, ${CURE}`;
  }
  return undefined;
}

/**
 * Undoes what a refused transaction has done to the containers that it has tried to take from other trackers. Those
 * may have no part in the transaction, and would then commit the changes as their own.
 */
export function restoreLenders(arrivals: Iterable<StateNode>): void {
  for (const node of arrivals) {
    for (const other of holdersOf(node)) if (other.isAttached && other.differs()) restoreNode(other);
  }
}

/** Lists the nodes through which trackers hold, or have held, a node's container. */
function* holdersOf({ origin }: StateNode): Generator<StateNode, void> {
  yield origin;
  yield* origin.borrowers ?? [];
}
