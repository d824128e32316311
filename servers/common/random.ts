/**
 * The whole state of a seeded random generator. It is plain data, so it is undone and stored with the rest of a game's
 * state.
 */
export interface Dice {
  seed: number;
}

/** Returns the next random number from `min` up to but not including `max`. The algorithm is Mulberry32. */
export function roll(dice: Dice, min = 0, max = 1): number {
  dice.seed = (dice.seed + 0x6d2b79f5) | 0;
  let bits = Math.imul(dice.seed ^ (dice.seed >>> 15), dice.seed | 1);
  bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
  return min + ((max - min) * ((bits ^ (bits >>> 14)) >>> 0)) / 2 ** 32;
}

/** Returns a random item, or undefined if there is none. */
export function pick<Item>(dice: Dice, items: readonly Item[]): Item | undefined {
  return items[Math.floor(roll(dice, 0, items.length))];
}
