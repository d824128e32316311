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
 * @param {string} id
 * @param {string} peerName
 * @param {[ours: number, peer: number][]} rounds
 * @returns {Result}
 */
export function summarise(id, peerName, rounds) {
  return {
    id,
    ours: median(rounds.map(([our]) => our)),
    peer: median(rounds.map(([, their]) => their)),
    ratio: median(rounds.map(([our, their]) => our / their)),
    peerName,
  };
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
  const results = Object.keys(peers).map((peerName, index) =>
    summarise(
      id,
      peerName,
      rounds.map((round) => /** @type {[number, number]} */ ([round[0], round[index + 1]])),
    ),
  );
  return results.reduce((fastest, result) => (result.peer > fastest.peer ? result : fastest));
}
