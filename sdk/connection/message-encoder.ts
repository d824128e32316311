import { createWriter, type Encoding, type WriterOptions } from "../../protocol/codec.ts";
import { invalidArgument, withCode } from "../../protocol/errors.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Role } from "../../protocol/session.ts";
import { canBeUnreliable, type Vocabulary } from "../../protocol/vocabulary.ts";
import type { Span, Writer } from "../../protocol/writer.ts";
import { wellFormedMessage } from "../core/well-formed.ts";
import { type Keyed, toKeyed } from "../scene/key.ts";
import { Outgoing } from "./outgoing.ts";

/**
 * Checks the messages that one endpoint sends, and turns them into `Outgoing` objects. All the endpoint's connections
 * share its writers.
 */
export class MessageEncoder {
  private readonly writers: Record<Encoding, Writer>;
  private readonly role: Role;
  private readonly vocabulary: Vocabulary;
  private readonly messageBytes: number;

  constructor(role: Role, vocabulary: Vocabulary, messageBytes: number, textOptions?: WriterOptions) {
    this.writers = { text: createWriter("text", textOptions), binary: createWriter("binary", { preamble: false }) };
    this.role = role;
    this.vocabulary = vocabulary;
    this.messageBytes = messageBytes;
  }

  /**
   * Checks and encodes a message from the user's program. A bad message throws here, in the caller's stack, whether or
   * not anyone is there to receive it.
   */
  pack(given: Message): Outgoing {
    const { name, signature } = given;
    // Outside a gathered link, a message's address and port are sent as 0 (CONN-11).
    let message = given.address === 0 && given.port === 0 ? given : direct(name, signature, given.values);
    let binary: Span;
    try {
      binary = this.encodeSpan("binary", message);
    } catch {
      // The writer checks each string anyway, so only a message that it has refused is searched for lone surrogates. If
      // the message has another fault, this throws again.
      message = wellFormedMessage(message);
      binary = this.encodeSpan("binary", message);
    }
    const entry = this.vocabulary.get(name);
    if (entry !== undefined) {
      if (name === "hello" || name === "olleh" || name === "bye")
        throw invalidArgument(`${name} is sent for you, on connecting or closing`);
      if (entry.direction !== "both" && entry.direction !== this.role)
        throw invalidArgument(`only a ${entry.direction} sends ${name}`);
    }
    const keyed = this.role === "server" && entry?.key ? toKeyed(message, this.vocabulary) : undefined;
    const outgoing = new Outgoing(this, message, keyed, binary);
    outgoing.isUnreliable = entry?.unreliable === true;
    outgoing.isBorrowed = true;
    // A server's message can go out in either encoding, and one that is too large would disconnect its readers.
    if (this.role === "server") this.checkSize(outgoing, "text");
    return outgoing;
  }

  /** Wraps a message that is known to be valid. It is encoded only when its bytes are needed. */
  wrap(message: Message, keyed?: Keyed): Outgoing {
    return new Outgoing(this, message, keyed);
  }

  /**
   * Wraps a valid message that a proxy passes on. It is sent unreliably if the vocabulary declares that, or if it
   * arrived unreliably and is of a kind that may be lost.
   */
  relay(message: Message, cameUnreliably: boolean): Outgoing {
    const outgoing = new Outgoing(this, message);
    const entry = this.vocabulary.get(message.name);
    outgoing.isUnreliable = entry?.unreliable === true || (cameUnreliably && canBeUnreliable(entry));
    return outgoing;
  }

  /** Throws a `RangeError` with the code `too-large` if the message is past the size limit. */
  checkSize(outgoing: Outgoing, encoding: Encoding): void {
    if (!fitsIn(outgoing, encoding, this.messageBytes)) {
      throw withCode(
        "too-large",
        new RangeError(`${outgoing.name} is larger than the limit of ${this.messageBytes} bytes`),
      );
    }
  }

  encode(encoding: Encoding, message: Message): Uint8Array {
    const writer = this.writers[encoding];
    writer.write(message);
    return writer.take();
  }

  encodeSpan(encoding: Encoding, message: Message): Span {
    const writer = encoding === "binary" ? this.writers.binary : this.writers.text;
    writer.write(message);
    return writer.takeSpan();
  }
}

/**
 * Whether a message is within the limit. For text, the binary frame must fit too. The text is at most a header plus six
 * bytes for each byte of the frame, so it has to be encoded for this check only if the frame is large.
 */
function fitsIn(outgoing: Outgoing, encoding: Encoding, limit: number): boolean {
  const frame = outgoing.size("binary");
  return frame <= limit && (encoding === "binary" || 6 * frame + 400 <= limit || outgoing.size("text") <= limit);
}
