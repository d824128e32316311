// `zstar conform` tests an implementation against the standard. This module turns the flags into the options of the
// runner in conformance/, and writes the reports.
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Command, Option } from "commander";
import type {
  ConformOptions,
  ProfileName,
  Report,
  SubjectRole,
  TestSubject,
  VariantName,
} from "../conformance/index.ts";
import { ROLE_FLAGS } from "../conformance/rerun.ts";
import { parseKeyValuePairs } from "../sdk/core/options.ts";
import { explainFileFailure } from "../sdk/core/printable.ts";
import { parseUrl } from "../sdk/core/url.ts";
import { checkUsage, EXIT_FAILURE, UsageError } from "./failure.ts";
import {
  addJoinFlags,
  type ClientFlags,
  gatherTokenOption,
  readFile,
  upstreamOptions,
  wholeNumber,
} from "./options.ts";
import { abortOnInterrupt } from "./signals.ts";

interface Flags
  extends ClientFlags,
    Partial<Record<"json" | "junit" | "html" | "knownFailures" | "gatherToken", string>> {
  variant?: VariantName[];
  profile?: ProfileName[];
  only?: string[];
  skip?: string[];
  seed: number;
  allVariants?: boolean;
  slow?: boolean;
  strict?: boolean;
  list?: boolean;
  quiet?: boolean;
  verbose?: boolean;
}

const ROLE_HELP: Record<SubjectRole, string> = {
  server: "start the command as a server, which prints `listening on URL`",
  program: "test the command as a program for `zstar host`",
  client: "test the command as a client of the URL that replaces {url}",
  codec: "test a codec, for which the command is an adapter",
  host: "test the command as a host of the program that replaces {program}",
  gatherer: "test the command as a gathering proxy for {url}",
  relay: "test the command as a proxy for {url}",
};

const commaList = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(",")];

export function addConform(program: Command): void {
  const command = program
    .command("conform")
    .showHelpAfterError("(put -- before a command that has flags of its own; --help shows the usage)")
    .summary("test a server, a hosted program, a client or a codec against the standard")
    .description("Test against the standard. Example: zstar conform --spawn -- python3 server.py --port 0")
    .usage(
      "[options] <url>\n       zstar conform [options] --spawn|--hosted|--client|--codec|--hosting|--gathering|--relay -- <command> [args...]",
    )
    .argument("[subject...]", "a server's URL, or after -- a command that no shell reads");
  for (const [role, flag] of Object.entries(ROLE_FLAGS)) command.option(flag, ROLE_HELP[role as SubjectRole]);
  command
    .addOption(
      new Option("--all-variants", "also test each other variant that is offered").conflicts(["variant", "binary"]),
    )
    .option(
      "--variant <name>",
      "text or binary, a slash, and stream, datagram or websocket; can be repeated",
      commaList,
    )
    .option(
      "--profile <name>",
      "fail unless it has core, binary, datagram, state, resume, scene, calls, lobby or accounts; can be repeated",
      commaList,
    )
    .option("--only <pattern>", "run only this case, group or requirement; * is any text; can be repeated", commaList)
    .option("--skip <pattern>", "skip this case, group or requirement", commaList)
    .option("--slow", "also run the cases that wait for timers or move megabytes")
    .option("--strict", "count warnings as failures")
    .option("--known-failures <file>", "cases that are expected to fail, one a line")
    .option("--seed <number>", "the seed for random values and losses", wholeNumber(0), 1)
    .option("--json <file>", "write the report as JSON; - is standard output")
    .option("--junit <file>", "write the report as JUnit XML")
    .option("--html <file>", "write the report as one HTML page")
    .option("--list", "list the cases, and run none")
    .option("--quiet", "print only the causes of what is wrong, and the totals")
    .addOption(new Option("--verbose", "print each case as it ends, and each failure in full").conflicts("quiet"))
    .addOption(gatherTokenOption("also test a gathered link"));
  addJoinFlags(command, 5).action(run);
}

