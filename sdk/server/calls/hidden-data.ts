// Notices hidden parts of a state in JSON that is about to be sent, as in `return room.state` or `{ ...seat }`. As in
// state/tracking/leaks.ts, only arrays and objects can be traced. A copied string or number cannot.

import { invalidData } from "../../../protocol/errors.ts";
import type { Player } from "../../core/api/room.ts";
import { entriesOf, formatPath, isContainer, type Path } from "../../state/path.ts";
import { isRevealed } from "../../state/reveal.ts";
import { attachedNodeOf, NODES, type StateNode } from "../../state/tracking/node.ts";
import { chainTo, describeChain, isReachable, reachabilityThrough } from "../../state/tracking/references.ts";
import type { Tracker } from "../../state/tracking/tracker.ts";
import type { Transactions } from "../transactions/transactions.ts";
import { Sight } from "./sight.ts";

const REVEAL = "Leave it out, or pass it through reveal() to show it on purpose";

/**
 * Throws `invalid-data` if a value holds something that the state hides from a player, and that the game has not passed
 * to `reveal`. With no player, the value may hold only what everyone sees. It must have passed `writeJson`, which limits
 * its depth. `name` starts the paths in the error's message.
 */
export function refuseHidden(value: unknown, name: string, transactions: Transactions, player?: Player): void {
  if (!isContainer(value)) return;
  const enlisted = transactions.trackers.filter(({ hidesAnything }) => hidesAnything);
  // The nodes are linked as of the last commit. For the search they are linked as this transaction has left them.
  const changeSets = enlisted.flatMap((tracker) => tracker.findChanges(false) ?? []);
  let leak: string | undefined;
  try {
    for (const changes of changeSets) changes.prepare();
    leak = new Search(name, enlisted, new Sight(player), transactions.asyncCall?.revealed).findLeak(value, [], false);
  } finally {
    for (const changes of changeSets.toReversed()) changes.abort();
  }
  if (leak !== undefined) throw invalidData(leak);
}

class Search {
  private readonly name: string;
  private readonly trackers: readonly Tracker[];
  private readonly sight: Sight;
  private readonly revealedEarlier: ReadonlySet<object> | undefined;
  /** Whether the state shows a node at some path. */
  private readonly isVisible = reachabilityThrough((parent, child) => this.showsChild(parent, child));

  constructor(name: string, trackers: readonly Tracker[], sight: Sight, revealed: ReadonlySet<object> | undefined) {
    this.name = name;
    this.trackers = trackers;
    this.sight = sight;
    this.revealedEarlier = revealed;
  }

  /** `isInRevealed` says that the container is inside one that the game has revealed. */
  findLeak(container: object, path: Path, isInRevealed: boolean): string | undefined {
    const isShown = isInRevealed || this.isRevealed(container);
    const node = this.nodeOf(container);
    if (!isShown && node !== undefined && this.isHidden(node))
      return `${formatPath(path, this.name)} would show the hidden ${describeChain(chainTo(node))}. ${REVEAL}`;
    // As in a state, an object's hidden fields stay hidden wherever it goes, even through `reveal`.
    const shape = node?.shape.hidesAnything && !(isShown && node.shape.filter) ? node.shape : undefined;
    for (const [key, inner] of entriesOf(container)) {
      const isSeen = shape === undefined || inner === undefined || this.sight.sees(shape, container, key, inner);
      if (!isSeen && !this.isRevealed(inner))
        return `${formatPath([...path, key], this.name)} is hidden by the state's shape. Name the parts to show`;
      const leak = isContainer(inner) ? this.findLeak(inner, [...path, key], isShown) : undefined;
      if (leak !== undefined) return leak;
    }
    return undefined;
  }

  private isRevealed(value: unknown): boolean {
    return isRevealed(value) || this.revealedEarlier?.has(value as object) === true;
  }

  private nodeOf(container: object): StateNode | undefined {
    for (const tracker of this.trackers) {
      const node = tracker.find(container);
      if (node !== undefined) return node;
    }
    return attachedNodeOf(container) ?? NODES.get(container);
  }

  /** What has left the state is the game's to show. A frozen container is a constant, which can be public too. */
  private isHidden(node: StateNode): boolean {
    return node.tracker.hidesAnything && !Object.isFrozen(node.container) && isReachable(node) && !this.isVisible(node);
  }

  private showsChild({ shape, container }: StateNode, child: StateNode): boolean {
    if (!shape.hidesAnything) return true;
    if (shape.element !== undefined) return this.sight.sees(shape, container, undefined, child.container);
    for (const [key, value] of entriesOf(container)) {
      if (value === child.container && this.sight.sees(shape, container, key, value)) return true;
    }
    return false;
  }
}
