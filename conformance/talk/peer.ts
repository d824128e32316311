import { CLOSED, type Link } from "../link/link.ts";
import { PREAMBLE, writeFrame } from "../wire/binary.ts";
import { count, describe, describeBytes } from "../wire/describe.ts";
import { judge } from "../wire/grammar.ts";
import { type Encoding, type Message, message, PORTABLE_BYTES, pongOf, routed } from "../wire/message.ts";
import { hostQuoting, writeText } from "../wire/text.ts";
import { Hearing, type Received } from "./hearing.ts";
import type { Sender } from "./monitor.ts";
import { Violation } from "./outcomes.ts";
import { START_TIMEOUTS, type Trial } from "./trial.ts";

export type { Received };

/** A message, or bytes that are sent as they are. A string is sent as UTF-8. */
export type Input = Message | Buffer | string;

const SLICES = 20;
/** A busy game often has a few bytes of a message under way, which shows nothing. */
const MIN_PROGRESS = 500;

/** The other end of one connection: what a case says to it, and all that it has said. */
export class Peer<Carrier extends Link = Link> {
  readonly trial: Trial;
  readonly link: Carrier;
  readonly encoding: Encoding;
  readonly hearing: Hearing;
  readonly received: Received[];
  /** How the connection ended, as the end of "the connection ...". */
  ending: string | undefined;
  /** Whether the runner answers pings, as it must unless a case is about something else. */
  answersPings = true;
  /** Whether the runner closes its side when the other has, as any client would. */
  followsClose = true;
  /** Whether the next write opens with the binary preamble. */
  owesPreamble: boolean;
  /** All that the runner has sent, for checking a fault's line or offset. */
  readonly sent = { bytes: 0, lines: 0 };
  private readonly label: string;
  private readonly sender: Sender;
  /** How many of the received messages have been looked at for pings. */
  private answered = 0;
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
    this.hearing = new Hearing(trial, encoding, link.hasPreamble, sender, label);
    this.received = this.hearing.received;
    trial.onEnd(() => this.leave());
    link.listen({
      onBytes: (bytes) => this.take(bytes),
      onWhole: (bytes, kind) => this.take(bytes, kind),
      onBroken: (how) => trial.abort(new Violation("CAR-8", "valid WebSocket frames", how)),
      onEnd: (how) => this.end(how),
    });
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
    this.trial.isGentle = false;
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

  /** Breaks the connection with no `bye`. Nothing that is still on its way counts as received. */
  vanish(): void {
    this.say("the runner breaks the connection");
    this.trial.isGentle = false;
    this.hasLeft = true;
    this.answersPings = false;
    this.link.drop();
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
    const { unfinished, encoding } = this.hearing;
    const cause =
      this.ending === undefined ? `silence for ${this.trial.timeoutMs / 1000} s` : `the connection ${this.ending}`;
    if (unfinished.length === 0) return cause;
    const lack = encoding === "text" ? "have no empty line after them" : "make no whole frame";
    return `${cause}; ${count(unfinished.length, "byte")} came that ${lack}: ${describeBytes(unfinished, encoding)}`;
  }

  /** Puts inputs into the transcript. */
  record(inputs: Input[], isWhole = true): void {
    for (const part of inputs.map((input) => this.encode(input))) {
      const isGlossed = this.encoding === "binary" && isWhole && !part.equals(PREAMBLE);
      this.trial.transcript.bytes(this.label, "sent", part, this.encoding, isGlossed ? () => gloss(part) : undefined);
    }
  }

  /** The usual time runs anew while a large message is on its way in either direction, up to a point. */
  private async waitWhileTaken<T>(look: () => T | false, milliseconds?: number): Promise<T | undefined> {
    if (milliseconds !== undefined) return this.trial.waitFor(look, milliseconds);
    const written = this.sent.bytes;
    const progress = (): number =>
      Math.min(written, this.sent.bytes - this.link.backlog) + this.hearing.unfinished.length;
    for (let slices = 0, idle = 0; idle < SLICES && slices < START_TIMEOUTS * SLICES; slices++, idle++) {
      const before = progress();
      const found = await this.trial.waitFor(look, this.trial.timeoutMs / SLICES);
      if (found !== undefined) return found;
      if (progress() > before + MIN_PROGRESS) idle = 0;
    }
    return undefined;
  }

  private write(inputs: Input[], hasMore: boolean): void {
    const parts = [...(this.owesPreamble ? [PREAMBLE] : []), ...inputs.map((input) => this.encode(input))];
    this.record(parts, !hasMore && !this.isInsideMessage);
    this.hearing.monitor.expectsLarge ||= parts.some(({ length }) => length > PORTABLE_BYTES);
    if (inputs.some((input) => typeof input === "string" || input instanceof Uint8Array)) this.trial.isGentle = false;
    const bytes = Buffer.concat(parts);
    this.sent.bytes += bytes.length;
    this.sent.lines += bytes.toString("latin1").split("\n").length - 1;
    this.owesPreamble = false;
    this.isInsideMessage = hasMore;
    this.link.write(bytes, hasMore);
    this.answerPings();
  }

  private answerPings(): void {
    if (this.isInsideMessage || !this.answersPings) return;
    const pings = this.received.slice(this.answered).filter(({ name }) => name === "ping");
    this.answered = this.received.length;
    if (pings.length > 0) this.send(...pings.map((ping) => routed(ping, pongOf(ping))));
  }

  private take(bytes: Buffer, kind?: "text" | "binary" | "unreliable"): void {
    if (this.hasLeft) return;
    this.hearing.take(bytes, kind);
    this.answerPings();
    this.trial.wake();
  }

  private end(how: string): void {
    if (this.ending !== undefined) return;
    this.ending = how;
    this.say(`the connection ${how}`);
    if (how === CLOSED && !this.hasLeft) this.hearing.end();
    if (this.followsClose) this.link.end();
    this.trial.wake();
  }
}

function gloss(frames: Buffer): string {
  return judge("binary", frames)
    .map((result) => ("error" in result ? "a bad frame" : describe(result)))
    .join(", ");
}
