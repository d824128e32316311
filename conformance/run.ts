import { Diagnosis } from "./blame/diagnosis.ts";
import { blameOutage } from "./blame/outage.ts";
import type { RunProbe } from "./blame/probes.ts";
import type { Case } from "./case.ts";
import { Attempt, type AttemptOptions } from "./harness/attempt.ts";
import { NotApplicable, Unreachable, Violation } from "./harness/outcomes.ts";
import { type Claims, profileOfVariant } from "./profiles/claims.ts";
import type { ResultCollector } from "./result-collector.ts";
import { type Outcome, runCase } from "./run-case.ts";
import type { Selection } from "./selection.ts";
import type { Subject } from "./subjects/subject.ts";
import type { Variant } from "./variant.ts";

export interface RunOptions extends AttemptOptions {
  readonly selection: Selection;
  readonly claims: Claims;
  /** Whether the runner has started the subject, and so can start it again. */
  readonly canRestart: boolean;
  /** Whether the subject answers pings on a connection of its own, which a `Diagnosis` needs for its probes. */
  readonly canProbe: boolean;
}

/** The shortest wait for a reply. A datagram gets longer, because it may have to be sent again several times. */
const MIN_TIMEOUT_MS = { stream: 500, websocket: 500, datagram: 2000 };

/**
 * Takes one subject through its cases, variant by variant, and gives the outcomes to a `ResultCollector`. Each variant
 * starts with the smoke test. After a case that could have crashed a server, a health check follows, so that the crash
 * is reported for the case that caused it. After a failure, a `Diagnosis` looks for its cause.
 */
export class TestRun {
  private readonly subject: Subject;
  private readonly smokeTest: Case<unknown>;
  private readonly collector: ResultCollector;
  private readonly options: RunOptions;
  /**
   * Whether a case has failed the run by waiting out a timeout. Later cases then wait less. That cannot turn a run that
   * would pass into one that fails.
   */
  private isHurried = false;

  constructor(subject: Subject, collector: ResultCollector, options: RunOptions) {
    this.subject = subject;
    this.smokeTest = subject.cases[0] as Case<unknown>;
    this.collector = collector;
    this.options = options;
  }

  /** Tests the `named` variants, which the subject must offer. With `tryOthers`, it also tests any other it offers. */
  async test(named: readonly Variant[], tryOthers: boolean): Promise<void> {
    const attempt = new Attempt("", this.options);
    try {
      this.collector.begin({ id: "starting" });
      const possible = await this.subject.variants(attempt);
      const chosen = named.length > 0 ? named : possible.slice(0, 1);
      const required = this.options.claims.withVariants(chosen);
      for (const variant of required) {
        if (this.collector.hasProblems && !chosen.includes(variant)) break;
        await this.testVariant(variant, undefined);
      }
      for (const variant of tryOthers ? possible.filter((other) => !required.includes(other)) : []) {
        if (this.collector.hasProblems) break;
        await this.testVariant(variant, required[0]);
      }
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      this.collector.giveUp(error.message);
    } finally {
      await attempt.end();
      await this.subject.close?.();
    }
  }

  /**
   * Runs the cases of one variant. If the variant is optional, `knownGood` is a variant that the subject offers. It is
   * used to check that trying the optional one did not crash the server.
   */
  private async testVariant(variant: Variant, knownGood: Variant | undefined): Promise<void> {
    const { smokeTest, collector } = this;
    const { selection, claims } = this.options;
    const wanted = this.subject.cases.filter(
      (testCase) => (testCase.on?.(variant) ?? true) && selection.wants(testCase),
    );
    const cases = wanted.filter((testCase) => testCase !== smokeTest && !selection.isTooSlow(testCase));
    collector.begin(smokeTest);
    const first = await this.runCase(smokeTest, variant);
    const { end } = first;
    const isAbsent = end !== undefined && (!first.hasReceived || !(end instanceof Violation));
    if (knownGood !== undefined && isAbsent) {
      collector.addAbsence(variant, explainAbsence(variant, end));
      return this.checkSurvivedSearch(variant, knownGood);
    }
    collector.beginVariant(
      variant,
      cases.length + Number(wanted.includes(smokeTest)),
      wanted.filter((testCase) => selection.isTooSlow(testCase)).length,
    );
    const profile = profileOfVariant(variant);
    if (isAbsent && claims.has(profile)) {
      const lack = new NotApplicable(explainAbsence(variant, end), profile);
      collector.add(smokeTest, variant, { ...first, own: [], end: lack });
      return collector.skipRemaining();
    }
    if (end instanceof Unreachable) return collector.giveUp(end.message);
    if (end === undefined) {
      if (wanted.includes(smokeTest)) collector.add(smokeTest, variant, first);
      await this.testCases(cases, variant);
    } else {
      // A probe needs what the smoke test has just found to be broken.
      const own = await new Diagnosis(variant.encoding, undefined).trace(first.own);
      collector.add(smokeTest, variant, { ...first, own });
      const cause = end instanceof NotApplicable ? `cannot pass, since ${end.message}` : "fails";
      collector.giveUp(`${smokeTest.id} ${cause}, and the other cases depend on it`);
    }
    collector.endVariant(variant);
  }

