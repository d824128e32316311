import { createWriter, type Encoding, type WriterOptions } from "../../protocol/codec.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Role } from "../../protocol/session.ts";
import { canBeUnreliable, copyValue, type Vocabulary } from "../../protocol/vocabulary.ts";
import type { Writer } from "../../protocol/writer.ts";
import { type Keyed, toKeyed } from "../scene/key.ts";
import type { Pair } from "./pair.ts";

/** A message on its way out. It is encoded at most once for each encoding, however many peers get it. */
export class Outgoing {
  message: Message;
  readonly keyed: Keyed | undefined;
  isUnreliable = false;
  /** Under a budget, how often it is sent compared with other keyed messages. */
  priority = 1;
  /** It is about an object that its receivers do not have yet. */
  isDebut = false;
  /** Whether its arrays are still those of its sender, who can go on to change them. */
  isLent = false;
  private readonly packer: Packer;
  private text: Uint8Array | undefined;
  private binary: Uint8Array | undefined;

  constructor(packer: Packer, message: Message, keyed?: Keyed, binary?: Uint8Array) {
    this.packer = packer;
    this.message = message;
    this.keyed = keyed;
    this.binary = binary;
  }

  get key(): Keyed["key"] | undefined {
    return this.keyed?.key;
  }

  /** Comes before it waits anywhere. */
  detach(): void {
    if (!this.isLent) return;
    this.isLent = false;
    this.message = { ...this.message, values: this.message.values.map(copyValue) };
  }

  /** The same message, in the stream. */
  reliably(): Outgoing {
    if (!this.isUnreliable) return this;
    this.detach();
    const reliable = new Outgoing(this.packer, this.keyed?.message ?? this.message, this.keyed);
    reliable.priority = this.priority;
    reliable.isDebut = this.isDebut;
    return reliable;
  }

  bytes(encoding: Encoding): Uint8Array {
    if (encoding === "text") this.text ??= this.packer.encode(encoding, this.message);
    else this.binary ??= this.packer.encode(encoding, this.message);
    return (encoding === "text" ? this.text : this.binary) as Uint8Array;
  }

  /** The same for one player of a gathered link, where it replaces only that player's messages. */
  routedTo({ address, port }: Pair): Outgoing {
    const { keyed } = this;
    const message = { ...(keyed ?? this).message, address, port };
    const key = keyed && { ...keyed.key, family: `${address} ${port} ${keyed.key.family}` };
    const routed = new Outgoing(this.packer, message, key && { key, message });
    routed.isUnreliable = this.isUnreliable;
    return routed;
  }
}

const SENT_BY_THE_SESSION = new Set(["hello", "olleh", "bye"]);

/** Checks and encodes the messages of one server or client. */
export class Packer {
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

  /** For a user's message. Throws here, in the caller's stack, whether or not anyone is there to receive it. */
  pack(given: Message): Outgoing {
    const { name } = given;
    // CONN-11
    const message = given.address === 0 && given.port === 0 ? given : direct(name, given.signature, given.values);
    const binary = this.encode("binary", message);
    const entry = this.vocabulary.get(name);
    const direction = entry?.direction ?? "both";
    if (SENT_BY_THE_SESSION.has(name)) throw new TypeError(`${name} is sent for you, on connecting or closing`);
    if (direction !== "both" && direction !== this.role) throw new TypeError(`only a ${direction} sends ${name}`);
    const outgoing = new Outgoing(
      this,
      message,
      this.role === "server" ? toKeyed(message, this.vocabulary) : undefined,
      binary,
    );
    outgoing.isUnreliable = entry?.unreliable === true;
    outgoing.isLent = /[[b]/.test(message.signature);
    // A server's message can go out in either encoding, and one that is too large would disconnect its readers.
    if (this.role === "server") this.checkSize(outgoing, "text");
    return outgoing;
  }

  /** For a message that is known to be good. */
  wrap(message: Message, keyed?: Keyed): Outgoing {
    return new Outgoing(this, message, keyed);
  }

  /** For a good message that is passed on. It keeps the class in which it came, or gets the one that is declared here. */
  relay(message: Message, cameUnreliably: boolean): Outgoing {
    const outgoing = new Outgoing(this, message);
    const entry = this.vocabulary.get(message.name);
    outgoing.isUnreliable = entry?.unreliable === true || (cameUnreliably && canBeUnreliable(entry));
    return outgoing;
  }

  checkSize(outgoing: Outgoing, encoding: Encoding): void {
    if (!fitsIn(outgoing, encoding, this.messageBytes)) {
      throw new RangeError(`${outgoing.message.name} is larger than the limit of ${this.messageBytes} bytes`);
    }
  }

  encode(encoding: Encoding, message: Message): Uint8Array {
    const writer = this.writers[encoding];
    writer.write(message);
    return writer.take();
  }
}

/** For text, the frame must fit too. Text is rarely made for this: it is at most a header and six bytes a byte. */
function fitsIn(outgoing: Outgoing, encoding: Encoding, limit: number): boolean {
  const frame = outgoing.bytes("binary").length;
  return (
    frame <= limit && (encoding === "binary" || 6 * frame + 400 <= limit || outgoing.bytes("text").length <= limit)
  );
}
