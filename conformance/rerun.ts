// Builds the command that a report shows for running one failed case again.
import type { SubjectRole } from "./report.ts";

/** The flag of `zstar conform` that selects each role. */
export const ROLE_FLAGS: Readonly<Record<SubjectRole, string>> = {
  server: "--spawn",
  program: "--hosted",
  client: "--client",
  codec: "--codec",
  host: "--hosting",
  gatherer: "--gathering",
  relay: "--relay",
};

/** Joins words into a command line, quoted for a POSIX shell. */
export function shellWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

export interface Invocation {
  readonly role: SubjectRole;
  /** The subject's URL or command. It is undefined if the subject is a function. */
  readonly subject: string | readonly string[] | undefined;
  readonly seed: number;
  /** The other flags that a rerun needs, already quoted for a shell. */
  readonly flags: readonly string[];
}

/** `profile` is the claim that the case needs in order to fail. Other claims are left out, since they add variants. */
export function rerunCommand(
  { role, subject, seed, flags }: Invocation,
  id: string,
  variant: string | null,
  profile?: string,
): string {
  if (subject === undefined) {
    const options = {
      only: [id],
      ...(variant && { variants: [variant] }),
      ...(profile && { profiles: [profile] }),
      seed,
    };
    return `conform(subject, ${JSON.stringify(options)})`;
  }
  const own = shellWords(["--only", id, ...(variant === null ? [] : ["--variant", variant]), "--seed", String(seed)]);
  const last = shellWords(typeof subject === "string" ? [subject] : [ROLE_FLAGS[role], "--", ...subject]);
  return ["zstar conform", own, ...(profile === undefined ? [] : [`--profile ${profile}`]), ...flags, last].join(" ");
}
