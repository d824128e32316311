// Compares and copies whole states. Both work without recursion, and allow cycles and shared objects.
import { deepCopy } from "./copy.ts";
import { emptyLike, entriesOf, formatPath, isContainer } from "./path.ts";

/** The first place where a client's state differed from the server's. */
export interface Divergence {
  /** The path of the value, such as `state.players[7].hp`. */
  readonly path: string;
  /** The value that the client held there, or undefined if it held none. */
  readonly local: unknown;
  /** The value that the server had sent. */
  readonly remote: unknown;
}

/** Two values to compare, with a link to the pair of containers that holds them. */
interface Step {
  readonly local: unknown;
  readonly remote: unknown;
  readonly key?: unknown;
  readonly parent?: Step;
  readonly isOnOneSide?: boolean;
}

/** Finds the difference that is nearest to the root, by a breadth-first search. */
export function findDivergence(local: unknown, remote: unknown): Divergence | undefined {
  const steps: Step[] = [{ local, remote }];
  // Containers that have been compared are merged into one group (union-find). A pair within one group is not compared
  // again, so the search ends even if the state has cycles.
  const leaders = new Map<object, object>();
  const leaderOf = (member: object): object => {
    let leader = member;
    while (leaders.has(leader)) leader = leaders.get(leader) as object;
    if (leader !== member) leaders.set(member, leader);
    return leader;
  };
  // Objects in a Set have no key that both sides share, so they are paired by their order.
  const entriesByKey = (container: object): Map<unknown, unknown> => {
    let objects = 0;
    return new Map(
      Array.from(entriesOf(container), ([key, value]) => [isContainer(key) ? `object ${++objects}` : key, value]),
    );
  };
  for (const step of steps) {
    const { local: ours, remote: theirs } = step;
    const areAlike =
      isContainer(ours) && isContainer(theirs) && emptyLike(ours).constructor === emptyLike(theirs).constructor;
    if (step.isOnOneSide || (!areAlike && !Object.is(ours, theirs))) {
      const path: unknown[] = [];
      for (let at = step; at.parent !== undefined; at = at.parent) path.unshift(at.key);
      return { path: formatPath(path), local: ours, remote: theirs };
    }
    if (!areAlike || leaderOf(ours) === leaderOf(theirs)) continue;
    leaders.set(leaderOf(ours), leaderOf(theirs));
    const held = entriesByKey(ours);
    const sent = entriesByKey(theirs);
    for (const key of new Set([...sent.keys(), ...held.keys()])) {
      steps.push({
        local: held.get(key),
        remote: sent.get(key),
        key,
        parent: step,
        isOnOneSide: held.has(key) !== sent.has(key),
      });
    }
  }
  return undefined;
}

/**
 * Makes a deep copy of a state, or of a part of one, that no room tracks. Unlike `structuredClone`, it keeps the classes
 * of instances. An object that appears in several places is still one object in the copy.
 *
 * What cannot be copied faithfully is shared with the original: a function, a room or a player, a built-in object such
 * as a promise, and an instance that has `#private` members or a function in a field.
 *
 * @example
 * ```ts
 * const before = copyState(room.state);
 * room.state.score++; // `before.score` keeps its value
 * ```
 */
export function copyState<T>(value: T): T {
  return deepCopy(value, (kept) => kept);
}
