// The runner's two main functions. `conform` checks its arguments, creates a `Subject` for the role (subjects/), and
// lets a `TestRun` take it through its cases (cases/). The cases talk to the subject through harness/ and carriers/,
// and a `ResultCollector` builds the report.
import { invalidArgument } from "../protocol/errors.ts";
import { MAX_DELAY } from "../sdk/core/clock.ts";
import { checkOptions } from "../sdk/core/options.ts";
import type { TlsTrust } from "../sdk/core/url.ts";
import { parseUrl } from "../sdk/core/url.ts";
import { CASES } from "./cases/index.ts";
import { START_TIMEOUTS } from "./harness/attempt.ts";
import { Secrets } from "./harness/secrets.ts";
import { KnownFailures } from "./known-failures.ts";
import { assessProfiles } from "./profiles/assess.ts";
import { Claims } from "./profiles/claims.ts";
import type { Report, SubjectRole } from "./report.ts";
import { ROLE_FLAGS, rerunCommand, shellWords } from "./rerun.ts";
import { OUTPUT_CASE, type Progress, ResultCollector } from "./result-collector.ts";
import { TestRun } from "./run.ts";
import { Selection } from "./selection.ts";
import type { ProfileName } from "./standard/profiles.ts";
import type { Command } from "./subjects/child-program.ts";
import { clientSubject } from "./subjects/client.ts";
import { type Adapter, codecSubject } from "./subjects/codec.ts";
import { intermediarySubject } from "./subjects/intermediary.ts";
import type { Starter } from "./subjects/launch.ts";
import { programSubject } from "./subjects/program.ts";
import { ServerSubject } from "./subjects/server.ts";
import type { Subject, SubjectSettings } from "./subjects/subject.ts";
import { VARIANTS, type Variant, type VariantName, variantNamed } from "./variant.ts";

/** What to test: a server's URL, or one role with the command or function that starts it. */
export type TestSubject =
  | string
  | URL
  | { readonly server: Starter<void> }
  | { readonly program: Command }
  | { readonly client: Starter<string> }
  | { readonly codec: Command | Adapter }
  | { readonly host: Starter<string[]> }
  | { readonly gatherer: Starter<string> }
  | { readonly relay: Starter<string> };

/** Options of {@link conform}. */
export interface ConformOptions {
  /**
   * The variants to test, which the subject must offer. The default is the URL's variant, or else `text/stream`.
   * `"all"` adds every other variant that the subject offers.
   */
  readonly variants?: readonly VariantName[] | "all" | undefined;
  /**
   * The profiles that a server or a client claims. A case that finds one of them missing fails, where it would otherwise
   * be not applicable. `binary` and `datagram` add their variants.
   */
  readonly profiles?: readonly ProfileName[] | undefined;
  /** Runs only these cases. Each entry is a case id, a group or a requirement id, and `*` matches any text. */
  readonly only?: readonly string[] | undefined;
  /** Cases to leave out, named as in `only`. */
  readonly skip?: readonly string[] | undefined;
  /** Also run the cases that wait out the standard's timers or move megabytes. */
  readonly slow?: boolean | undefined;
  /** Count warnings as failures. */
  readonly strict?: boolean | undefined;
  /** The lines of a known-failures file. */
  readonly knownFailures?: readonly string[] | undefined;
  /** The seed for random values and simulated packet loss. The default is 1. */
  readonly seed?: number | undefined;
  /**
   * How long an answer may take. The default is 5,000. Starting a subject may take six times as long. Once a case has
   * failed by waiting that long, later answers get a tenth of it, but at least 500.
   */
  readonly timeoutMs?: number | undefined;
  /** The player name that the runner uses. */
  readonly name?: string | undefined;
  /** The token for the server's login. Reports mask it. */
  readonly token?: string | undefined;
  /** More options for the greeting. */
  readonly options?: Readonly<Record<string, string>> | undefined;
  /** The token that the server requires for a gathered link. */
  readonly gatherToken?: string | undefined;
  /** The certificates to trust over TLS. */
  readonly tls?: TlsTrust | undefined;
  /** The folder in which a command starts. */
  readonly cwd?: string | undefined;
  /** Changes to a command's environment. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Called when a variant or a case begins, and with each result. */
  readonly onProgress?: ((progress: Progress) => void) | undefined;
  /** Ends the run early, with a report of what was done. */
  readonly signal?: AbortSignal | undefined;
  /** @internal More arguments for the command that reruns a case. */
  readonly rerunFlags?: readonly string[] | undefined;
}

