// Finds the name that a person probably meant.

/** Longer names are not compared, because a server chooses some of them and the work grows with the square. */
const MAX_LENGTH = 64;

/** Returns the candidate that differs from `name` only in case or by a slip or two, if there is one. */
export function closestName(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = name.length < 8 ? 2 : 3;
  for (const candidate of candidates) {
    if (candidate === name || Math.max(name.length, candidate.length) > MAX_LENGTH) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance >= bestDistance) continue;
    best = candidate;
    bestDistance = distance;
  }
  return best;
}

/** Returns "; did you mean X?" for the closest candidate, or else the empty string. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const closest = closestName(name, candidates);
  return closest === undefined ? "" : `; did you mean ${closest}?`;
}

/** Counts the insertions, deletions, replacements and swaps of neighbours that turn one text into the other. */
function editDistance(from: string, to: string): number {
  const rows: number[][] = [];
  const at = (row: number, column: number): number =>
    row === 0 || column === 0 ? row + column : (rows[row - 1]?.[column - 1] as number);
  for (let row = 1; row <= from.length; row++) {
    const cells: number[] = [];
    rows.push(cells);
    for (let column = 1; column <= to.length; column++) {
      const replacing = at(row - 1, column - 1) + (from[row - 1] === to[column - 1] ? 0 : 1);
      const isSwap = row > 1 && column > 1 && from[row - 1] === to[column - 2] && from[row - 2] === to[column - 1];
      const swapping = isSwap ? at(row - 2, column - 2) + 1 : replacing;
      cells.push(Math.min(replacing, swapping, at(row - 1, column) + 1, at(row, column - 1) + 1));
    }
  }
  return at(from.length, to.length);
}
