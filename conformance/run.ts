import type { Case } from "./case.ts";
import { Attempt, type AttemptOptions } from "./harness/attempt.ts";
import { NotApplicable, Unreachable, Violation } from "./harness/outcomes.ts";
import type { ResultCollector } from "./result-collector.ts";
import { type Outcome, runCase } from "./run-case.ts";
import type { Selection } from "./selection.ts";
import { requirement } from "./standard/requirements.ts";
import type { Subject } from "./subjects/subject.ts";
import type { Variant } from "./variant.ts";

/**
 * Takes one subject through its cases, variant by variant, and gives the outcomes to a `ResultCollector`. Each variant
 * starts with the smoke test. After a case that could have crashed a server, a health check follows, so that the crash
 * is reported for the case that caused it.
 */
export class TestRun {
  private readonly subject: Subject;
  private readonly smokeTest: Case<unknown>;
  private readonly selection: Selection;
  private readonly collector: ResultCollector;
  private readonly options: AttemptOptions;
  private readonly canRestart: boolean;

  constructor(
    subject: Subject,
    selection: Selection,
    collector: ResultCollector,
    options: AttemptOptions,
    canRestart: boolean,
  ) {
    this.subject = subject;
    this.smokeTest = subject.cases[0] as Case<unknown>;
    this.selection = selection;
    this.collector = collector;
    this.options = options;
    this.canRestart = canRestart;
  }

  /** Tests the `named` variants, which the subject must offer. With `tryOthers`, it also tests any other it offers. */
  async test(named: readonly Variant[], tryOthers: boolean): Promise<void> {
    const attempt = new Attempt("", this.options);
    try {
      this.collector.begin({ id: "starting" });
      const possible = await this.subject.variants(attempt);
      const required = named.length > 0 ? named : possible.slice(0, 1);
      for (const variant of required) await this.testVariant(variant, undefined);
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
    const { smokeTest, collector, selection } = this;
    const wanted = this.subject.cases.filter(
      (testCase) => (testCase.on?.(variant) ?? true) && selection.wants(testCase),
    );
    const cases = wanted.filter((testCase) => testCase !== smokeTest && !selection.isTooSlow(testCase));
    collector.begin(smokeTest);
    const first = await this.runCase(smokeTest, variant);
    const { end } = first;
    if (knownGood !== undefined && end !== undefined && (!first.hasReceived || !(end instanceof Violation))) {
      collector.addAbsence(variant, explainAbsence(variant, end));
      return this.checkSurvivedSearch(variant, knownGood);
    }
    collector.beginVariant(
      variant,
      cases.length + Number(wanted.includes(smokeTest)),
      wanted.filter((testCase) => selection.isTooSlow(testCase)).length,
    );
    if (end instanceof Unreachable) return collector.giveUp(end.message);
    if (end !== undefined || wanted.includes(smokeTest)) collector.add(smokeTest, variant, first);
    if (end === undefined) {
      await this.testCases(cases, variant);
    } else {
      const cause = end instanceof NotApplicable ? `cannot pass, since ${end.message}` : "fails";
      collector.giveUp(`${smokeTest.id} ${cause}, and the other cases depend on it`);
    }
    collector.endVariant(variant);
  }

  private async testCases(cases: readonly Case<unknown>[], variant: Variant): Promise<void> {
    const { collector } = this;
    for (const testCase of cases) {
      collector.begin(testCase);
      const outcome = await this.runCase(testCase, variant);
      const outage = outcome.isHarmless ? undefined : await this.checkHealth(variant, outcome);
      if (outage !== undefined) {
        const rule = testCase.requirements.find((id) => requirement(id).level === "MUST") ?? "CONN-20";
        const violation = new Violation(rule, "a server that still serves a new connection after this case", outage);
        outcome.own.push({ violation, exchange: outcome.exchange, row: undefined });
      } else if (outcome.end instanceof Unreachable) {
        return collector.giveUp(`in ${testCase.id}, ${outcome.end.message}`);
      }
      collector.add(testCase, variant, outcome);
      if (outage === undefined) continue;
      if (!this.canRestart) return collector.giveUp(`the server stopped serving in ${testCase.id}`);
      const outageAfterRestart = await this.checkHealth(variant);
      if (outageAfterRestart !== undefined) {
        return collector.giveUp(`the server could not be started again: ${outageAfterRestart}. Is its port fixed?`);
      }
    }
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

  private runCase(testCase: Case<unknown>, variant: Variant): Promise<Outcome> {
    return runCase(this.subject, testCase, variant, this.options);
  }
}

function explainAbsence({ carrier }: Variant, end: Error): string {
  if (carrier === "datagram" && !(end instanceof NotApplicable)) return "nothing answers over UDP";
  if (carrier === "websocket" && end instanceof Unreachable) return "it does not accept this WebSocket upgrade";
  return end instanceof Violation ? end.actual : end.message;
}
