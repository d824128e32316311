// Timing and statistics that the benchmark groups share. zstar and its peers run in alternating rounds, and a result is
// the median of the rounds' ratios, so that a noisy machine affects both sides alike.

/**
 * One row of the output. `ours` is zstar's figure, and `peer` is that of the library or target named `peerName`.
 *
 * @typedef {{ id: string, ours: number, peer: number, ratio: number, peerName: string }} Result
 */

const ROUNDS = 15;
const ROUND_MS = 100;

/** @param {number[]} numbers */
function median(numbers) {
  return /** @type {number} */ (numbers.toSorted((a, b) => a - b)[numbers.length >> 1]);
}

/**
 * Calls `work` repeatedly for one round, and returns the calls per second.
 *
 * @param {() => unknown} work
 */
function rate(work) {
  const start = performance.now();
  let runs = 0;
  for (; performance.now() - start < ROUND_MS; runs++) work();
  return (1000 * runs) / (performance.now() - start);
}

/**
 * Reduces the figures of several rounds to one result, by taking medians.
 *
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
 * Runs zstar's function and each peer's in turn for many rounds, and compares zstar with the fastest peer.
 *
 * @param {string} id
 * @param {number} unitsPerRun
 * @param {() => unknown} ours
 * @param {Record<string, () => unknown>} peers
 * @returns {Result}
 */
export function compareRates(id, unitsPerRun, ours, peers) {
  const sides = [ours, ...Object.values(peers)];
  // The first three rounds only warm up the JIT compiler, and are discarded.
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
