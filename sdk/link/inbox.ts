import type { Decoded, Reader } from "../../protocol/reader.ts";

// A reader gets this much at a time, which bounds the messages, or faults, that exist before any is handled.
const SLICE = 4096;
// What a chunk costs beyond its bytes, so that empty packets cannot pile up for ever.
const OVERHEAD = 64;

/** One connection's bytes that have arrived and are not yet read. */
export class Inbox {
  size = 0;
  private readonly reader: Reader;
  private readonly packets: boolean;
  private readonly chunks: Uint8Array[] = [];
  private offset = 0;

  constructor(reader: Reader, packets: boolean) {
    this.reader = reader;
    this.packets = packets;
  }

  add(chunk: Uint8Array): void {
    this.chunks.push(chunk);
    this.size += chunk.length + OVERHEAD;
  }

  /** What the next bytes complete, or undefined when there are none. */
  read(): Decoded[] | undefined {
    const chunk = this.chunks[0];
    if (chunk === undefined) return undefined;
    const start = this.offset;
    this.offset += SLICE;
    const found = this.reader.push(chunk.length > SLICE ? chunk.subarray(start, this.offset) : chunk);
    if (this.offset < chunk.length) return found;
    this.chunks.shift();
    this.size -= chunk.length + OVERHEAD;
    this.offset = 0;
    if (this.packets) found.push(...this.reader.end());
    return found;
  }

  /** The fault of a message that the end of the input cut short, if there is one. */
  end(): Decoded[] {
    return this.reader.end();
  }

  clear(): void {
    this.chunks.length = this.size = this.offset = 0;
  }
}
