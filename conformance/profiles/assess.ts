// Decides from a run's results which profiles the subject has met.
import type { CaseInfo } from "../conform.ts";
import type { ProfileResult, Report, Result } from "../report.ts";
import { PROFILES, type Profile, type ProfileName } from "../standard/profiles.ts";
import { type VariantName, variantNamed } from "../variant.ts";
import { count } from "../wire/describe.ts";
import { type Claims, profileOfVariant } from "./claims.ts";

type Run = Pick<Report, "role" | "variants" | "results">;
type Standing = Pick<ProfileResult, "status" | "reason">;

/** Returns one entry for each profile of the subject's role. `cases` lists all the cases of that role. */
export function assessProfiles(run: Run, cases: readonly CaseInfo[], claims: Claims): ProfileResult[] {
  const assessed: ProfileResult[] = [];
  for (const profile of claims.possible) {
    const isClaimed = claims.has(profile.name);
    const own = assess(profile, run, cases, isClaimed);
    const unmetNeeds = assessed.filter(({ name, status }) => profile.needs.includes(name) && status !== "met");
    const unmet = unmetNeeds.find(({ status }) => status !== "untested") ?? unmetNeeds[0];
    const isDecisive = own.status === "met" || (own.status === "untested" && unmet?.status === "lacking");
    const standing = unmet && isDecisive ? { status: unmet.status, reason: `it needs ${unmet.name}` } : own;
    assessed.push({ name: profile.name, isClaimed, ...standing });
  }
  return assessed;
}

function assess(profile: Profile, run: Run, cases: readonly CaseInfo[], isClaimed: boolean): Standing {
  const tested = run.variants.filter(({ absence }) => absence === undefined).map(({ name }) => name);
  const belongs = (id: string, variant: VariantName): boolean =>
    profilesOf(id, variant, variant === tested[0]).includes(profile.name);
  const results = run.results.filter(({ id, variant }) => variant !== null && belongs(id, variant));

  const lacking = run.results.find(({ lacks }) => lacks === profile.name);
  if (lacking !== undefined) {
    const reason = lacking.reason ?? lacking.findings[0]?.actual ?? "";
    return { status: isClaimed ? "failed" : "lacking", reason };
  }
  // A case that fails for the lack of another profile says nothing about this one.
  const failed = results.filter((result) => hasFailed(result) && result.lacks === undefined);
  if (failed.length > 0) return { status: "failed", reason: `${count(failed.length, "case")} failed` };

  const absent = run.variants.find(({ name, absence }) => {
    return absence !== undefined && profileOfVariant(variantNamed(name)) === profile.name;
  });
  if (results.length === 0 && absent?.absence !== undefined) return { status: "lacking", reason: absent.absence };

  const due = tested.flatMap((variant) =>
    cases.filter(({ id, variants, isSlow }) => !isSlow && variants.includes(variant) && belongs(id, variant)),
  );
  const slowIds = cases.filter(({ isSlow }) => isSlow).map(({ id }) => id);
  const missing = due.length - results.filter(({ id }) => !slowIds.includes(id)).length;
  if (due.length === 0) return { status: "untested", reason: "none of its variants was tested" };
  if (missing > 0) return { status: "untested", reason: `${count(missing, "case")} did not run` };
  if (results.every(({ verdict }) => verdict === "not-applicable")) {
    return { status: "untested", reason: "none of its cases is applicable" };
  }
  if (!isClaimed && !profile.observable.includes(run.role)) {
    return { status: "untested", reason: `the runner cannot see whether a ${run.role} has it` };
  }
  return { status: "met" };
}

/** A known failure still counts, since the subject breaks the rule all the same. */
const hasFailed = ({ verdict, isUnexpected }: Result): boolean =>
  verdict === "fail" || (verdict === "warning" && isUnexpected);

/**
 * Returns the profiles that a case counts for on a variant. The first variant always counts for the core. On a later
 * one, a failure counts only against the encoding or the carrier that the variant adds.
 */
function profilesOf(id: string, variant: VariantName, isFirst: boolean): ProfileName[] {
  const byGroup = PROFILES.find(({ groups }) => groups.some((group) => id.startsWith(`${group}/`)));
  if (byGroup !== undefined) return [byGroup.name];
  const added = profileOfVariant(variantNamed(variant));
  if (added === undefined) return ["core"];
  return isFirst ? ["core", added] : [added];
}
