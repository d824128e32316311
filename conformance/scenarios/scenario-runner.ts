import { invalidArgument } from "../../protocol/errors.ts";
import { MAX_DELAY } from "../../sdk/core/clock.ts";
import { checkOptions } from "../../sdk/core/options.ts";
import { messageOf, printable } from "../../sdk/core/printable.ts";
import { parseUrl, type Target } from "../../sdk/core/url.ts";
import type { Trial } from "../../sdk/tools/scenario/from-capture/convert.ts";
import { type Outcome, playScenario } from "../../sdk/tools/scenario/run/run.ts";
import { maskTokenOptions, Secrets as ScenarioSecrets } from "../../sdk/tools/scenario/secrets.ts";
import type { Scenario } from "../../sdk/tools/scenario/steps.ts";
import { dial } from "../../sdk/transport/dial.ts";
import { Attempt } from "../harness/attempt.ts";
import { Unreachable } from "../harness/outcomes.ts";
import { Secrets } from "../harness/secrets.ts";
import type { Command } from "../subjects/child-program.ts";
import { LaunchedSubject, type Starter } from "../subjects/launch.ts";
import { onVariant, type Variant, variantNamed } from "../variant.ts";
import type { HostedProgram } from "./hosted-program.ts";
import { playWithReplays } from "./replays.ts";
import type { ScenarioFailure, ScenarioOptions, ScenarioResult, ScenarioSubject } from "./types.ts";

const DEFAULT_TIMEOUT_MS = 5000;
const KEPT_ERROR_CHARACTERS = 65_536;

/** One run of one file. The members of `Trial` are there for `scenarioFromCapture`, which loosens a failed line. */
export interface Played extends Trial {
  readonly result: ScenarioResult;
}

/** What one server or program has made of a file, or of its first lines. */
interface Run {
  readonly outcome: Outcome;
  readonly failure: ScenarioFailure | undefined;
  readonly standardError: string;
}

/** Gives each scenario a server in the conformance runner's way, plays it with the SDK's client, and words the result. */
export class ScenarioRunner {
  readonly environment: Readonly<Record<string, string | undefined>>;
  private readonly subject: ScenarioSubject;
  private readonly options: ScenarioOptions;
  private readonly variant: Variant | undefined;
  private readonly timeoutMs: number;
  /** Where a server that is already running can be reached. */
  private readonly target: Target | undefined;

  /** Throws a `TypeError` for a bad subject or option. `owner` is the public function's name. */
  constructor(owner: string, subject: ScenarioSubject, options: ScenarioOptions) {
    checkOptions(owner, options, {
      variant: true,
      timeoutMs: true,
      token: true,
      options: true,
      tls: true,
      cwd: true,
      env: true,
      onResult: true,
      signal: true,
    });
    const { timeoutMs = DEFAULT_TIMEOUT_MS, variant } = options;
    if (!(timeoutMs > 0 && timeoutMs <= MAX_DELAY / 10)) throw invalidArgument("the timeout is out of range");
    this.subject = subject;
    this.options = options;
    this.timeoutMs = timeoutMs;
    this.environment = { ...process.env, ...options.env };
    this.variant = variant === undefined ? undefined : variantNamed(variant);
    if (typeof subject === "string" || subject instanceof URL) this.target = this.onVariant(parseUrl(subject));
    else checkStarter(subject);
  }

  async play(file: string, scenario: Scenario): Promise<Played> {
    const { token, onResult } = this.options;
    const startedAt = performance.now();
    // A host must not offer calls unless its program answers them (CALL-14), and a scenario that makes one says so.
    const calls = scenario.steps.some(
      (step) => step.kind === "call" || (step.kind === "send" && step.message.name === "call"),
    );
    const playSteps = (steps: Scenario["steps"]): Promise<Run> => this.playOnce({ ...scenario, steps }, calls);
    const isHosted = this.target === undefined && "program" in (this.subject as object);
    const run = await (isHosted ? playWithReplays(scenario.steps, playSteps) : playSteps(scenario.steps));
    const { outcome, failure, standardError } = run;

    const { secrets, doubts, failed } = outcome;
    for (const secret of [token, ...scenario.environment.values()]) secrets.add(secret);
    const clean = (text: string): string => printable(maskTokenOptions(secrets.mask(text)));
    const result = {
      file,
      failure: failure && {
        line: failure.line,
        source: failure.source && clean(failure.source),
        expected: clean(failure.expected),
        actual: clean(failure.actual),
        details: failure.details.map(clean),
      },
      warnings: doubts.map(({ place, text }) => clean(`line ${place.line}: ${text}`)),
      standardError: secrets.mask(standardError),
      durationMs: Math.round(performance.now() - startedAt),
    };
    onResult?.(result);
    return { result, failed, isBroken: failure !== undefined && failed === undefined };
  }

