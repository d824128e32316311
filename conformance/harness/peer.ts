import { type Carrier, CLOSED } from "../carriers/carrier.ts";
import { FAULT_CODES } from "../standard/catalogue.ts";
import { PREAMBLE, writeFrame } from "../wire/binary.ts";
import { count, describe, describeBytes } from "../wire/describe.ts";
import { parseMessages } from "../wire/grammar.ts";
import { type Encoding, type Message, message, PORTABLE_BYTES, pongOf, routed } from "../wire/message.ts";
import { hostQuoting, writeText } from "../wire/text.ts";
import { type Attempt, START_TIMEOUTS } from "./attempt.ts";
import type { Expectation } from "./expectation.ts";
import type { Sender } from "./message-monitor.ts";
import { Violation } from "./outcomes.ts";
import { type Received, Receiver } from "./receiver.ts";

export type { Received };

/** A message, or bytes that are sent as they are. A string is sent as UTF-8. */
export type Input = Message | Buffer | string;

const SLICES = 20;
/** The bytes that must move to count as progress. A busy game often has a few bytes of some message in transit. */
const MIN_PROGRESS = 500;
/** A subject may need real time for more input than this, so it always gets the whole timeout. */
const HEAVY_BYTES = 16_384;
/** The wait for an error that is known not to come. */
const HOPELESS_MS = 100;

/**
 * The subject's end of one connection, as a case sees it. A case sends with `send`, and waits for messages with `next`.
 * The peer writes to a `Carrier`, and gives all input to a `Receiver`.
 */
export class Peer<C extends Carrier = Carrier> {
  readonly attempt: Attempt;
  readonly carrier: C;
  readonly encoding: Encoding;
  readonly receiver: Receiver;
  readonly received: Received[];
  /** How the connection ended, or undefined while it is open. The text completes "the connection ...". */
  ending: string | undefined;
  /** Whether the runner answers pings, as the standard requires. Some cases turn this off. */
  answersPings = true;
  /** Whether the runner closes its side when the subject has closed, as a normal client does. */
  followsClose = true;
  /** Whether the runner has left or broken the connection. */
  hasLeft = false;
  /** Whether the next write starts with the binary preamble. */
  needsPreamble: boolean;
  /** Totals of what the runner has sent, for checking the line or offset that an error message gives. */
  readonly sent = { bytes: 0, lines: 0 };
  private readonly label: string;
  private readonly sender: Sender;
  /** How many of the received messages have been checked for pings. */
  private answered = 0;
  private isInsideMessage = false;
  private isHopeless = false;
  /** The index in `received` at which `next` continues. */
  private cursor = 0;

  constructor(attempt: Attempt, carrier: C, encoding: Encoding, sender: Sender, label = "") {
    this.attempt = attempt;
    this.carrier = carrier;
    this.encoding = encoding;
    this.sender = sender;
    this.label = label;
    this.needsPreamble = encoding === "binary" && carrier.hasPreamble;
    this.receiver = new Receiver(attempt, encoding, carrier.hasPreamble, sender, label);
    this.received = this.receiver.received;
    attempt.onEnd(() => this.leave());
    carrier.listen({
      onBytes: (bytes) => this.receive(bytes),
      onWhole: (bytes, kind) => this.receive(bytes, kind),
      onBroken: (how) => attempt.abort(new Violation("CAR-8", "valid WebSocket frames", how)),
      onEnd: (how) => this.end(how),
    });
  }

  /** How long `next` and `closes` wait by default. */
  private get timeoutMs(): number {
    if (this.isHopeless) return HOPELESS_MS;
    return this.sent.bytes > HEAVY_BYTES ? this.attempt.timeoutMs : this.attempt.replyTimeoutMs;
  }

  encode(input: Input): Buffer {
    if (typeof input === "string" || input instanceof Uint8Array) return Buffer.from(input);
    if (this.encoding === "binary") return writeFrame(input);
    return writeText(input, this.sender === "program" ? hostQuoting : undefined);
  }

  /** Sends all the inputs in one write. */
  send(...inputs: Input[]): void {
    this.write(inputs, false);
  }

  /** Sends bytes that end inside a message. */
  sendStart(...inputs: Input[]): void {
    this.write(inputs, true);
  }

  halfClose(): void {
    this.note("the runner closes its sending side");
    this.attempt.isHarmless = false;
    this.attempt.actions.add("half-close");
    this.carrier.end();
  }

  /**
   * Closes gracefully, with a `bye` where one is valid. A game may admit only a few players, so a case calls this for
   * connections that it no longer needs.
   */
  leave(): void {
    if (this.hasLeft) return;
    this.hasLeft = true;
    this.answersPings = false;
    const isTalking = this.ending === undefined && !this.isInsideMessage && this.sent.bytes > 0;
    if (isTalking && this.sender !== "program" && this.sender !== "gatherer") this.send(message("bye"));
    this.carrier.release();
  }

  /** Breaks the connection with no `bye`. Messages that are still in transit do not count as received. */
  breakConnection(): void {
    this.note("the runner breaks the connection");
    this.attempt.isHarmless = false;
    this.hasLeft = true;
    this.answersPings = false;
    this.carrier.drop();
  }

  /** Makes `next` start again from the first message. */
  rewind(): this {
    this.cursor = 0;
    return this;
  }

