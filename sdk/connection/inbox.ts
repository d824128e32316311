import { concat } from "../../protocol/bytes.ts";
import { createReader, type Encoding } from "../../protocol/codec.ts";
import type { Message } from "../../protocol/message.ts";
import { type Decoded, FIRST_STEP_VALUES, type Reader, STEP_VALUES, Undecoded } from "../../protocol/reader.ts";
import { WireError } from "../../protocol/wire-error.ts";

/** The reader gets this many bytes at a time. That bounds how many messages or faults exist before any is handled. */
export const SLICE_BYTES = 4096;
/** Each chunk counts as this many bytes more than its length, so that empty packets cannot pile up without limit. */
export const CHUNK_OVERHEAD = 64;

/** The memory that a decoded number takes. */
const NUMBER_BYTES = 8;
/** The most memory that a decoded string or array takes, apart from its contents. */
const OBJECT_BYTES = 200;
/** About how many strings and arrays one message can hold under the default `maxArrayWeight` of a server's reader. */
const MAX_OBJECTS = 65_536;

/** Whole messages that came as an unreliable datagram, outside the ordered stream. */
interface UnreliableChunk {
  readonly bytes: Uint8Array;
}

type Chunk = Uint8Array | UnreliableChunk;

/**
 * The bytes that one connection has received and not yet decoded. The `InputPump` adds chunks as they arrive, and reads
 * them in slices, so that no single step takes long.
 */
export class Inbox {
  /** The bytes of the waiting chunks, with their overhead. */
  size = 0;
  /** Roughly how many bytes the reader holds of a message whose end has not arrived. */
  partialBytes = 0;
  /** Roughly how many values have been decoded of the large message in progress. It is 0 if there is none. */
  decodedValues = 0;
  private readonly reader: Reader;
  private readonly encoding: Encoding;
  private readonly packets: boolean;
  /** The oldest chunk that waits. Most chunks are read as soon as they arrive, and so never need an array. */
  private first: Chunk | undefined;
  /** The chunks that wait behind the first, oldest first. It is undefined while there are none. */
  private rest: Chunk[] | undefined;
  /** How much of the first chunk the reader has had. */
  private offset = 0;
  private hasReliableMessage = false;
  /**
   * The messages that the last slice completed. They wait here while the first of them, a large one, is decoded in
   * steps.
   */
  private unfinished: (Decoded | Undecoded)[] | undefined;
  // These two are made on first use, since only UDP carries unreliable messages.
  private unreliableReader: Reader | undefined;
  private unreliableMessages: WeakSet<Message> | undefined;

  constructor(reader: Reader, encoding: Encoding, packets: boolean) {
    this.reader = reader;
    this.encoding = encoding;
    this.packets = packets;
  }

  /** Roughly the memory of a large message that is being decoded. It is 0 if there is none. */
  get decodingBytes(): number {
    if (this.unfinished === undefined) return 0;
    const { byteCount } = this.unfinished[0] as Undecoded;
    return byteCount + this.decodedValues * NUMBER_BYTES + Math.min(this.decodedValues, MAX_OBJECTS) * OBJECT_BYTES;
  }

  add(chunk: Uint8Array): void {
    // Tiny chunks of a stream would cost many times their bytes, so they are joined. The first chunk is left alone,
    // because it can be half read.
    const { rest } = this;
    const last = this.packets ? undefined : rest?.at(-1);
    if (rest !== undefined && last instanceof Uint8Array && last.length + chunk.length <= 8 * CHUNK_OVERHEAD) {
      rest[rest.length - 1] = concat([last, chunk]);
      this.size += chunk.length;
      return;
    }
    this.pushChunk(chunk);
    this.size += chunk.length + CHUNK_OVERHEAD;
  }

  addUnreliable(bytes: Uint8Array): void {
    this.pushChunk({ bytes });
    this.size += bytes.length + CHUNK_OVERHEAD;
  }

  cameUnreliably(message: Message): boolean {
    return this.unreliableMessages?.has(message) ?? false;
  }

  /**
   * Decodes the next slice, and returns the messages and faults that it completes. Returns undefined if no bytes wait.
   * A large message takes several calls.
   */
  read(): Decoded[] | undefined {
    if (this.unfinished !== undefined) return this.decodeStep(this.unfinished);
    const found = this.readSlice();
    // Only the first result can be a large message, because a large message must have begun in an earlier slice.
    if (!(found?.[0] instanceof Undecoded)) return found;
    this.unfinished = found;
    return [];
  }

  private pushChunk(chunk: Chunk): void {
    if (this.first === undefined) this.first = chunk;
    else if (this.rest === undefined) this.rest = [chunk];
    else this.rest.push(chunk);
  }

  private dropFirstChunk(): void {
    this.first = this.rest?.shift();
    if (this.rest?.length === 0) this.rest = undefined;
  }

  private decodeStep(found: (Decoded | Undecoded)[]): Decoded[] {
    const step = (found[0] as Undecoded).decoding.next();
    this.decodedValues += this.decodedValues === 0 ? FIRST_STEP_VALUES : STEP_VALUES;
    if (!step.done) return [];
    found[0] = step.value;
    this.unfinished = undefined;
    this.decodedValues = 0;
    return found as Decoded[];
  }

  private readSlice(): Decoded[] | undefined {
    const chunk = this.first;
    if (chunk === undefined) return undefined;
    if (!(chunk instanceof Uint8Array)) return this.readUnreliable(chunk);
    const start = this.offset;
    this.offset += SLICE_BYTES;
    const found = this.reader.push(chunk.length > SLICE_BYTES ? chunk.subarray(start, this.offset) : chunk);
    this.hasReliableMessage ||= found.length > 0;
    this.partialBytes = found.length > 0 ? 0 : this.partialBytes + Math.min(SLICE_BYTES, chunk.length - start);
    if (this.offset < chunk.length) return found;
    this.dropFirstChunk();
    this.size -= chunk.length + CHUNK_OVERHEAD;
    this.offset = 0;
    if (!this.packets) return found;
    this.partialBytes = 0;
    found.push(...this.reader.end());
    return found;
  }

  /** Ends the input. Returns the fault of a message that the end cut short, if there is one. */
  end(): Decoded[] {
    return this.reader.end();
  }

  clear(): void {
    this.first = undefined;
    this.rest = undefined;
    this.size = 0;
    this.offset = 0;
    this.partialBytes = 0;
    this.decodedValues = 0;
    this.unfinished = undefined;
    // This frees the start of a message that the reader holds.
    this.reader.end();
  }

  /**
   * Decodes an unreliable chunk. Faulty messages are dropped, and so is any chunk that arrives before the first
   * reliable message (UDP-28).
   */
  private readUnreliable({ bytes }: UnreliableChunk): Message[] {
    this.dropFirstChunk();
    this.size -= bytes.length + CHUNK_OVERHEAD;
    if (!this.hasReliableMessage) return [];
    this.unreliableReader ??= createReader(this.encoding, { source: "packets" });
    const found = [...this.unreliableReader.push(bytes), ...this.unreliableReader.end()];
    const messages = found.filter((decoded): decoded is Message => !(decoded instanceof WireError));
    // A fault may have stopped the reader, so the next chunk gets a new one.
    if (messages.length < found.length) this.unreliableReader = undefined;
    this.unreliableMessages ??= new WeakSet();
    for (const message of messages) this.unreliableMessages.add(message);
    return messages;
  }
}