/** What a case is about. */
export interface CaseInfo {
  /** The case's id, such as `text/floats`. */
  readonly id: string;
  /** What the case checks, in one line. */
  readonly title: string;
  /** The ids of the requirements that the case cites. */
  readonly requirements: readonly string[];
  /** The variants that the case runs on. The list is empty for a codec. */
  readonly variants: readonly VariantName[];
  /** Whether the case runs only with `slow`, or when `only` names its full id. */
  readonly isSlow: boolean;
}

const DEFAULT_TIMEOUT_MS = 5000;

/**
 * Lists the cases for a role, in the order in which they run.
 *
 * @throws A `TypeError` with the code `invalid-argument` for an unknown role, or a filter that matches no case.
 * @example
 * ```ts
 * for (const { id, title } of listCases("server", { only: ["text"] })) console.log(id, title);
 * ```
 */
export function listCases(
  role: SubjectRole = "server",
  { only = [], skip = [] }: Pick<ConformOptions, "only" | "skip"> = {},
): CaseInfo[] {
  if (!Object.hasOwn(CASES, role)) {
    throw invalidArgument(`there is no role ${role}; choose from ${Object.keys(CASES).join(", ")}`);
  }
  const possible = possibleVariants(role);
  const cases = CASES[role].map(({ id, title, requirements, on = () => true, isSlow = false }) => {
    return { id, title, requirements, variants: possible.filter(on).map(({ name }) => name), isSlow };
  });
  if (role !== "codec") cases.push({ ...OUTPUT_CASE, variants: possible.map(({ name }) => name), isSlow: false });
  const selection = new Selection(cases, only, skip, true);
  return cases.filter((one) => selection.wants(one));
}

/**
 * Tests an implementation against the standard. The promise resolves to a report however badly the subject behaves.
 *
 * @throws A `TypeError` with the code `invalid-argument` if the subject or an option is invalid.
 * @example
 * ```ts
 * const report = await conform("zstar://127.0.0.1:7777/", { variants: "all" });
 * if (!report.ok) console.error(textReport(report));
 * ```
 */
export async function conform(subject: TestSubject, options: ConformOptions = {}): Promise<Report> {
  checkOptions("conform", options, {
    variants: true,
    profiles: true,
    only: true,
    skip: true,
    slow: true,
    strict: true,
    knownFailures: true,
    seed: true,
    timeoutMs: true,
    name: true,
    token: true,
    options: true,
    gatherToken: true,
    tls: true,
    cwd: true,
    env: true,
    signal: true,
    onProgress: true,
    rerunFlags: true,
  });
  const { seed = 1, timeoutMs = DEFAULT_TIMEOUT_MS, variants = [], token, gatherToken, signal } = options;
  if (!Number.isInteger(seed)) throw invalidArgument("the seed must be a whole number");
  if (!(timeoutMs > 0 && timeoutMs * START_TIMEOUTS <= MAX_DELAY)) throw invalidArgument("the timeout is out of range");
  for (const name of ["only", "skip", "knownFailures", "variants", "profiles"] as const) {
    const list = options[name] ?? [];
    if (!Array.isArray(list) && !(name === "variants" && list === "all")) {
      throw invalidArgument(`${name} must be a list of strings`);
    }
  }
  const [role, source] = splitSubject(subject);
  const secrets = new Secrets([token, gatherToken]);
  const cases = listCases(role);
  const claims = new Claims(role, options.profiles ?? []);
  const named = variants === "all" ? [] : [...new Set(variants)].map(variantNamed);
  const unfit = named.find(({ name }) => !cases[0]?.variants.includes(name));
  if (unfit !== undefined) throw invalidArgument(`a ${role} cannot be tested on ${unfit.name}`);

  const selection = new Selection(cases, options.only ?? [], options.skip ?? [], options.slow ?? false);
  const invocation = {
    role,
    subject: typeof source === "function" ? undefined : source,
    seed,
    flags: rerunFlags(options),
  };
  const collector = new ResultCollector({
    hasVariants: role !== "codec",
    strict: options.strict ?? false,
    known: new KnownFailures(
      options.knownFailures ?? [],
      cases.map(({ id }) => id),
    ),
    claims,
    selection,
    secrets,
    rerun: (id, variant, lacks) => secrets.mask(rerunCommand(invocation, id, variant, lacks)),
    onProgress: options.onProgress,
  });
  const settings: SubjectSettings = {
    name: options.name ?? "zstar-conform",
    options: Object.entries({ ...options.options, ...(token !== undefined && { token }) }).map((pair) =>
      pair.join("="),
    ),
    claims,
    gatherToken,
    tls: options.tls,
    processOptions: { cwd: options.cwd, env: options.env, onStandardError: (text) => collector.addStandardError(text) },
  };

  const tested = createSubject(role, source, settings);
  const startedAt = performance.now();
  const canRestart = typeof source !== "string";
  const canProbe = role === "server" || role === "client";
  await new TestRun(tested, collector, { seed, timeoutMs, secrets, signal, selection, claims, canRestart, canProbe })
    .test(named, variants === "all")
    .catch((error) => {
      if (!signal?.aborted) throw error;
      collector.giveUp("the run was interrupted");
    });

  const total = collector.total();
  return {
    format: 1,
    role,
    subject: secrets.mask(describeSource(source)),
    seed,
    ...total,
    profiles: assessProfiles({ role, ...total }, cases, claims),
    durationMs: Math.round(performance.now() - startedAt),
  };
}

