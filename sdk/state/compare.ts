import { emptyLike, entriesOf, formatPath, isContainer, refill } from "./path.ts";
import { toTracked } from "./tracking/node.ts";

/** The first place at which a client's state was not the server's. */
export interface Divergence {
  /** Such as `state.players[7].hp`. */
  readonly path: string;
  /** What the client held there. Undefined also for nothing. */
  readonly local: unknown;
  /** What the server had sent. */
  readonly remote: unknown;
}

interface Step {
  readonly local: unknown;
  readonly remote: unknown;
  readonly key?: unknown;
  readonly parent?: Step;
  readonly isOnOneSide?: boolean;
}

/** The difference nearest to the root. */
export function findDivergence(local: unknown, remote: unknown): Divergence | undefined {
  const steps: Step[] = [{ local, remote }];
  // Containers that have been paired are joined in one group, which ends every circle.
  const leaders = new Map<object, object>();
  const leaderOf = (member: object): object => {
    let leader = member;
    while (leaders.has(leader)) leader = leaders.get(leader) as object;
    if (leader !== member) leaders.set(member, leader);
    return leader;
  };
  // A Set's objects can only be paired by their order.
  const keyed = (container: object): Map<unknown, unknown> => {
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
    const [held, sent] = [keyed(ours), keyed(theirs)];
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
 * A deep copy of state as plain data, which no room tracks. `structuredClone` cannot make one on a server, since it refuses
 * a Proxy. Objects that are shared stay shared within the copy.
 */
export function copyState<T>(value: T): T {
  const copies = new Map<object, object>();
  const copyOf = (given: unknown): unknown => {
    const one = toTracked(given);
    if (!isContainer(one) || !isPlain(one)) return one;
    if (!copies.has(one)) copies.set(one, emptyLike(one));
    return copies.get(one);
  };
  const result = copyOf(value);
  for (const [source, copy] of copies)
    refill(copy, new Map(Array.from(entriesOf(source), ([key, one]) => [copyOf(key), copyOf(one)])));
  return result as T;
}

function isPlain(value: object): boolean {
  return [Object.prototype, null, Array.prototype, Map.prototype, Set.prototype].includes(Object.getPrototypeOf(value));
}