  private async testCases(cases: readonly Case<unknown>[], variant: Variant): Promise<void> {
    const { collector } = this;
    const { canProbe, canRestart } = this.options;
    const runProbe: RunProbe = (probe) => this.probe(probe, variant);
    const diagnosis = new Diagnosis(variant.encoding, canProbe ? runProbe : undefined);
    for (const testCase of cases) {
      collector.begin(testCase);
      const outcome = await this.runCase(testCase, variant, {
        isSilencedByFaults: this.isHurried && diagnosis.ignoresFaults,
      });
      const outage = outcome.isHarmless ? undefined : await this.checkHealth(variant, outcome);
      if (outage === undefined && outcome.end instanceof Unreachable) {
        return collector.giveUp(`in ${testCase.id}, ${outcome.end.message}`);
      }
      const traced = await diagnosis.trace(outcome.own, outcome.actions);
      const diesOfFaults =
        outage !== undefined && canRestart && outcome.actions.has("bytes") && (await diagnosis.diesOfFaults());
      const own =
        outage === undefined ? traced : blameOutage(testCase, { ...outcome, own: traced }, outage, diesOfFaults);
      const incidental = await diagnosis.trace(outcome.incidental);
      const result = collector.add(testCase, variant, { ...outcome, own, incidental });
      this.isHurried ||= outcome.hasTimedOut && result.isUnexpected && result.verdict === "fail";
      if (diagnosis.isPingBroken) {
        return collector.giveUp("a ping with a string gets no proper pong, and the other cases depend on that");
      }
      if (outage === undefined) continue;
      if (!canRestart) return collector.giveUp(`the server stopped serving in ${testCase.id}`);
      const outageAfterRestart = await this.checkHealth(variant);
      if (outageAfterRestart !== undefined) {
        return collector.giveUp(`the server could not be started again: ${outageAfterRestart}. Is its port fixed?`);
      }
    }
  }

  /** Runs a probe of a `Diagnosis`, and starts the server again if the probe has crashed it. */
  private async probe(probe: Case<unknown>, variant: Variant): ReturnType<RunProbe> {
    const outcome = await this.runCase(probe, variant, { isHurried: true });
    const hasCrashed = outcome.end !== undefined && (await this.checkHealth(variant)) !== undefined;
    return { ...outcome, hasCrashed };
  }

  private async checkSurvivedSearch(absent: Variant, knownGood: Variant): Promise<void> {
    const outage = await this.checkHealth(knownGood);
    if (outage !== undefined) {
      this.collector.giveUp(`the server stopped serving when it was tried on ${absent.name}: ${outage}`);
    }
  }

  /**
   * Checks that the server still admits and answers a client. If it does not, this returns the reason, and stops the
   * server so that the next case starts it again.
   */
  private async checkHealth(variant: Variant, before?: Outcome): Promise<string | undefined> {
    if (this.subject.healthCheck === undefined) return undefined;
    const { end, own } = await this.runCase(this.subject.healthCheck, variant);
    if (end === undefined) return undefined;
    if (end instanceof Violation && end.requirement === "MSG-1") {
      // The server is alive, but it sent a malformed message.
      before?.incidental.push(...own);
      return undefined;
    }
    const ending = await this.subject.restart?.();
    return ending ?? (end instanceof Violation ? end.actual : end.message);
  }

  private runCase(testCase: Case<unknown>, variant: Variant, haste: Partial<AttemptOptions> = {}): Promise<Outcome> {
    const { timeoutMs } = this.options;
    // A slow case waits for the subject's timers, and a health check decides whether the run can go on at all.
    const needsTime = testCase.isSlow === true || testCase === this.subject.healthCheck || testCase === this.smokeTest;
    const shortest = Math.max(timeoutMs / 10, MIN_TIMEOUT_MS[variant.carrier]);
    const shortTimeoutMs = needsTime ? timeoutMs : Math.min(timeoutMs, shortest);
    return runCase(this.subject, testCase, variant, {
      ...this.options,
      shortTimeoutMs,
      isHurried: this.isHurried,
      ...haste,
    });
  }
}

function explainAbsence({ carrier }: Variant, end: Error): string {
  if (carrier === "datagram" && !(end instanceof NotApplicable)) return "nothing answers over UDP";
  if (carrier === "websocket" && end instanceof Unreachable) return "it does not accept this WebSocket upgrade";
  return end instanceof Violation ? end.actual : end.message;
}
