import { isUtf8 } from "node:buffer";
import { entries } from "../standard/catalogue.ts";
import { count, describe, describeBytes, quote } from "../wire/describe.ts";
import type { Fault } from "../wire/grammar.ts";
import type { Encoding, Message } from "../wire/message.ts";
import type { ParsedMessage } from "../wire/splitter.ts";
import type { Attempt } from "./attempt.ts";
import { InputDecoder } from "./input-decoder.ts";
import { MessageMonitor, type Sender } from "./message-monitor.ts";
import { MalformedMessage, Unreachable, Violation } from "./outcomes.ts";

/** A received message, together with its bytes on the wire. */
export type Received = Message & { readonly bytes: Buffer };

/** Past either limit the runner gives up on a connection, so that a flood cannot exhaust its memory. */
const MAX_BYTES = 64 << 20;
const MAX_MESSAGES = 300_000;

const CONNECTION_GROUPS = ["Connection", "Resuming and time"];

/**
 * The inbound half of a `Peer`. It decodes bytes with an `InputDecoder`, checks each message with a `MessageMonitor`,
 * writes the message to the transcript, and keeps it for the case to look at.
 */
export class Receiver {
  readonly received: Received[] = [];
  readonly monitor: MessageMonitor;
  bytes = 0;
  /** A case sets this while it checks for lost output itself, so that a cut message is not reported twice. */
  mayBeCut = false;
  private readonly decoder: InputDecoder;
  private readonly attempt: Attempt;
  private readonly sender: Sender;
  private readonly label: string;

  constructor(attempt: Attempt, encoding: Encoding, hasPreamble: boolean, sender: Sender, label: string) {
    this.attempt = attempt;
    this.sender = sender;
    this.label = label;
    this.monitor = new MessageMonitor(sender);
    this.decoder = new InputDecoder(encoding, hasPreamble, (violation) => attempt.note(violation));
  }

  /** The encoding in which the subject answers, which can differ from the runner's. */
  get encoding(): Encoding {
    return this.decoder.encoding;
  }

  /** The bytes of an incomplete last message. */
  get unfinished(): Buffer {
    const { unfinished } = this.decoder;
    return this.encoding === "text" && !/\S/.test(unfinished.toString("latin1")) ? Buffer.alloc(0) : unfinished;
  }

  /** Handles incoming bytes. `kind` is given if the bytes must hold whole messages, and is undefined for a stream. */
  receive(bytes: Buffer, kind?: "text" | "binary" | "unreliable"): void {
    const { attempt, decoder } = this;
    attempt.hasReceived = true;
    this.bytes += bytes.length;
    let pieces: ParsedMessage[] | undefined;
    try {
      if (this.bytes > MAX_BYTES || this.received.length > MAX_MESSAGES) {
        throw new Unreachable(`it has sent ${count(this.bytes, "byte")} on one connection, more than the runner keeps`);
      }
      pieces = kind === undefined ? decoder.pushStream(bytes) : decoder.pushWhole(bytes, kind);
      for (const piece of pieces) this.handleMessage(piece);
    } catch (error) {
      if (pieces === undefined) attempt.transcript.bytes(this.label, "received", bytes, this.encoding);
      attempt.abort(error as Error);
    }
  }

  /** Called after a graceful close. The subject has finished sending, so an incomplete message is a violation. */
  end(): void {
    if (this.mayBeCut || this.unfinished.length === 0 || this.sender === "program" || this.received.length === 0)
      return;
    const actual = `an incomplete message before the close: ${describeBytes(this.unfinished, this.encoding)}`;
    this.attempt.note(new Violation("MSG-1", "only whole messages", actual));
  }

  private handleMessage({ bytes, result }: ParsedMessage): void {
    const { encoding, label, attempt } = this;
    if ("error" in result) {
      attempt.transcript.bytes(label, "received", bytes, encoding);
      const actual = `${describeBytes(bytes, encoding)}, which has the fault ${result.error}${explain(bytes, result)}`;
      throw new MalformedMessage(this.sender === "program" ? "ROUTE-24" : "MSG-1", actual, { bytes, result });
    }
    const violations = this.monitor.check(result, bytes, encoding);
    const hasNewViolation = violations.some(({ requirement }) => !attempt.hasNoted(requirement));
    const isGameTraffic =
      this.sender === "server" && !CONNECTION_GROUPS.includes(entries.get(result.name)?.group ?? "");
    const annotate = encoding === "text" ? undefined : (): string => describe(result);
    if (isGameTraffic && result.name !== "chatMSG" && !hasNewViolation) attempt.transcript.fold(label, result.name);
    else attempt.transcript.bytes(label, "received", bytes, encoding, annotate);
    for (const violation of violations) attempt.note(violation);
    if (result.name === "error") attempt.isHarmless = false;
    this.received.push({ ...result, bytes });
  }
}

/** Describes the line at which a text message is faulty, with a hint for the usual causes. */
function explain(bytes: Buffer, { line }: Fault): string {
  if (line === undefined) return "";
  const found = Buffer.from(bytes.toString("latin1").split("\n")[line - 1] ?? "", "latin1");
  if (!isUtf8(found)) return ` at its line ${line}, which is not UTF-8`;
  if (found.length === 0) return `: it ends at its line ${line}, before its last value. An empty string is written ""`;
  const hint = line > 1 && /^\d+ \d+ [A-Za-z]/.test(String(found)) ? "; is the empty line before it missing?" : "";
  return ` at its line ${line}, ${quote(String(found))}${hint}`;
}
