import type { Encoding } from "../../protocol/codec.ts";
import { FrameParser } from "../../protocol/frame-parser.ts";
import type { Message } from "../../protocol/message.ts";
import type { Span } from "../../protocol/writer.ts";
import type { Keyed } from "../scene/key.ts";
import type { Shared } from "./fairness/memory-budget.ts";
import type { MessageEncoder } from "./message-encoder.ts";
import type { Pair } from "./pair.ts";

/** The memory of the objects around a message's bytes. */
const OVERHEAD = 256;

/** A message's bytes in a buffer of their own, for the queues of slow readers. */
export class SharedBytes implements Shared {
  holders = 0;
  readonly span: Span;

  constructor(buffer: Uint8Array) {
    this.span = { buffer, start: 0, end: buffer.length };
  }

  get bytes(): Uint8Array {
    return this.span.buffer;
  }

  get weight(): number {
    return this.bytes.length + OVERHEAD;
  }
}

/**
 * A message on its way out. One object serves all its recipients, so the message is encoded at most once for each
 * encoding. A `MessageEncoder` creates it.
 *
 * The bytes first lie in a slab, which is a large buffer that a writer shares among many messages. A message that waits
 * for long is copied out, so that it does not keep the whole slab alive.
 */
export class Outgoing implements Shared {
  readonly name: string;
  /** The key and the contents of a message that a newer one with the same key can replace. */
  readonly keyed: Keyed | undefined;
  isUnreliable = false;
  /** Under a bandwidth budget, how often this message's key is sent compared with other keys. */
  priority = 1;
  /** Whether the message is about an object that its recipients do not have yet. */
  isNewObject = false;
  /**
   * Whether the message carries a change of a spawned thing. No later message may overtake it (STATE-10). So where it
   * replaces a queued message, it takes that message's place and does not go to the end of the queue.
   */
  isChange = false;
  /**
   * Whether the values still belong to the sender, who can go on to change them. A borrowed message always has its
   * binary frame.
   */
  isBorrowed = false;
  /** Whether the message counts for resuming. The first `Journal` that sees it works this out for all. */
  isCounted: boolean | undefined;
  holders = 0;
  private readonly encoder: MessageEncoder;
  /** The message's values. It is undefined after `detach`, until it is decoded again from the binary frame. */
  private decoded: Message | undefined;
  private text: Span | undefined;
  private binary: Span | undefined;
  /** The size of the binary frame, or 0 if it is not known yet. A journal asks for it many times. */
  private frameBytes = 0;
  private hasShedValues = false;
  private copies: Partial<Record<Encoding, SharedBytes>> | undefined;

  constructor(encoder: MessageEncoder, message: Message, keyed?: Keyed, binary?: Span) {
    this.encoder = encoder;
    this.name = message.name;
    this.decoded = message;
    this.keyed = keyed;
    this.binary = binary;
  }

  get message(): Message {
    this.decoded ??= readFrame(this.binary as Span);
    return this.decoded;
  }

  get key(): Keyed["key"] | undefined {
    return this.keyed?.key;
  }

  /** Estimates the message's memory: the binary frame, and the same size again for the values or the text. */
  get weight(): number {
    return 2 * this.size("binary") + OVERHEAD;
  }

  /** Returns the bytes in a buffer of their own, for a queue. They are copied once for all queues. */
  copy(encoding: Encoding): SharedBytes {
    this.copies ??= {};
    this.copies[encoding] ??= new SharedBytes(this.bytes(encoding).slice());
    return this.copies[encoding];
  }

  /** Moves the bytes out of the writers' slabs, for a message that is kept for long. */
  compact(): void {
    this.binary = this.copy("binary").span;
    this.text &&= this.copy("text").span;
  }

  /**
   * Drops the values if they still belong to the sender, who could change them. Call this before the message waits
   * anywhere. The binary frame is the cheapest copy of the values, and it seldom has to be decoded again.
   */
  detach(): void {
    if (!this.isBorrowed) return;
    this.isBorrowed = false;
    this.decoded = undefined;
  }

  /**
   * Drops the values of a message that has been encoded and is now only kept for a resume. They are many small objects,
   * which each garbage collection would have to move. If a later recipient needs them, they are decoded once and stay.
   */
  shedValues(): void {
    if (this.hasShedValues || this.binary === undefined || this.keyed !== undefined) return;
    this.hasShedValues = true;
    this.decoded = undefined;
  }

  /** Returns the same message, to be sent reliably. */
  reliably(): Outgoing {
    if (!this.isUnreliable) return this;
    this.detach();
    const reliable = new Outgoing(this.encoder, this.keyed?.message ?? this.message, this.keyed);
    reliable.priority = this.priority;
    reliable.isNewObject = this.isNewObject;
    reliable.isChange = this.isChange;
    return reliable;
  }

  /** Returns a copy of the message that is reliable and has no key. */
  plain(): Outgoing {
    this.detach();
    return new Outgoing(this.encoder, this.keyed?.message ?? this.message);
  }

  span(encoding: Encoding): Span {
    if (encoding === "text") this.text ??= this.encoder.encodeSpan(encoding, this.message);
    else this.binary ??= this.encoder.encodeSpan(encoding, this.message);
    return (encoding === "text" ? this.text : this.binary) as Span;
  }

  size(encoding: Encoding): number {
    if (encoding === "text") return lengthOf(this.span(encoding));
    this.frameBytes ||= lengthOf(this.span(encoding));
    return this.frameBytes;
  }

  bytes(encoding: Encoding): Uint8Array {
    const { buffer, start, end } = this.span(encoding);
    return buffer.subarray(start, end);
  }

  /**
   * Returns the same message for one player of a gathered link. Its key includes the pair, so it replaces only that
   * player's messages.
   */
  routedTo({ address, port }: Pair): Outgoing {
    const { keyed } = this;
    const message = { ...(keyed ?? this).message, address, port };
    const key = keyed && { ...keyed.key, family: `${address} ${port} ${keyed.key.family}` };
    const routed = new Outgoing(this.encoder, message, key && { key, message });
    routed.isUnreliable = this.isUnreliable;
    routed.isChange = this.isChange;
    return routed;
  }
}

function lengthOf({ start, end }: Span): number {
  return end - start;
}

const parser = new FrameParser();
/** The buffer that `parser` reads. Frames that follow one another mostly lie in the same one. */
let parsedBuffer: Uint8Array | undefined;

/** Decodes a binary frame that this process has written. */
function readFrame({ buffer, start, end }: Span): Message {
  // The body follows the frame's length, which is a varint.
  let body = start + 1;
  while ((buffer[body - 1] as number) >= 0x80) body++;
  if (buffer !== parsedBuffer) parser.use(buffer);
  parsedBuffer = buffer;
  return parser.parse(body, end) as Message;
}
