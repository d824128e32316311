import type { Link } from "../link/link.ts";
import { entries } from "../standard/catalogue.ts";
import { PREAMBLE, writeFrame } from "../wire/binary.ts";
import { count, describe, describeBytes } from "../wire/describe.ts";
import { judge } from "../wire/grammar.ts";
import { type Encoding, type Message, message, PORTABLE_BYTES, pongOf, routed } from "../wire/message.ts";
import type { Piece } from "../wire/splitter.ts";
import { hostQuoting, writeText } from "../wire/text.ts";
import { Intake } from "./intake.ts";
import { Monitor, type Sender } from "./monitor.ts";
import { Violation } from "./outcomes.ts";
import type { Trial } from "./trial.ts";

/** A message, or bytes that are sent as they are. A string is sent as UTF-8. */
export type Input = Message | Buffer | string;

/** A message with the bytes that it came in. */
export type Received = Message & { readonly bytes: Buffer };

const SLICES = 20;

/** The other end of one connection: what a case says to it, and all that it has said. */
export class Peer<Carrier extends Link = Link> {
  readonly trial: Trial;
  readonly link: Carrier;
  readonly encoding: Encoding;
  readonly received: Received[] = [];
  heardBytes = 0;
  /** How the connection ended, as the end of "the connection ...". */
  ending: string | undefined;
  /** Whether the runner answers pings, as it must unless a case is about something else. */
  answersPings = true;
  /** Whether the next write opens with the binary preamble. */
  owesPreamble: boolean;
  /** All that the runner has sent, for checking a fault's line or offset. */
  readonly sent = { bytes: 0, lines: 0 };
  private readonly label: string;
  private readonly sender: Sender;
  private readonly intake: Intake;
  private readonly monitor: Monitor;
  private readonly unanswered: Message[] = [];
  private isInsideMessage = false;
  private hasLeft = false;
  private taken = 0;

  constructor(trial: Trial, link: Carrier, encoding: Encoding, sender: Sender, label = "") {
    this.trial = trial;
    this.link = link;
    this.encoding = encoding;
    this.sender = sender;
    this.label = label;
    this.owesPreamble = encoding === "binary" && link.hasPreamble;
    this.monitor = new Monitor(sender);
    this.intake = new Intake(encoding, link.hasPreamble, (violation) => trial.note(violation));
    trial.onEnd(() => this.leave());
    link.listen({
      onBytes: (bytes) => this.take(bytes, () => this.intake.pushStream(bytes)),
      onWhole: (bytes, kind) => this.take(bytes, () => this.intake.pushWhole(bytes, kind)),
      onEnd: (how) => {
        if (this.ending === undefined) this.say(`the connection ${how}`);
        this.ending ??= how;
        trial.wake();
      },
    });
  }

  /** The encoding that came back. */
  get speaks(): Encoding {
    return this.intake.encoding;
  }

  /** Whether all that has come makes whole messages. */
  get isBetweenMessages(): boolean {
    return this.intake.unfinished.toString("latin1").trim() === "";
  }

  encode(input: Input): Buffer {
    if (typeof input === "string" || input instanceof Uint8Array) return Buffer.from(input);
    if (this.encoding === "binary") return writeFrame(input);
    return writeText(input, this.sender === "program" ? hostQuoting : undefined);
  }

  /** Sends all of these in one write. */
  send(...inputs: Input[]): void {
    this.write(inputs, false);
  }

  /** Sends bytes that end inside a message. */
  sendStart(...inputs: Input[]): void {
    this.write(inputs, true);
  }

  halfClose(): void {
    this.say("the runner closes its sending side");
    this.link.end();
  }

  /** Says `bye` if that makes sense, and lets go. A game can have few places, so a case frees those it is done with. */
  leave(): void {
    if (this.hasLeft) return;
    this.hasLeft = true;
    this.answersPings = false;
    const isTalking = this.ending === undefined && !this.isInsideMessage && this.sent.bytes > 0;
    if (isTalking && this.sender !== "program" && this.sender !== "gatherer") this.send(message("bye"));
    this.link.release();
  }

  /** Makes `next` start again from the first message. */
  rewind(): this {
    this.taken = 0;
    return this;
  }

  say(note: string): void {
    this.trial.transcript.note(this.label, note);
  }

  /** The next message that matches, passing over all others. Undefined if none comes in time. */
  async next(
    matches: (message: Received) => boolean = () => true,
    milliseconds?: number,
  ): Promise<Received | undefined> {
    const look = (): Received | boolean => {
      while (this.taken < this.received.length) {
        const candidate = this.received[this.taken++] as Received;
        if (matches(candidate)) return candidate;
      }
      return this.ending !== undefined;
    };
    const found = await this.waitWhileTaken(look, milliseconds);
    return found === true ? undefined : found;
  }

