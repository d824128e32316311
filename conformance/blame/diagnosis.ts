import { faulty } from "../cases/faulty.ts";
import type { Action, Observation } from "../harness/attempt.ts";
import { MalformedMessage, Violation } from "../harness/outcomes.ts";
import type { Input } from "../harness/peer.ts";
import { isReply } from "../harness/replies.ts";
import { FAULT_CODES } from "../standard/catalogue.ts";
import { itemsOf } from "../wire/grammar.ts";
import { type Encoding, type Message, message, ping, pongOf, sample, type Value } from "../wire/message.ts";
import { writeText } from "../wire/text.ts";
import { foundationsOf, hasSent } from "./foundations.ts";
import { findMismatch, type Symptom } from "./mismatch.ts";
import { Probes, type RunProbe } from "./probes.ts";
import { blameEcho, blameMalformed } from "./written-text.ts";

/** A larger ping may fail because of its size, which is what its case is about. */
const SMALL_BYTES = 8192;
const MAX_ITEMS = 8;
const PLAIN_PING = ping("s", "barrier");
const READING: Readonly<Record<string, string>> = {
  i: "TEXT-7",
  l: "TEXT-7",
  f: "TEXT-8",
  d: "TEXT-8",
  s: "TEXT-9",
  b: "TEXT-10",
};

/**
 * Finds the rule that a failed case has really shown to be broken. A case about framing uses floats, errors and pings,
 * and so it fails if any of those is wrong. To tell these apart, a probe sends the simplest input of the same kind on
 * a new connection. If the subject gets that wrong in the same way, the fault has nothing to do with the case.
 */
export class Diagnosis {
  /** Whether a ping with one string has got no proper pong. Nearly every case ends with such a ping. */
  isPingBroken = false;
  /** Whether the simplest faulty message has got no error. */
  ignoresFaults = false;
  private readonly encoding: Encoding;
  private readonly probes: Probes;

  /** Without `runProbe`, only what the subject has already sent is looked at. */
  constructor(encoding: Encoding, runProbe: RunProbe | undefined) {
    this.encoding = encoding;
    this.probes = new Probes(runProbe);
  }

  /** Returns the observations, each with the most precise violation that can be found for it. */
  async trace(observations: readonly Observation[], actions: ReadonlySet<Action> = new Set()): Promise<Observation[]> {
    const traced: Observation[] = [];
    for (const observation of observations) {
      const { requirement } = observation.violation;
      const violation = (await this.findCause(observation, actions)) ?? observation.violation;
      traced.push({ ...observation, violation, ...(violation.requirement !== requirement && { seenAs: requirement }) });
    }
    return traced;
  }

  /** Whether the simplest faulty message crashes the subject. Then any case that sends one does. */
  async diesOfFaults(): Promise<boolean> {
    const [input, code] = faulty(this.encoding);
    return (await this.probes.exchange([input, PLAIN_PING], [code], pongOf(PLAIN_PING)))?.hasCrashed ?? false;
  }

  /** Returns undefined if the case's own violation is the best that is known. */
  private async findCause(observation: Observation, actions: ReadonlySet<Action>): Promise<Violation | undefined> {
    const { violation } = observation;
    // A violation with no expectation was found by a monitor, which names the precise rule already. But a string that
    // lacks its quotes and ends in CR looks like a wrong line end.
    if (observation.expectation === undefined) {
      return violation.requirement === "TEXT-11" ? this.probeQuoting(observation) : undefined;
    }
    const mismatch = findMismatch(observation);
    if (mismatch?.kind === "pong" && mismatch.bytes !== undefined) {
      const cause = await this.probeEcho(mismatch.pong, true);
      if (cause !== undefined) return cause;
    }
    for (const { requirement, probe } of foundationsOf(observation, actions)) {
      const seen = await this.probes.run(requirement, probe);
      const isBroken = seen?.violation.requirement === requirement;
      if (isBroken) return new Violation(requirement, violation.expected, violation.actual);
    }
    if (mismatch?.kind === "error") {
      const rule = await this.probeError(mismatch.code, mismatch.symptom);
      // A pong that repeats a faulty ping is malformed too, but the mistake was to accept the ping.
      const isEchoed = violation instanceof MalformedMessage;
      const expected = isEchoed ? `error ${mismatch.code}` : violation.expected;
      const blamed = rule ?? (isEchoed ? observation.expectation?.requirement : undefined);
      return blamed === undefined ? undefined : new Violation(blamed, expected, violation.actual);
    }
    if (mismatch?.kind === "pong" && mismatch.bytes === undefined) {
      // CONN-18 forbids an answer to a bad `error`. A subject that stops after any bad message has not answered it.
      const hasStopped =
        violation.requirement === "CONN-18" && observation.expectation.received.every((one) => !isReply(one));
      const rule = hasStopped ? await this.probeError("bad-value", "unanswered") : undefined;
      if (rule === "CONN-15") return new Violation(rule, violation.expected, violation.actual);
      return this.probeEcho(mismatch.pong, false);
    }
    return violation instanceof MalformedMessage ? this.explainMalformed(observation, violation) : undefined;
  }

