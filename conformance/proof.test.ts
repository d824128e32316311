// Why the runner can be trusted: it covers every MUST, and each of its cases catches something.
// @module-tag slow
import { describe, expect, test } from "vitest";
import { broken } from "./broken/broken.fixture.ts";
import { conform, listCases, textReport } from "./index.ts";
import { ROLE_FLAGS } from "./rerun.ts";
import { requirements } from "./standard/requirements.ts";
import { UNOBSERVABLE } from "./standard/unobservable.ts";

const cases = Object.keys(ROLE_FLAGS).flatMap((role) => listCases(role).map((one) => ({ ...one, role })));
const musts = [...requirements.values()].filter(({ level }) => level === "MUST").map(({ id }) => id);
const cited = new Set(cases.flatMap((one) => one.requirements));

describe("coverage", () => {
  test("every MUST has a case, or else a reason why it cannot be seen", () => {
    expect(musts.filter((id) => !cited.has(id)).sort()).toEqual(Object.keys(UNOBSERVABLE).sort());
    expect(musts.length).toBeGreaterThan(140);
  });

  test("every case cites requirements that exist, and one that it can break", () => {
    const levelsOf = (one) => one.requirements.map((id) => requirements.get(id)?.level);
    expect(
      cases.filter((one) => levelsOf(one).includes(undefined) || levelsOf(one).every((level) => level === "MAY")),
    ).toEqual([]);
  });

  test("no role has an id twice", () => {
    const ids = cases.map(({ role, id }) => `${role} ${id}`);
    expect(ids.filter((id, index) => ids.indexOf(id) !== index)).toEqual([]);
  });

  test("every MUST that has a case has a broken implementation for such a case", () => {
    const isCiting = ({ role, id, requirement }) =>
      cases.some((one) => one.role === role && one.id === id && one.requirements.includes(requirement));
    expect(broken.filter((one) => !isCiting(one)).map(({ requirement, id }) => `${requirement} ${id}`)).toEqual([]);
    expect(musts.filter((id) => cited.has(id) && !broken.some(({ requirement }) => requirement === id))).toEqual([]);
  });

  test("so has every case that is a script", () => {
    const scripts = new Set(cases.filter(({ role }) => role !== "codec").map(({ id }) => id));
    expect([...scripts].filter((id) => !broken.some((one) => one.id === id))).toEqual([]);
  });
});

test.concurrent.for(broken)(
  "$id catches, by $requirement, a $role that $description",
  { timeout: 180_000 },
  async (one, { expect }) => {
    const only = one.id === "output/everything" ? ["handling/pong"] : [one.id];
    const report = await conform(one.subject, { ...one.options, only, strict: true });
    const findings = report.results.find(({ id }) => id === one.id)?.findings ?? [];
    expect(
      findings.flatMap(({ requirement, seenAs }) => [requirement.id, seenAs]),
      textReport(report),
    ).toContain(one.requirement);
    expect(report.ok).toBe(false);
  },
);

const controls = new Map(broken.map((one) => [one.original, one]));

test.concurrent.for([...controls.keys()])(
  "with no flaw, the same cases pass: %s",
  { timeout: 180_000 },
  async (key, { expect }) => {
    const { correct, options } = controls.get(key);
    const only = broken.filter((one) => one.original === key).map(({ id }) => id);
    const report = await conform(correct, { ...options, only, strict: true, timeoutMs: 30_000 });
    expect(report.ok, textReport(report)).toBe(true);
  },
);