  /** Waits for the other side to close, and tells whether it did. */
  async closes(milliseconds?: number): Promise<boolean> {
    return (await this.waitWhileTaken(() => this.ending !== undefined, milliseconds)) ?? false;
  }

  /** Why nothing more has come, as the end of a sentence. */
  silence(): string {
    const { unfinished } = this.intake;
    const cause =
      this.ending === undefined ? `no more in ${this.trial.timeoutMs / 1000} s` : `the connection ${this.ending}`;
    if (unfinished.length === 0) return cause;
    const lack = this.speaks === "text" ? "no empty line after them" : "make no whole frame";
    return `${cause}; ${count(unfinished.length, "byte")} came that ${this.speaks === "text" ? "have " : ""}${lack}: ${describeBytes(unfinished, this.speaks)}`;
  }

  /** The usual time runs anew while a large input is still being taken. */
  private async waitWhileTaken<T>(look: () => T | false, milliseconds?: number): Promise<T | undefined> {
    if (milliseconds !== undefined) return this.trial.waitFor(look, milliseconds);
    for (let idleSlices = 0; idleSlices < SLICES; idleSlices++) {
      const { backlog } = this.link;
      const found = await this.trial.waitFor(look, this.trial.timeoutMs / SLICES);
      if (found !== undefined) return found;
      if (this.link.backlog < backlog) idleSlices = 0;
    }
    return undefined;
  }

  private write(inputs: Input[], hasMore: boolean): void {
    const parts = [...(this.owesPreamble ? [PREAMBLE] : []), ...inputs.map((input) => this.encode(input))];
    for (const part of parts) {
      const isGlossed = this.encoding === "binary" && part !== PREAMBLE && !hasMore && !this.isInsideMessage;
      this.trial.transcript.bytes(this.label, "sent", part, this.encoding, isGlossed ? () => gloss(part) : undefined);
      this.monitor.expectsLarge ||= part.length > PORTABLE_BYTES;
    }
    const bytes = Buffer.concat(parts);
    this.sent.bytes += bytes.length;
    this.sent.lines += bytes.toString("latin1").split("\n").length - 1;
    this.owesPreamble = false;
    this.isInsideMessage = hasMore;
    this.link.write(bytes, hasMore);
    this.answerPings();
  }

  private answerPings(): void {
    if (this.isInsideMessage || !this.answersPings || this.unanswered.length === 0) return;
    this.send(...this.unanswered.splice(0).map((ping) => routed(ping, pongOf(ping))));
  }

  private take(bytes: Buffer, split: () => Piece[]): void {
    this.trial.hasHeard = true;
    this.heardBytes += bytes.length;
    try {
      for (const piece of split()) this.takePiece(piece);
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      if (error.requirement !== this.malformedRule)
        this.trial.transcript.bytes(this.label, "received", bytes, this.speaks);
      this.trial.abort(error);
    }
    this.answerPings();
    this.trial.wake();
  }

  private get malformedRule(): string {
    return this.sender === "program" ? "ROUTE-24" : "MSG-1";
  }

  private takePiece({ bytes, result }: Piece): void {
    const { transcript } = this.trial;
    if ("error" in result) {
      transcript.bytes(this.label, "received", bytes, this.speaks);
      const where = result.line === undefined ? "" : ` at its line ${result.line}`;
      const actual = `${describeBytes(bytes, this.speaks)}, which has the fault ${result.error}${where}`;
      throw new Violation(this.malformedRule, "only messages that the grammar takes", actual);
    }
    const violations = this.monitor.check(result, bytes, this.speaks);
    const isNews = violations.some(({ requirement }) => !this.trial.hasNoted(requirement));
    const isScenery = this.sender === "server" && entries.get(result.name)?.group !== "Connection";
    if (isScenery && result.name !== "chatMSG" && !isNews) transcript.fold(this.label, result.name);
    else
      transcript.bytes(
        this.label,
        "received",
        bytes,
        this.speaks,
        this.speaks === "text" ? undefined : () => describe(result),
      );
    for (const violation of violations) this.trial.note(violation);
    this.received.push({ ...result, bytes });
    if (result.name === "ping") this.unanswered.push(result);
  }
}

function gloss(frames: Buffer): string {
  return judge("binary", frames)
    .map((result) => ("error" in result ? "a bad frame" : describe(result)))
    .join(", ");
}
