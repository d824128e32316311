// Searches that traverse a replica from node 0. Each loop also visits the entries that it adds to its collection.
import { describeStateValue, StateNode, type StateValue } from "./node.ts";
import type { Replica } from "./replica.ts";

/** Returns a node that cannot be reached from node 0, if there is one. */
export function findOrphan({ nodes }: Replica): StateNode | undefined {
  const reached = new Set([nodes.get(0) as StateNode]);
  for (const node of reached) for (const value of node.contents) if (value instanceof StateNode) reached.add(value);
  return reached.size === nodes.size ? undefined : [...nodes.values()].find((node) => !reached.has(node));
}

/** Describes the first difference between two states. Node ids are ignored, because an application never sees them. */
export function findDifference(earlier: Replica, later: Replica): string | undefined {
  const twins = new Map([[earlier.nodes.get(0) as StateNode, later.nodes.get(0) as StateNode]]);
  const taken = new Set(twins.values());
  const isSame = (old: StateValue, value: StateValue): boolean => {
    if (!(old instanceof StateNode && value instanceof StateNode)) return Object.is(old, value);
    if (!twins.has(old) && !taken.has(value)) twins.set(old, value);
    taken.add(value);
    return twins.get(old) === value;
  };
  for (const [old, node] of twins) {
    const before = old.contents;
    const now = node.contents;
    if (old.kind !== node.kind || before.length !== now.length) return `node ${node.id} is of another kind or size`;
    const at = before.findIndex((value, index) => !isSame(value, now[index]));
    if (at >= 0) {
      return `node ${node.id} has ${describeStateValue(now[at])} in place of ${describeStateValue(before[at])}`;
    }
  }
  return undefined;
}
