/** @typedef {{ id: string, ours: number, peer: number, ratio: number, peerName: string }} Result */

const ROUNDS = 15;
const ROUND_MS = 100;

/** @param {number[]} numbers */
function median(numbers) {
  return /** @type {number} */ (numbers.toSorted((a, b) => a - b)[numbers.length >> 1]);
}

/** @param {() => unknown} work @returns {number} how often a second it runs */
function rate(work) {
  const start = performance.now();
  let runs = 0;
  for (; performance.now() - start < ROUND_MS; runs++) work();
  return (1000 * runs) / (performance.now() - start);
}

/**
 * Runs ours and the peers in turn, round after round, and compares ours with the fastest peer.
 *
 * @param {string} id
 * @param {number} unitsPerRun
 * @param {() => unknown} ours
 * @param {Record<string, () => unknown>} peers
 * @returns {Result}
 */
export function compareRates(id, unitsPerRun, ours, peers) {
  const sides = [ours, ...Object.values(peers)];
  // The first three rounds warm the compiler up.
  const rounds = Array.from({ length: ROUNDS + 3 }, () => sides.map((work) => rate(work) * unitsPerRun)).slice(3);
  const results = Object.keys(peers).map((peerName, index) => {
    const pairs = rounds.map((round) => /** @type {[number, number]} */ ([round[0], round[index + 1]]));
    return {
      id,
      ours: median(pairs.map(([our]) => our)),
      peer: median(pairs.map(([, their]) => their)),
      ratio: median(pairs.map(([our, their]) => our / their)),
      peerName,
    };
  });
  return results.reduce((fastest, result) => (result.peer > fastest.peer ? result : fastest));
}
