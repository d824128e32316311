// Decides which of the objects that clients hold will stand for which objects of the state.
//
// The decision rests on what the clients can see: places and visible values. So it is the same for every secret order
// of the same cards. True identity is used only for an object that clients can tell from all others, and only if no
// object has changed its order.
import type { StateNode } from "../../tracking/node.ts";
import type { Baseline } from "../baseline.ts";
import type { Visibility } from "../visibility.ts";
import { type Appearance, currentAppearance, findTraits, heldAppearance, keyOf } from "./appearance.ts";

/** If more objects than this keep their order, they were not shuffled, and their appearances are not compared. */
const LARGE_GROUP = 256;
/** The most pairs whose distances are compared. */
const MAX_DISTANCES = 128 * 128;
/** What a differing value that is not a number adds to a distance. */
const FAR = 1e12;

/** Where an object is or was. */
export interface Place {
  /** The container's baseline. It is undefined if the clients do not hold the container. */
  readonly parent: Baseline | undefined;
  /** The key, or the position in an array or a Set. */
  readonly key: unknown;
}

/** An object that the clients hold in a container that has changed. */
export interface Held extends Place {
  readonly baseline: Baseline;
  /** How many references to the object are in changed containers. */
  references: number;
  match?: Current | undefined;
  appearance?: Appearance;
  /** Whether another held object has the same appearance, apart from its flags. */
  hasLookAlike?: boolean;
}

/** An object that is in a changed container now. */
export interface Current extends Place {
  readonly node: StateNode;
  /** The held object that has stood for this node so far. */
  own?: Held | undefined;
  match?: Held | undefined;
  appearance?: Appearance;
}

type Either = Held | Current;

/** Pairs the held and the current objects of one shape, by setting `match` on both. Some can stay unpaired. */
export class Matcher {
  /** Whether some object has changed its order, its key or its container. */
  readonly isRearranged: boolean;
  private readonly all: readonly Held[];
  /** The objects that have no match yet. */
  private held: readonly Held[];
  private current: readonly Current[];

  constructor(held: readonly Held[], current: readonly Current[]) {
    this.all = held;
    this.held = held;
    this.current = current;
    this.isRearranged = isRearranged(held, current);
  }

  /** `peers` are objects of the same shape that have not moved. They show which values tell objects apart. */
  run(peers: readonly Baseline[], visibility: Visibility): void {
    if (!this.isRearranged && this.current.filter(({ own }) => own).length > LARGE_GROUP) this.pairOwn(() => true);
    if (this.isDone) return;
    this.describe(peers, visibility);
    this.pairBy((object) => `${placeOf(object)} ${lookOf(object)}`);
    this.pairBy(lookOf);
    if (!this.isRearranged) this.pairOwn(({ hasLookAlike }) => !hasLookAlike);
    if (this.hasUnpairedSurvivor) this.pairByLabel();
    // An object that the clients can recognise, and that has left, must not turn into a newcomer.
    if (!this.hasUnpairedSurvivor)
      this.held = this.held.filter((one) => one.hasLookAlike || isCollection(one.baseline));
    this.pairBy((object) => (isKeyed(object) ? placeOf(object) : undefined));
    this.pairNearest();
    this.pairBy(placeOf);
  }

  private get isDone(): boolean {
    return this.held.length === 0 || this.current.length === 0;
  }

  private get hasUnpairedSurvivor(): boolean {
    return !this.isDone && this.current.some(({ own }) => own !== undefined);
  }

  private describe(peers: readonly Baseline[], visibility: Visibility): void {
    const { held, current } = this;
    const others =
      held.length === this.all.length
        ? peers
        : this.all
            .slice(0, 8)
            .filter(({ match }) => match)
            .map(({ baseline }) => baseline);
    const traits = findTraits([...held.map(({ baseline }) => baseline), ...others]);
    for (const one of held) one.appearance = heldAppearance(one.baseline, traits);
    for (const one of current) one.appearance = currentAppearance(one.node, traits, visibility);
    const marks = held.map(({ appearance }) => marksOf(appearance as Appearance));
    const counts = countsOf([...marks, ...others.map((peer) => marksOf(heldAppearance(peer, traits)))]);
    for (const [at, one] of held.entries()) one.hasLookAlike = counts.get(marks[at]) !== 1;
  }

