import type { Encoding } from "../../protocol/codec.ts";
import { FrameParser } from "../../protocol/frame-parser.ts";
import type { Message } from "../../protocol/message.ts";
import type { Span } from "../../protocol/writer.ts";
import type { Keyed } from "../scene/key.ts";
import type { Shared } from "./fairness/memory-budget.ts";
import type { MessageEncoder } from "./message-encoder.ts";
import type { Pair } from "./pair.ts";

/** What the objects around a message's bytes take. */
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

/** A message on its way out. It is encoded at most once for each encoding, however many peers get it. */
export class Outgoing implements Shared {
  readonly name: string;
  readonly keyed: Keyed | undefined;
  isUnreliable = false;
  /** Under a budget, how often it is sent compared with other keyed messages. */
  priority = 1;
  /** It is about an object that its receivers do not have yet. */
  isNewObject = false;
  /** Whether its values are still those of its sender, who can go on to change them. It then has its frame. */
  isBorrowed = false;
  /** The first journal to keep it works this out for all. */
  isCounted: boolean | undefined;
  holders = 0;
  private readonly encoder: MessageEncoder;
  private known: Message | undefined;
  private text: Span | undefined;
  private binary: Span | undefined;
  private copies: Partial<Record<Encoding, SharedBytes>> | undefined;

  constructor(encoder: MessageEncoder, message: Message, keyed?: Keyed, binary?: Span) {
    this.encoder = encoder;
    this.name = message.name;
    this.known = message;
    this.keyed = keyed;
    this.binary = binary;
  }

  get message(): Message {
    this.known ??= readFrame(this.binary as Span);
    return this.known;
  }

  get key(): Keyed["key"] | undefined {
    return this.keyed?.key;
  }

  /** Its frame, and as much again for its values or its text. */
  get weight(): number {
    return 2 * this.size("binary") + OVERHEAD;
  }

  /** Its bytes for a queue. They are copied once for all queues, since in a writer's slab they would keep all of that alive. */
  copy(encoding: Encoding): SharedBytes {
    this.copies ??= {};
    this.copies[encoding] ??= new SharedBytes(this.bytes(encoding).slice());
    return this.copies[encoding];
  }

  /** Lets go of the writers' slabs, for a message that is kept for long. */
  compact(): void {
    this.binary = this.copy("binary").span;
    this.text &&= this.copy("text").span;
  }

  /** Comes before it waits anywhere. Its frame is the cheapest copy, and is seldom read back. */
  detach(): void {
    if (!this.isBorrowed) return;
    this.isBorrowed = false;
    this.known = undefined;
  }

  /** The same message, in the stream. */
  reliably(): Outgoing {
    if (!this.isUnreliable) return this;
    this.detach();
    const reliable = new Outgoing(this.encoder, this.keyed?.message ?? this.message, this.keyed);
    reliable.priority = this.priority;
    reliable.isNewObject = this.isNewObject;
    return reliable;
  }

  span(encoding: Encoding): Span {
    if (encoding === "text") this.text ??= this.encoder.encodeSpan(encoding, this.message);
    else this.binary ??= this.encoder.encodeSpan(encoding, this.message);
    return (encoding === "text" ? this.text : this.binary) as Span;
  }

  size(encoding: Encoding): number {
    const { start, end } = this.span(encoding);
    return end - start;
  }

  bytes(encoding: Encoding): Uint8Array {
    const { buffer, start, end } = this.span(encoding);
    return buffer.subarray(start, end);
  }

  /** The same for one player of a gathered link, where it replaces only that player's messages. */
  routedTo({ address, port }: Pair): Outgoing {
    const { keyed } = this;
    const message = { ...(keyed ?? this).message, address, port };
    const key = keyed && { ...keyed.key, family: `${address} ${port} ${keyed.key.family}` };
    const routed = new Outgoing(this.encoder, message, key && { key, message });
    routed.isUnreliable = this.isUnreliable;
    return routed;
  }
}

function readFrame({ buffer, start, end }: Span): Message {
  const parser = new FrameParser();
  let body = start + 1;
  while ((buffer[body - 1] as number) >= 0x80) body++;
  parser.use(buffer);
  return parser.parse(body, end) as Message;
}
