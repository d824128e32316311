// Follows the references between nodes upwards, from a node to a root of its tracker.
import { invalidData } from "../../../protocol/errors.ts";
import { entriesOf, formatPath, type Path } from "../path.ts";
import type { StateNode } from "./node.ts";

/** Decides whether a search may follow the reference from `parent` to `child`. */
export type ReferenceTest = (parent: StateNode, child: StateNode) => boolean;

/** Returns a chain of nodes from a root down to `node`, or undefined if no root leads to it. */
export function chainTo(node: StateNode, follows?: ReferenceTest): StateNode[] | undefined {
  const { roots } = node.tracker;
  return searchUpwards(new Set([node]), (one) => roots.has(one), follows)?.reverse();
}

/**
 * Makes a function that tells whether a root leads to a node through references that `follows` allows. It remembers
 * its results, so that asking about all nodes of a deep structure takes linear time. The links must not change meanwhile.
 */
export function reachabilityThrough(follows: ReferenceTest): (node: StateNode) => boolean {
  const known = new Map<StateNode, boolean>();
  const isGoal = (one: StateNode): boolean => known.get(one) ?? one.tracker.roots.has(one);
  const mayFollow: ReferenceTest = (parent, child) => known.get(parent) !== false && follows(parent, child);
  return (node) => {
    const answer = known.get(node);
    if (answer !== undefined) return answer;
    const visited = new Set([node]);
    const chain = searchUpwards(visited, isGoal, mayFollow);
    for (const one of chain ?? visited) known.set(one, chain !== undefined);
    return chain !== undefined;
  };
}

/** Makes a test for whether an attached node is still in its place, which the running transaction may have changed. */
export function stillInPlaceTest(): (node: StateNode) => boolean {
  const values = new Map<StateNode, Set<unknown>>();
  return reachabilityThrough((parent, child) => {
    if (!values.has(parent)) values.set(parent, new Set(Array.from(entriesOf(parent.container), ([, value]) => value)));
    return values.get(parent)?.has(child.container) === true;
  });
}

export const isReachable = (node: StateNode): boolean => unreachableFrom(node) === undefined;

/**
 * Returns undefined if a root leads to `node`. Otherwise returns the node and all that refer to it, since no root leads
 * to those either. A node that has been reached is remembered until the links change, so that later searches end there.
 */
export function unreachableFrom(node: StateNode): Iterable<StateNode> | undefined {
  const { roots, linkEpoch } = node.tracker;
  const isReached = (one: StateNode): boolean => one.reachedIn === linkEpoch || roots.has(one);
  if (node.parent === undefined) return roots.has(node) ? undefined : [node];
  if (isReached(node.parent)) {
    node.reachedIn = linkEpoch;
    return undefined;
  }
  const visited = new Set([node]);
  const chain = searchUpwards(visited, isReached);
  for (const one of chain ?? []) one.reachedIn = linkEpoch;
  return chain === undefined ? visited : undefined;
}

/**
 * Returns a chain from the one node in `visited` up to a goal. The search is depth-first, because the first parent
 * nearly always leads to a root, however many parents there are.
 */
function searchUpwards(
  visited: Set<StateNode>,
  isGoal: (node: StateNode) => boolean,
  follows?: ReferenceTest,
): StateNode[] | undefined {
  const chain = [...visited];
  const iterators = chain.map((node) => node.parents());
  for (let top = chain.at(-1); top !== undefined; top = chain.at(-1)) {
    if (isGoal(top)) return chain;
    const parent = iterators.at(-1)?.next().value;
    if (parent === undefined) {
      chain.pop();
      iterators.pop();
    } else if (!visited.has(parent) && (follows?.(parent, top) ?? true)) {
      visited.add(parent);
      chain.push(parent);
      iterators.push(parent.parents());
    }
  }
  return undefined;
}

/** Writes the path of a chain of nodes, followed by further keys, such as `state.boats[2].cargo`. */
export function describeChain(chain: readonly StateNode[] | undefined, keys: Path = []): string {
  const [root] = chain ?? [];
  if (chain === undefined || root === undefined) return formatPath(keys, "(an object outside the state)");
  const path = chain.slice(1).map((child, at) => keyOf(chain[at] as StateNode, child));
  return formatPath([...path, ...keys], root.tracker.roots.get(root));
}

/** Makes the error for a value that a state cannot hold. Its message starts with the value's path. */
export function refusalAt(node: StateNode, fault: string, keys: Path = []): TypeError {
  return invalidData(`${describeChain(chainTo(node), keys)} ${fault}`);
}

function keyOf(parent: StateNode, child: StateNode): unknown {
  for (const entries of [entriesOf(parent.container), parent.entries()])
    for (const [key, value] of entries) if (value === child.container) return key;
  return undefined;
}
