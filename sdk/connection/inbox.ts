import { concat } from "../../protocol/bytes.ts";
import { createReader, type Encoding } from "../../protocol/codec.ts";
import type { Message } from "../../protocol/message.ts";
import { type Decoded, FIRST_STEP_VALUES, type Reader, STEP_VALUES, Undecoded } from "../../protocol/reader.ts";
import { WireError } from "../../protocol/wire-error.ts";

// A reader gets this much at a time, which bounds the messages, or faults, that exist before any is handled.
export const SLICE_BYTES = 4096;
// What a chunk costs beyond its bytes, so that empty packets cannot pile up for ever.
export const CHUNK_OVERHEAD = 64;

/** A decoded value takes this much memory if it is a number, and at most that much if it is a string or an array. */
const [NUMBER_BYTES, OBJECT_BYTES] = [8, 200];
/** About how many strings and arrays the default weight allows in one message. */
const MAX_OBJECTS = 65_536;

interface Unreliable {
  readonly bytes: Uint8Array;
}

/** One connection's bytes that have arrived and are not yet read. */
export class Inbox {
  size = 0;
  /** Roughly how many bytes the reader holds of a message whose end has not come. */
  partialBytes = 0;
  /** Roughly how many values it has decoded of a large message that is not finished. */
  decodedValues = 0;
  private readonly reader: Reader;
  private readonly encoding: Encoding;
  private readonly packets: boolean;
  private readonly chunks: (Uint8Array | Unreliable)[] = [];
  private offset = 0;
  private hasFound = false;
  /** What the last slice has completed, while a large message in it is still being decoded. */
  private unfinished: (Decoded | Undecoded)[] | undefined;
  /** These are made on first use, since only datagrams have such messages. */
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
    // Tiny pieces of a stream would cost many times their bytes. The first chunk can be half read.
    const last = this.chunks.length > 1 && !this.packets ? this.chunks.at(-1) : undefined;
    if (last instanceof Uint8Array && last.length + chunk.length <= 8 * CHUNK_OVERHEAD) {
      this.chunks[this.chunks.length - 1] = concat([last, chunk]);
      this.size += chunk.length;
      return;
    }
    this.chunks.push(chunk);
    this.size += chunk.length + CHUNK_OVERHEAD;
  }

  addUnreliable(bytes: Uint8Array): void {
    this.chunks.push({ bytes });
    this.size += bytes.length + CHUNK_OVERHEAD;
  }

  cameUnreliably(message: Message): boolean {
    return this.unreliableMessages?.has(message) ?? false;
  }

  /** What the next bytes complete, or undefined when there are none. A large message takes several calls. */
  read(): Decoded[] | undefined {
    if (this.unfinished !== undefined) return this.decodeStep(this.unfinished);
    const found = this.readSlice();
    // A large message began in an earlier slice, and so it is the first that this one completes.
    if (!(found?.[0] instanceof Undecoded)) return found;
    this.unfinished = found;
    return [];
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
    const chunk = this.chunks[0];
    if (chunk === undefined) return undefined;
    if (!(chunk instanceof Uint8Array)) return this.readUnreliable(chunk);
    const start = this.offset;
    this.offset += SLICE_BYTES;
    const found = this.reader.push(chunk.length > SLICE_BYTES ? chunk.subarray(start, this.offset) : chunk);
    this.hasFound ||= found.length > 0;
    this.partialBytes = found.length > 0 ? 0 : this.partialBytes + Math.min(SLICE_BYTES, chunk.length - start);
    if (this.offset < chunk.length) return found;
    this.chunks.shift();
    this.size -= chunk.length + CHUNK_OVERHEAD;
    this.offset = 0;
    if (!this.packets) return found;
    this.partialBytes = 0;
    found.push(...this.reader.end());
    return found;
  }

  /** The fault of a message that the end of the input cut short, if there is one. */
  end(): Decoded[] {
    return this.reader.end();
  }

  clear(): void {
    this.chunks.length = this.size = this.offset = this.partialBytes = this.decodedValues = 0;
    this.unfinished = undefined;
    // This frees the start of a message that the reader holds.
    this.reader.end();
  }

  /** UDP-28 */
  private readUnreliable({ bytes }: Unreliable): Message[] {
    this.chunks.shift();
    this.size -= bytes.length + CHUNK_OVERHEAD;
    if (!this.hasFound) return [];
    this.unreliableReader ??= createReader(this.encoding, { source: "packets" });
    const found = [...this.unreliableReader.push(bytes), ...this.unreliableReader.end()];
    const messages = found.filter((decoded): decoded is Message => !(decoded instanceof WireError));
    // A fault can have stopped the reader.
    if (messages.length < found.length) this.unreliableReader = undefined;
    this.unreliableMessages ??= new WeakSet();
    for (const message of messages) this.unreliableMessages.add(message);
    return messages;
  }
}
