import { KINDS, type Kind } from "./pieces.ts";
import { type Random, randomBelow } from "./random.ts";

/** The source of pieces. A bag gives out all seven kinds before it repeats one, so nobody waits long for an I. */
export interface Bag {
  readonly random: Random;
  readonly left: Kind[];
}

export function createBag(seed: number): Bag {
  return { random: { seed }, left: [] };
}

export function draw({ random, left }: Bag): Kind {
  if (left.length === 0) left.push(...KINDS);
  return left.splice(randomBelow(random, left.length), 1)[0] as Kind;
}
