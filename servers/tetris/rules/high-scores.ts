// Ranks the results of solo games.

export const HIGH_SCORES = 5;

export interface Result {
  readonly name: string;
  readonly score: number;
}

/** The best results, with one for each name. If two scores are equal, the earlier one stays ahead. */
export function ranked(results: readonly Result[]): Result[] {
  return results
    .toSorted((a, b) => b.score - a.score)
    .filter(({ name }, index, all) => all.findIndex((other) => other.name === name) === index)
    .slice(0, HIGH_SCORES)
    .map((result) => ({ ...result }));
}
