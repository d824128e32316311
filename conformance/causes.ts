// Groups the findings of a run by their cause, for the summary with which every report begins.
import type { Cause, Finding, Result } from "./report.ts";

interface Sighting {
  readonly result: Result;
  readonly finding: Finding;
}

/** Returns the causes of all failures and warnings that are not known: failures first, and then the widest first. */
export function groupByCause(results: readonly Result[]): Cause[] {
  const groups = new Map<string, Sighting[]>();
  for (const result of results.filter(({ isKnown }) => !isKnown)) {
    for (const finding of result.findings) {
      const { id } = finding.requirement;
      // One requirement covers every profile, but each profile that is missing is a cause of its own.
      const key = id === "PROFILE-1" ? `${id} ${result.lacks}` : id;
      groups.set(key, [...(groups.get(key) ?? []), { result, finding }]);
    }
  }
  const isWarning = ({ requirement }: Cause): number => Number(requirement.level !== "MUST");
  return [...groups.values()]
    .map(toCause)
    .sort((one, other) => isWarning(one) - isWarning(other) || other.cases.length - one.cases.length);
}

function toCause(sightings: readonly Sighting[]): Cause {
  const isOnTopic = ({ result, finding }: Sighting): boolean => result.requirements.includes(finding.requirement.id);
  const length = ({ finding }: Sighting): number => finding.expected.length + finding.actual.length;
  // The clearest example is the shortest one from a case that is about the requirement.
  const clearest = sightings.toSorted(
    (one, other) => Number(isOnTopic(other)) - Number(isOnTopic(one)) || length(one) - length(other),
  )[0] as Sighting;
  const results = new Set([clearest, ...sightings].map(({ result }) => result));
  return {
    requirement: clearest.finding.requirement,
    cases: [...results].map(({ id, variant }) => ({ id, variant })),
    example: clearest.finding,
  };
}
