import { attempt, type Outcome } from "./attempt.ts";
import type { Case } from "./case.ts";
import type { Ledger } from "./ledger.ts";
import type { Selection } from "./selection.ts";
import { requirement } from "./standard/requirements.ts";
import type { Subject } from "./subjects/subject.ts";
import { NotApplicable, Unreachable, Violation } from "./talk/outcomes.ts";
import { Trial, type TrialOptions } from "./talk/trial.ts";
import type { Variant } from "./variant.ts";

/** Takes one subject through its cases. */
export class Run {
  private readonly subject: Subject;
  private readonly gate: Case<unknown>;
  private readonly selection: Selection;
  private readonly ledger: Ledger;
  private readonly options: TrialOptions;
  private readonly canRestart: boolean;

  constructor(subject: Subject, selection: Selection, ledger: Ledger, options: TrialOptions, canRestart: boolean) {
    this.subject = subject;
    this.gate = subject.cases[0] as Case<unknown>;
    this.selection = selection;
    this.ledger = ledger;
    this.options = options;
    this.canRestart = canRestart;
  }

  /** `named` variants must be there. With `searches`, the subject's others are tested too where they are offered. */
  async test(named: readonly Variant[], searches: boolean): Promise<void> {
    const trial = new Trial("", this.options);
    try {
      const possible = await this.subject.variants(trial);
      const required = named.length > 0 ? named : possible.slice(0, 1);
      for (const variant of required) await this.testVariant(variant, undefined);
      for (const variant of searches ? possible.filter((other) => !required.includes(other)) : []) {
        if (this.ledger.hasProblems) break;
        await this.testVariant(variant, required[0]);
      }
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      this.ledger.giveUp(error.message, 0);
    } finally {
      await trial.end();
      await this.subject.close?.();
    }
  }

  /** `proven` is given for a variant that need not be offered: it is one that is. */
  private async testVariant(variant: Variant, proven: Variant | undefined): Promise<void> {
    const { gate, ledger, selection } = this;
    const wanted = this.subject.cases.filter((one) => (one.on?.(variant) ?? true) && selection.wants(one));
    const cases = wanted.filter((one) => one !== gate && !selection.isTooSlow(one));
    ledger.begin();
    const first = await this.attempt(gate, variant);
    const { end } = first;
    if (proven !== undefined && end !== undefined && (!first.hasHeard || !(end instanceof Violation))) {
      ledger.addAbsence(variant, end instanceof Violation ? end.actual : end.message);
      return this.checkSurvivedSearch(variant, proven);
    }
    ledger.beginVariant(
      variant,
      cases.length + Number(wanted.includes(gate)),
      wanted.filter((one) => selection.isTooSlow(one)).length,
    );
    if (end instanceof Unreachable) return ledger.giveUp(end.message, wanted.length);
    if (end !== undefined || wanted.includes(gate)) ledger.add(gate, variant, first);
    if (end === undefined) await this.testCases(cases, variant);
    else
      ledger.giveUp(
        `${gate.id} ${end instanceof NotApplicable ? `cannot pass, since ${end.message}` : "fails"}, and the other cases depend on it`,
        cases.length,
      );
    ledger.endVariant(variant);
  }

  private async testCases(cases: readonly Case<unknown>[], variant: Variant): Promise<void> {
    for (const [index, one] of cases.entries()) {
      this.ledger.begin(one);
      const outcome = await this.attempt(one, variant);
      const death = this.subject.isLongLived ? await this.findDeath(variant) : undefined;
      const rule = one.requirements.find((id) => requirement(id).level === "MUST") ?? "CONN-20";
      if (death !== undefined) {
        const violation = new Violation(rule, "a server that still answers a new connection after this case", death);
        outcome.own.push({ violation, exchange: outcome.exchange, row: undefined });
      } else if (outcome.end instanceof Unreachable) {
        return this.ledger.giveUp(`in ${one.id}, ${outcome.end.message}`, cases.length - index);
      }
      this.ledger.add(one, variant, outcome);
      if (death !== undefined && !this.canRestart) {
        return this.ledger.giveUp(`the server stopped answering in ${one.id}`, cases.length - index - 1);
      }
    }
  }

  private async checkSurvivedSearch(absent: Variant, proven: Variant): Promise<void> {
    const death = this.subject.isLongLived ? await this.findDeath(proven) : undefined;
    if (death !== undefined)
      this.ledger.giveUp(`the server stopped answering when it was tried on ${absent.name}: ${death}`, 0);
  }

  /** What is wrong if the server no longer passes the gate. It is then stopped, to be started anew. */
  private async findDeath(variant: Variant): Promise<string | undefined> {
    const { end } = await this.attempt(this.gate, variant);
    // A refusal is a sign of life too.
    if (end === undefined || end instanceof NotApplicable) return undefined;
    const ending = await this.subject.restart?.();
    return ending ?? (end instanceof Violation ? end.actual : end.message);
  }

  private attempt(one: Case<unknown>, variant: Variant): Promise<Outcome> {
    return attempt(this.subject, one, variant, this.options);
  }
}