type Source = string | Starter<never>;

function describeSource(source: Source): string {
  if (typeof source === "function") return "a function";
  return typeof source === "string" ? source : shellWords(source);
}

function possibleVariants(role: SubjectRole): readonly Variant[] {
  if (role === "codec") return [];
  // A hosted program has only its pipes, so only the two stream variants apply.
  return role === "program" ? VARIANTS.slice(0, 2) : VARIANTS;
}

function splitSubject(subject: TestSubject): [SubjectRole, Source] {
  if (typeof subject === "string" || subject instanceof URL) return ["server", String(subject)];
  const [[role = "", source] = [], ...others] = Object.entries(subject ?? {});
  if (!Object.hasOwn(ROLE_FLAGS, role) || others.length > 0) {
    throw invalidArgument(`give a URL, or an object with one of ${Object.keys(ROLE_FLAGS).join(", ")}`);
  }
  const isCommand = Array.isArray(source) && source[0] && source.every((word) => typeof word === "string");
  if (isCommand || (typeof source === "function" && role !== "program")) return [role as SubjectRole, source];
  throw invalidArgument(
    `${role} must be a list of a program and its arguments${role === "program" ? "" : ", or a function"}`,
  );
}

function createSubject(role: SubjectRole, source: Source, settings: SubjectSettings): Subject {
  if (typeof source === "string") return new ServerSubject(parseUrl(source), settings);
  if (role === "server") return new ServerSubject(source as Starter<void>, settings);
  if (role === "program") return programSubject(source as Command, settings);
  if (role === "client") return clientSubject(source as Starter<string>, settings);
  if (role === "codec") return codecSubject(source as Command | Adapter, settings);
  return intermediarySubject(role, source, settings);
}

function rerunFlags({
  strict,
  timeoutMs,
  name,
  token,
  gatherToken,
  options = {},
  rerunFlags = [],
}: ConformOptions): string[] {
  const words = [
    ...(timeoutMs === undefined || timeoutMs === DEFAULT_TIMEOUT_MS ? [] : ["--timeout", String(timeoutMs / 1000)]),
    ...(strict ? ["--strict"] : []),
    ...(name === undefined ? [] : ["--name", name]),
    ...Object.entries(options).flatMap((pair) => ["--option", pair.join("=")]),
    ...rerunFlags,
  ];
  return [
    ...(words.length > 0 ? [shellWords(words)] : []),
    ...(token === undefined ? [] : ['--token "$ZSTAR_TOKEN"']),
    ...(gatherToken === undefined ? [] : ['--gather-token "$ZSTAR_GATHER_TOKEN"']),
  ];
}