  /** Pairs the objects for which `keyFor` gives the same key. Objects with one key are paired in their order. */
  private pairBy(keyFor: (object: Either) => unknown): void {
    if (this.isDone) return;
    const waiting = new Map<unknown, Held[]>();
    for (const one of this.held.toReversed()) {
      const key = keyFor(one);
      if (key !== undefined && waiting.get(key)?.push(one) === undefined) waiting.set(key, [one]);
    }
    for (const one of this.current) pair(waiting.get(keyFor(one))?.pop(), one);
    this.dropPaired();
  }

  private pairOwn(isAllowed: (held: Held) => boolean): void {
    for (const one of this.current) if (one.own !== undefined && isAllowed(one.own)) pair(one.own, one);
    this.dropPaired();
  }

  /** Pairs by a label, such as a name: the trait whose unique values pair the most objects, if that is over half. */
  private pairByLabel(): void {
    const { held, current } = this;
    let best: ((object: Either) => unknown) | undefined;
    let bestCount = Math.min(held.length, current.length) / 2;
    for (const trait of (held[0] as Held).appearance?.keys() ?? []) {
      const valueIn = (object: Either): unknown => object.appearance?.[trait];
      const before = countsOf(held.map(valueIn));
      const after = countsOf(current.map(valueIn));
      const isUnique = (value: unknown): boolean => before.get(value) === 1 && after.get(value) === 1;
      const count = [...before.keys()].filter(isUnique).length;
      if (count <= bestCount) continue;
      bestCount = count;
      best = (object) => (isUnique(valueIn(object)) ? valueIn(object) : undefined);
    }
    if (best !== undefined) this.pairBy(best);
  }

  /** Pairs the most similar objects first. This follows objects that have only their changing coordinates to show. */
  private pairNearest(): void {
    const { held, current } = this;
    if (held.length * current.length > MAX_DISTANCES) return;
    const pairs = held.flatMap((before) =>
      current
        .filter((after) => after.parent === before.parent && !isKeyed(after))
        .map((after) => ({
          before,
          after,
          distance: distanceOf(before, after),
          shift: Number(before.key !== after.key),
        })),
    );
    pairs.sort((one, other) => one.distance - other.distance || one.shift - other.shift);
    for (const { before, after } of pairs) pair(before, after);
    this.dropPaired();
  }

  private dropPaired(): void {
    this.held = this.held.filter(({ match }) => match === undefined);
    this.current = this.current.filter(({ match }) => match === undefined);
  }
}

function pair(held: Held | undefined, current: Current): void {
  if (held === undefined || held.match !== undefined || current.match !== undefined) return;
  held.match = current;
  current.match = held;
}

function isRearranged(held: readonly Held[], current: readonly Current[]): boolean {
  let next = 0;
  for (const one of current) {
    const { own } = one;
    if (own === undefined) continue;
    if (own.parent !== one.parent || (isKeyed(own) && own.key !== one.key)) return true;
    next = held.indexOf(own, next) + 1;
    if (next === 0) return true;
  }
  return false;
}

const isKeyed = ({ parent }: Place): boolean => parent?.node.kind === "o" || parent?.node.kind === "m";
const isCollection = ({ node }: Baseline): boolean => node.shape.type === "each";
const lookOf = ({ appearance }: Either): string => keyOf(appearance as Appearance);
/** Leaves out the flags, because the one card that is face up stops being recognisable when it is turned. */
const marksOf = (appearance: Appearance): string => keyOf(appearance.filter((value) => typeof value !== "boolean"));
const placeOf = ({ parent, key }: Place): string | undefined => parent && keyOf([parent.id, key]);

function countsOf(values: readonly unknown[]): Map<unknown, number> {
  const counts = new Map<unknown, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

function distanceOf(one: Either, other: Either): number {
  let distance = 0;
  for (const [trait, before] of (one.appearance as Appearance).entries()) {
    const after = other.appearance?.[trait];
    if (typeof before === "number" && typeof after === "number") distance += Math.min(FAR, Math.abs(before - after));
    else if (before !== after) distance += FAR;
  }
  return distance;
}