async function run(words: string[], flags: Flags): Promise<void> {
  const { conform, htmlReport, junitReport, listCases } = await import("../conformance/index.ts");
  const { ConformView, printCases } = await import("./conform-view.ts");
  const role = roleOf(flags);
  if (flags.list) return checkUsage(() => printCases(listCases(role, flags)));
  const subject = subjectOf(role, words);
  const options = await checkUsage(() => optionsOf(subject, flags));
  const formats = {
    json: (report: Report) => `${JSON.stringify(report, null, 2)}\n`,
    junit: junitReport,
    html: htmlReport,
  };
  const reportFiles = (["json", "junit", "html"] as const).flatMap((name) =>
    flags[name] === undefined ? [] : [{ path: flags[name], format: formats[name] }],
  );
  if (new Set(reportFiles.map(({ path }) => path)).size < reportFiles.length)
    throw new UsageError("each report needs a file of its own");
  // Check that each file can be written before the run starts, so that a mistyped path does not waste the run.
  for (const { path } of reportFiles) writeReportFile(path, () => closeSync(openSync(path, "a")));

  const view = new ConformView(reportFiles.some(({ path }) => path === "-") ? process.stderr : process.stdout, flags);
  // The runner starts programs in their own process session, so they get no SIGHUP when the terminal closes. Turning
  // SIGHUP into SIGTERM makes the runner stop them.
  process.on("SIGHUP", () => process.kill(process.pid, "SIGTERM"));
  // If the process exits before the run has a result, for example on a closed pipe, the status must be a failure.
  process.exitCode = EXIT_FAILURE;
  const report = await checkUsage(() =>
    conform(subject, { ...options, signal: abortOnInterrupt(), onProgress: (progress) => view.show(progress) }),
  );
  for (const { path, format } of reportFiles) {
    if (path === "-") process.stdout.write(format(report));
    writeReportFile(path, () => writeFileSync(path, format(report)));
  }
  process.exitCode = report.ok ? 0 : EXIT_FAILURE;
  view.finish(report);
}

/** Returns the role that a flag such as `--spawn` selects, or undefined if no such flag is given. */
function roleOf(flags: Flags): SubjectRole | undefined {
  const given = Object.entries(ROLE_FLAGS).filter(([, flag]) => flag.slice(2) in flags);
  if (given.length > 1) throw new UsageError(`choose one of ${given.map(([, flag]) => flag).join(" and ")}`);
  return given[0]?.[0] as SubjectRole | undefined;
}

/** Turns the positional arguments into what is tested: a server's URL, or a command to start in the given role. */
function subjectOf(role: SubjectRole | undefined, words: string[]): TestSubject {
  if (role === undefined && words.length === 1) return words[0] as string;
  if (role === undefined)
    throw new UsageError("give one URL, or a mode and a command, as in: zstar conform --spawn -- ./server --port 0");
  if (words.length === 0) throw new UsageError(`${ROLE_FLAGS[role]} needs a command, after --`);
  if (/^(zstar[+\w]*|wss?):\/\//.test(words[0] as string))
    throw new UsageError(`${ROLE_FLAGS[role]} takes a command, not a URL`);
  return { [role]: words } as unknown as TestSubject;
}

function optionsOf(subject: TestSubject, flags: Flags): ConformOptions {
  const { only, skip, slow, strict, seed, name, token, gatherToken, ca, insecure } = flags;
  const defaultVariants = flags.binary ? [binaryVariantOf(subject)] : [];
  return {
    only,
    skip,
    slow,
    strict,
    seed,
    name,
    token,
    gatherToken,
    profiles: flags.profile,
    variants: flags.allVariants ? "all" : (flags.variant ?? defaultVariants),
    knownFailures:
      flags.knownFailures === undefined
        ? []
        : new TextDecoder().decode(readFile(flags.knownFailures)).split(/\r\n?|\n/),
    timeoutMs: flags.timeout,
    options: parseKeyValuePairs(flags.option),
    tls: upstreamOptions(flags).tls,
    rerunFlags: [...(ca === undefined ? [] : ["--ca", ca]), ...(insecure ? ["--insecure"] : [])],
  };
}

/**
 * Returns the variant that `--binary` selects. It is the binary encoding on the carrier that the subject's URL names,
 * or on a stream if the subject is a command.
 */
function binaryVariantOf(subject: TestSubject): VariantName {
  const carrier = typeof subject === "string" ? parseUrl(subject, "binary").carrier : "tcp";
  if (carrier === "websocket") return "binary/websocket";
  if (carrier === "udp") return "binary/datagram";
  return "binary/stream";
}

/** Makes the file's folder, calls `write`, and names the file in any error. Does nothing for `-`, which is standard output. */
export function writeReportFile(path: string, write: () => void): void {
  try {
    if (path === "-") return;
    mkdirSync(dirname(path), { recursive: true });
    write();
  } catch (error) {
    throw new Error(`cannot write ${path}: ${explainFileFailure(error)}`);
  }
}
