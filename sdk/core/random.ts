/** Numbers from 0 up to 1 that a seed determines: a counter, scrambled by MurmurHash3's finaliser. */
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