  private async explainMalformed(
    observation: Observation,
    violation: MalformedMessage,
  ): Promise<Violation | undefined> {
    if (this.encoding !== "text" || violation.requirement !== "MSG-1") return undefined;
    // A case that sends a faulty ping with its greeting gets the echo before it waits for the error.
    const text = violation.sent.bytes.toString("latin1");
    const isEcho = text.includes("pong") && hasSent(observation.exchange, text.replace("pong", "ping"));
    const rule = isEcho ? await this.probeError("bad-value", "accepted") : undefined;
    if (rule !== undefined) return new Violation(rule, "an error for the faulty ping", violation.actual);
    return (await this.probeQuoting(observation)) ?? blameMalformed(violation);
  }

  /** A line feed in a string without quotes turns the rest of the string into other values, or another message. */
  private async probeQuoting({ exchange }: Observation): Promise<Violation | undefined> {
    const cause = hasSent(exchange, '\n"') ? await this.probeEcho(pongOf(ping("s", "two\nlines")), true) : undefined;
    return cause?.requirement === "TEXT-15" ? cause : undefined;
  }

  /** Sends the ping of this pong alone and in canonical form. `wasAnswered` says whether the case got any pong for it. */
  private async probeEcho(due: Message, wasAnswered: boolean): Promise<Violation | undefined> {
    const isBarrier = due.signature === "s" && String(due.values[0]).startsWith("barrier ");
    const sent = isBarrier ? PLAIN_PING : ping(due.signature, ...due.values);
    if (!wasAnswered && writeText(sent).length > SMALL_BYTES) return undefined;
    const seen = await this.probes.ping(sent);
    if (seen === undefined) return undefined;
    const plain = await this.probes.ping(PLAIN_PING);
    this.isPingBroken ||= plain !== undefined;
    if (plain !== undefined) return plain.violation;

    const { expected, actual } = seen.violation;
    const mismatch = findMismatch(seen);
    if (mismatch?.kind !== "pong") return undefined;
    if (mismatch.bytes === undefined) return this.explainRefusal(sent, seen.violation);
    if (this.encoding === "text") return blameEcho(mismatch.pong, mismatch.bytes) ?? seen.violation;
    const pong = seen.expectation?.received.find(({ name }) => name === "pong");
    if (pong === undefined || (await this.probes.ping(ping("ifd", -1, 1.5, 1.5))) !== undefined) {
      return new Violation("BIN-5", expected, actual);
    }
    return pong.signature === sent.signature ? new Violation("MSG-4", expected, actual) : seen.violation;
  }

  /** Finds the item of a good ping that the subject cannot read, and blames the rule for reading it. */
  private async explainRefusal(sent: Message, refusal: Violation): Promise<Violation> {
    const items = itemsOf(sent.signature);
    for (const [at, { text, scalar, shape }] of items.length > MAX_ITEMS ? [] : items.entries()) {
      const seen = await this.probes.ping(ping(text, sent.values[at] as Value));
      if (seen === undefined) continue;
      const lacksArrays =
        shape !== "single" && (await this.probes.ping(ping("[2i[*i[*i", [1, 2], [3], []))) !== undefined;
      const textRule = lacksArrays ? "TEXT-6" : (READING[scalar] as string);
      return new Violation(
        this.encoding === "text" ? textRule : "BIN-5",
        seen.violation.expected,
        seen.violation.actual,
      );
    }
    return refusal;
  }

  /** Returns the rule for errors with this code, if the simplest cause of one has the same symptom. */
  private async probeError(code: string, symptom: Symptom): Promise<string | undefined> {
    const simplest = this.simplestCause(code);
    const seen =
      simplest && (await this.probes.exchange([simplest.input, PLAIN_PING], [simplest.code], pongOf(PLAIN_PING)));
    const mismatch = seen && findMismatch(seen);
    if (mismatch?.kind !== "error") return undefined;
    this.ignoresFaults ||= FAULT_CODES.includes(code) && mismatch.symptom === "unanswered";
    // A reader that accepts a fault in a message other than ping gives no answer at all.
    const isSame = mismatch.symptom === symptom || (mismatch.symptom === "accepted" && symptom === "unanswered");
    return isSame ? (simplest?.rule ?? this.ruleForFaults(mismatch.symptom)) : undefined;
  }

  private simplestCause(code: string): { input: Input; code: string; rule?: string } | undefined {
    if (code === "not-allowed") return { input: message("olleh"), code, rule: "CONN-13" };
    if (code === "wrong-signature") return { input: sample("chatMSG", "i"), code, rule: "CONN-14" };
    const [input, faultCode] = faulty(this.encoding);
    return FAULT_CODES.includes(code) ? { input, code: faultCode } : undefined;
  }

  private ruleForFaults(symptom: Symptom): string {
    if (symptom === "unanswered" || symptom === "aftermath") return "CONN-15";
    if (this.encoding === "binary") return "BIN-10";
    return symptom === "accepted" ? "TEXT-17" : "TEXT-18";
  }
}