  note(note: string): void {
    this.attempt.transcript.note(this.label, note);
  }

  /** Records which replies should come next, so that a failure can be traced to the first one that is wrong. */
  expects(requirement: string, replies: Expectation["replies"]): void {
    const from = this.cursor;
    this.isHopeless = this.attempt.isSilencedByFaults && FAULT_CODES.some((code) => replies.includes(code));
    this.attempt.expectation = () => ({ requirement, replies, received: this.received.slice(from) });
  }

  /** Waits for the next message that matches, and skips all others. Returns undefined on a timeout or a close. */
  async next(
    matches: (message: Received) => boolean = () => true,
    milliseconds?: number,
  ): Promise<Received | undefined> {
    const poll = (): Received | boolean => {
      while (this.cursor < this.received.length) {
        const candidate = this.received[this.cursor++] as Received;
        if (matches(candidate)) return candidate;
      }
      return this.ending !== undefined;
    };
    const found = await this.waitWhileProgressing(poll, milliseconds);
    return found === true ? undefined : found;
  }

  /** Waits for the subject to close the connection, and returns whether it did. */
  async closes(milliseconds?: number): Promise<boolean> {
    return (await this.waitWhileProgressing(() => this.ending !== undefined, milliseconds)) ?? false;
  }

  /** Explains why nothing more has arrived, as text for the end of a sentence. */
  silence(): string {
    const { unfinished, encoding } = this.receiver;
    const cause =
      this.ending === undefined ? `silence for ${this.timeoutMs / 1000} s` : `the connection ${this.ending}`;
    if (unfinished.length === 0) return cause;
    const lack = encoding === "text" ? "with no empty line after them" : "that are not a whole frame";
    return `${cause}; ${count(unfinished.length, "byte")} arrived ${lack}: ${describeBytes(unfinished, encoding)}`;
  }

  /** Writes inputs to the transcript without sending them. */
  record(inputs: Input[], isWhole = true): void {
    for (const part of inputs.map((input) => this.encode(input))) {
      const isAnnotated = this.encoding === "binary" && isWhole && !part.equals(PREAMBLE);
      this.attempt.transcript.bytes(
        this.label,
        "sent",
        part,
        this.encoding,
        isAnnotated ? () => annotate(part) : undefined,
      );
    }
  }

  /**
   * Waits for `poll` to return a result. Unless `milliseconds` is given, the timeout restarts while a large message is
   * making progress in either direction, up to `START_TIMEOUTS` timeouts in total.
   */
  private async waitWhileProgressing<T>(poll: () => T | false, milliseconds?: number): Promise<T | undefined> {
    if (milliseconds !== undefined) return this.attempt.waitFor(poll, milliseconds);
    const written = this.sent.bytes;
    const progress = (): number =>
      Math.min(written, this.sent.bytes - this.carrier.backlog) + this.receiver.unfinished.length;
    for (let slices = 0, idle = 0; idle < SLICES && slices < START_TIMEOUTS * SLICES; slices++, idle++) {
      const before = progress();
      const found = await this.attempt.waitFor(poll, this.timeoutMs / SLICES);
      if (found !== undefined) return found;
      if (progress() > before + MIN_PROGRESS) idle = 0;
    }
    this.attempt.hasTimedOut = true;
    return undefined;
  }

  private write(inputs: Input[], hasMore: boolean): void {
    const parts = [...(this.needsPreamble ? [PREAMBLE] : []), ...inputs.map((input) => this.encode(input))];
    this.record(parts, !hasMore && !this.isInsideMessage);
    this.receiver.monitor.expectsLarge ||= parts.some(({ length }) => length > PORTABLE_BYTES);
    if (inputs.some((input) => typeof input === "string" || input instanceof Uint8Array)) {
      this.attempt.isHarmless = false;
      this.attempt.actions.add("bytes");
    }
    if (!this.hasLeft && inputs.some((input) => (input as Message).name === "bye")) this.attempt.actions.add("bye");
    const bytes = Buffer.concat(parts);
    this.sent.bytes += bytes.length;
    this.sent.lines += bytes.toString("latin1").split("\n").length - 1;
    this.needsPreamble = false;
    this.isInsideMessage = hasMore;
    this.carrier.write(bytes, hasMore);
    this.answerPings();
  }

  private answerPings(): void {
    if (this.isInsideMessage || !this.answersPings) return;
    const pings = this.received.slice(this.answered).filter(({ name }) => name === "ping");
    this.answered = this.received.length;
    if (pings.length > 0) this.send(...pings.map((ping) => routed(ping, pongOf(ping))));
  }

  private receive(bytes: Buffer, kind?: "text" | "binary" | "unreliable"): void {
    if (this.hasLeft) return;
    this.receiver.receive(bytes, kind);
    this.answerPings();
    this.attempt.wake();
  }

  private end(how: string): void {
    if (this.ending !== undefined) return;
    this.ending = how;
    this.note(`the connection ${how}`);
    if (how === CLOSED && !this.hasLeft) this.receiver.end();
    if (this.followsClose) this.carrier.end();
    this.attempt.wake();
  }
}

function annotate(frames: Buffer): string {
  return parseMessages("binary", frames)
    .map((result) => ("error" in result ? "a bad frame" : describe(result)))
    .join(", ");
}
