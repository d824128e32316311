/**
 * Returns a repeatable replacement for `Math.random`. It is a counter, scrambled by the finaliser of MurmurHash3, and
 * is not fit for secrets.
 */
export function seededRandom(seed: number): () => number {
  let counter = scramble(seed);
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    return scramble(counter) / 2 ** 32;
  };
}

function scramble(given: number): number {
  const once = Math.imul(given ^ (given >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}
