import { invalidArgument } from "../../protocol/errors.ts";
import type { Case } from "../case.ts";
import { Violation } from "../harness/outcomes.ts";
import type { SubjectRole } from "../report.ts";
import { PROFILES, type Profile, type ProfileName } from "../standard/profiles.ts";
import { type Variant, variantNamed } from "../variant.ts";
import { quote } from "../wire/describe.ts";

/** The profiles that a subject claims, together with those that they need, and what follows from that for a run. */
export class Claims {
  /** The profiles that the subject's role can have. */
  readonly possible: readonly Profile[];
  private readonly role: "server" | "client";
  private readonly claimed = new Set<ProfileName>();

  /** Throws a `TypeError` for a name that is not one of the role's profiles. */
  constructor(role: SubjectRole, names: readonly string[]) {
    this.role = role === "client" ? "client" : "server";
    this.possible = PROFILES.filter((profile) => role === this.role && profile[this.role] !== null);
    if (names.length > 0 && role !== this.role) {
      throw invalidArgument(`only a server or a client has profiles, and the subject is a ${role}`);
    }
    for (const name of names) {
      const profile = this.possible.find((one) => one.name === name);
      if (profile === undefined) {
        const choices = this.possible.map((one) => one.name).join(", ");
        throw invalidArgument(`a ${role} has no profile ${quote(String(name))}; choose from ${choices}`);
      }
      for (const implied of [profile.name, ...profile.needs]) this.claimed.add(implied);
    }
  }

  has(name: ProfileName | undefined): boolean {
    return name !== undefined && this.claimed.has(name);
  }

  /** Adds the variants that the claims need to those that the user has chosen, of which there is at least one. */
  withVariants(chosen: readonly Variant[]): Variant[] {
    const variants = new Set(chosen);
    if (this.has("binary") && !chosen.some(({ encoding }) => encoding === "binary")) {
      variants.add(variantNamed(`binary/${chosen[0]?.carrier}`));
    }
    if (this.has("datagram")) {
      variants.add(variantNamed("text/datagram"));
      if (this.has("binary")) variants.add(variantNamed("binary/datagram"));
    }
    return [...variants];
  }

  /** Returns the violation of a subject that lacks a profile which it claims. A case can cite a more precise rule. */
  violation(name: ProfileName, { requirements }: Pick<Case<never>, "requirements">, actual: string): Violation {
    const rule = requirements.find((id) => id.startsWith("PROFILE-")) ?? "PROFILE-1";
    const duty = rule === "PROFILE-1" ? this.possible.find((one) => one.name === name)?.[this.role] : "keeps this rule";
    return new Violation(rule, `a ${this.role} that ${duty}, since it claims ${name}`, actual);
  }
}

/** Returns the profile that a variant needs beyond the core. Binary on UDP counts as UDP. */
export function profileOfVariant({ encoding, carrier }: Variant): ProfileName | undefined {
  const added = carrier === "datagram" ? carrier : encoding;
  return PROFILES.find(({ variant }) => variant === added)?.name;
}
