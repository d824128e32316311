/**
 * The whole state of a seeded random generator. It is plain data, so that a game can be stored, copied and replayed.
 */
export interface Random {
  seed: number;
}

/** A whole number from 0 to `count - 1`, by the generator Mulberry32. */
export function randomBelow(random: Random, count: number): number {
  random.seed = (random.seed + 0x6d2b79f5) | 0;
  let bits = Math.imul(random.seed ^ (random.seed >>> 15), random.seed | 1);
  bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
  return Math.floor((((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32) * count);
}

export function randomSeed(random: Random): number {
  return randomBelow(random, 2 ** 32);
}
