import type { Case } from "./case.ts";
import { Attempt, type AttemptOptions } from "./harness/attempt.ts";
import { NotApplicable, Unreachable, Violation } from "./harness/outcomes.ts";
import type { ResultCollector } from "./result-collector.ts";
import { type Outcome, runCase } from "./run-case.ts";
import type { Selection } from "./selection.ts";
import { requirement } from "./standard/requirements.ts";
import type { Subject } from "./subjects/subject.ts";
import type { Variant } from "./variant.ts";

/** Takes one subject through its cases. */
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

  /** `named` variants must be there. With `searches`, the subject's others are tested too where they are offered. */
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

  /** `proven` is given for a variant that need not be offered: it is one that is. */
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
    if (end === undefined) await this.testCases(cases, variant);
    else
      collector.giveUp(
        `${smokeTest.id} ${end instanceof NotApplicable ? `cannot pass, since ${end.message}` : "fails"}, and the other cases depend on it`,
      );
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
      if (outageAfterRestart !== undefined)
        return collector.giveUp(`it could not be started again: ${outageAfterRestart}. Is its port fixed?`);
    }
  }

  private async checkSurvivedSearch(absent: Variant, knownGood: Variant): Promise<void> {
    const outage = await this.checkHealth(knownGood);
    if (outage !== undefined)
      this.collector.giveUp(`the server stopped serving when it was tried on ${absent.name}: ${outage}`);
  }

  /** What is wrong if the server no longer admits and answers a client. It is then stopped, to be started anew. */
  private async checkHealth(variant: Variant, before?: Outcome): Promise<string | undefined> {
    if (this.subject.healthCheck === undefined) return undefined;
    const { end, own } = await this.runCase(this.subject.healthCheck, variant);
    if (end === undefined) return undefined;
    if (end instanceof Violation && end.requirement === "MSG-1") {
      // It lives, and has a fault of another kind.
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
  if (carrier === "websocket" && end instanceof Unreachable) return "it takes no such WebSocket upgrade";
  return end instanceof Violation ? end.actual : end.message;
}
