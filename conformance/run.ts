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
      this.ledger.begin({ id: "starting" });
      const possible = await this.subject.variants(trial);
      const required = named.length > 0 ? named : possible.slice(0, 1);
      for (const variant of required) await this.testVariant(variant, undefined);
      for (const variant of searches ? possible.filter((other) => !required.includes(other)) : []) {
        if (this.ledger.hasProblems) break;
        await this.testVariant(variant, required[0]);
      }
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      this.ledger.giveUp(error.message);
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
    ledger.begin(gate);
    const first = await this.attempt(gate, variant);
    const { end } = first;
    if (proven !== undefined && end !== undefined && (!first.hasHeard || !(end instanceof Violation))) {
      ledger.addAbsence(variant, explainAbsence(variant, end));
      return this.checkSurvivedSearch(variant, proven);
    }
    ledger.beginVariant(
      variant,
      cases.length + Number(wanted.includes(gate)),
      wanted.filter((one) => selection.isTooSlow(one)).length,
    );
    if (end instanceof Unreachable) return ledger.giveUp(end.message);
    if (end !== undefined || wanted.includes(gate)) ledger.add(gate, variant, first);
    if (end === undefined) await this.testCases(cases, variant);
    else
      ledger.giveUp(
        `${gate.id} ${end instanceof NotApplicable ? `cannot pass, since ${end.message}` : "fails"}, and the other cases depend on it`,
      );
    ledger.endVariant(variant);
  }

  private async testCases(cases: readonly Case<unknown>[], variant: Variant): Promise<void> {
    const { ledger } = this;
    for (const one of cases) {
      ledger.begin(one);
      const outcome = await this.attempt(one, variant);
      const death = outcome.isGentle ? undefined : await this.findDeath(variant, outcome);
      if (death !== undefined) {
        const rule = one.requirements.find((id) => requirement(id).level === "MUST") ?? "CONN-20";
        const violation = new Violation(rule, "a server that still serves a new connection after this case", death);
        outcome.own.push({ violation, exchange: outcome.exchange, row: undefined });
      } else if (outcome.end instanceof Unreachable) {
        return ledger.giveUp(`in ${one.id}, ${outcome.end.message}`);
      }
      ledger.add(one, variant, outcome);
      if (death === undefined) continue;
      if (!this.canRestart) return ledger.giveUp(`the server stopped serving in ${one.id}`);
      const stillDead = await this.findDeath(variant);
      if (stillDead !== undefined)
        return ledger.giveUp(`it could not be started again: ${stillDead}. Is its port fixed?`);
    }
  }

  private async checkSurvivedSearch(absent: Variant, proven: Variant): Promise<void> {
    const death = await this.findDeath(proven);
    if (death !== undefined)
      this.ledger.giveUp(`the server stopped serving when it was tried on ${absent.name}: ${death}`);
  }

  /** What is wrong if the server no longer admits and answers a client. It is then stopped, to be started anew. */
  private async findDeath(variant: Variant, before?: Outcome): Promise<string | undefined> {
    if (this.subject.signOfLife === undefined) return undefined;
    const { end, own } = await this.attempt(this.subject.signOfLife, variant);
    if (end === undefined) return undefined;
    if (end instanceof Violation && end.requirement === "MSG-1") {
      // It lives, and has a fault of another kind.
      before?.incidental.push(...own);
      return undefined;
    }
    const ending = await this.subject.restart?.();
    return ending ?? (end instanceof Violation ? end.actual : end.message);
  }

  private attempt(one: Case<unknown>, variant: Variant): Promise<Outcome> {
    return attempt(this.subject, one, variant, this.options);
  }
}

function explainAbsence({ carrier }: Variant, end: Error): string {
  if (carrier === "datagram" && !(end instanceof NotApplicable)) return "nothing answers over UDP";
  if (carrier === "websocket" && end instanceof Unreachable) return "it takes no such WebSocket upgrade";
  return end instanceof Violation ? end.actual : end.message;
}