  private async playOnce(scenario: Scenario, calls: boolean): Promise<Run> {
    const { cwd, env, token, options, tls, signal } = this.options;
    let standardError = "";
    const onStandardError = (text: string): void => {
      standardError = (standardError + text).slice(-KEPT_ERROR_CHARACTERS);
    };
    let launched: LaunchedSubject | undefined;
    let program: HostedProgram | undefined;
    let outcome: Outcome = { failed: undefined, doubts: [], secrets: new ScenarioSecrets() };
    let failure: ScenarioFailure | undefined;
    try {
      signal?.throwIfAborted();
      let { target } = this;
      if (target === undefined) {
        const subject = this.subject as { server?: Starter<void>; program?: Command };
        const processOptions = { cwd, env, onStandardError };
        if (subject.program !== undefined) {
          const { HostedProgram } = await import("./hosted-program.ts");
          program = new HostedProgram(subject.program, calls, processOptions);
        }
        const starter = subject.server ?? (() => (program as HostedProgram).start());
        launched = new LaunchedSubject(starter, undefined, processOptions);
        target = await this.locate(launched);
      }
      const { url, encoding } = target;
      const { timeoutMs } = this;
      outcome = await playScenario(scenario, {
        dial,
        url: url.href,
        encoding,
        timeoutMs,
        token,
        options,
        tls,
        signal,
        program,
      });
      failure = program === undefined ? failureOf(outcome, launched?.ending) : failureOfProgram(outcome, program);
    } catch (error) {
      if (signal?.aborted) failure = failureOutsideLines("the scenario to run to its end", "an interruption");
      else if (error instanceof Unreachable) failure = failureOutsideLines("the server to start", error.message);
      else throw error;
    } finally {
      await launched?.stop();
    }
    return { outcome: failure === undefined ? outcome : { ...outcome, programEnd: undefined }, failure, standardError };
  }

  private async locate(launched: LaunchedSubject): Promise<Target> {
    const { signal } = this.options;
    const timeoutMs = Math.max(this.timeoutMs, DEFAULT_TIMEOUT_MS);
    const attempt = new Attempt("start", { seed: 0, timeoutMs, secrets: new Secrets([]), signal });
    try {
      return this.onVariant(await launched.target(attempt));
    } catch (error) {
      throw error instanceof TypeError ? new Unreachable(messageOf(error)) : error;
    } finally {
      await attempt.end();
    }
  }

  private onVariant(target: Target): Target {
    const found = this.variant === undefined ? target : onVariant(target, this.variant);
    if (found === undefined) throw invalidArgument(`${target.label} has no variant ${this.variant?.name}`);
    return found;
  }
}

function checkStarter(subject: unknown): void {
  const [[role, source] = [], ...others] = Object.entries(subject ?? {});
  const isCommand = Array.isArray(source) && source[0] && source.every((word) => typeof word === "string");
  const isValid = role === "server" ? isCommand || typeof source === "function" : role === "program" && isCommand;
  if (isValid && others.length === 0) return;
  throw invalidArgument("give a URL, { server } with a command or a function, or { program } with a command");
}

/** `ending` says why a server that the run has started is gone, if it is. */
function failureOf({ failed }: Outcome, ending: string | undefined): ScenarioFailure | undefined {
  const hasCrashed = ending !== undefined && !ending.endsWith("status 0");
  if (failed === undefined) return hasCrashed ? failureOutsideLines("the server to keep running", ending) : undefined;
  const { expected, actual, more } = failed.failure;
  const { line, source } = more.place ?? failed.step;
  const details = [...(more.details ?? []), ...(ending === undefined ? [] : [`The server is gone: ${ending}.`])];
  return { line, source, expected, actual, details };
}

function failureOfProgram(
  outcome: Outcome,
  { fault, ending, hasInputEnded }: HostedProgram,
): ScenarioFailure | undefined {
  const hasCrashed = ending !== undefined && !ending.endsWith("status 0");
  if (outcome.failed !== undefined) return failureOf(outcome, hasCrashed || !hasInputEnded ? ending : undefined);
  if (hasCrashed) return failureOutsideLines("the program to exit with status 0 when its input ends", ending);
  return fault === undefined
    ? undefined
    : failureOutsideLines("only valid messages from the program (ROUTE-24)", fault);
}

export function failureOutsideLines(expected: string, actual: string): ScenarioFailure {
  return { line: undefined, source: undefined, expected, actual, details: [] };
}
