// The writers' interface, and the buffer handling that the text, binary and JSON writers share.

import { NO_BYTES, putUtf8 } from "./bytes.ts";
import { invalidArgument } from "./errors.ts";
import { type Layout, requireLayout } from "./layout.ts";
import { isUnsigned, MAX_ADDRESS, MAX_PORT, type Message } from "./message.ts";
import { explainInvalid } from "./validate.ts";

/** Turns messages into bytes. */
export interface Writer {
  /**
   * Adds a message.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the name or the signature is bad, or the values do not
   * fit the signature. Nothing is added then.
   */
  write(message: Message): void;
  /** Returns the bytes added since the last call. They are a view of a shared buffer, but are never overwritten. */
  take(): Uint8Array;
  /** How many bytes `take` would return. */
  readonly length: number;
  /** Like `take`, but it returns offsets and makes no view. @internal */
  takeSpan(): Span;
}

/** A range of a buffer. A `Uint8Array` view would cost several times as much to make and to keep. */
export interface Span {
  readonly buffer: Uint8Array;
  readonly start: number;
  readonly end: number;
}

/** What `put` returns in place of an offset when a value does not fit its type. */
export const INVALID = -1;

const FIRST_SLAB = 512;
const SLAB = 16 * 1024;
/** Up to this many characters, a loop is faster than a `TextEncoder`, which needs a view to write into. */
const SHORT_TEXT = 48;

/**
 * The base class of the writers. It writes one message after another into a large buffer (a slab), so that most
 * messages cost no allocation. Bytes that were taken stay valid, because a full slab is replaced and never reused.
 */
export abstract class SlabWriter implements Writer {
  protected bytes: Uint8Array = NO_BYTES;
  protected view: DataView = new DataView(NO_BYTES.buffer);
  /** The offset of the first byte that has not been taken yet. */
  private start = 0;
  /** The offset after the last byte that has been written. */
  private end = 0;
  /** A copy of `bytes.buffer`, whose getter is slow. */
  private buffer = NO_BYTES.buffer;
  /**
   * `newest`, `older` and `oldest` are a cache of three layouts, since a few kinds of message are most of the traffic.
   * A hit does not reorder the cache, because that would cost more than it saves.
   */
  private newest: Layout = requireLayout("ping", "");
  private older = this.newest;
  private oldest = this.newest;

  /** Writes a message at an offset. Returns the offset after it, or `INVALID`. */
  protected abstract put(message: Message, layout: Layout, at: number): number;

  write(message: Message): void {
    const { name, signature, address, port, values } = message;
    let layout = this.newest;
    if (layout.name !== name || layout.signature !== signature) {
      layout = this.older;
      if (layout.name !== name || layout.signature !== signature) layout = this.findRarer(name, signature);
    }
    const fits =
      ((address === 0 && port === 0) || (isUnsigned(address, MAX_ADDRESS) && isUnsigned(port, MAX_PORT))) &&
      Array.isArray(values) &&
      values.length === layout.items.length;
    const end = fits ? this.put(message, layout, this.end) : INVALID;
    if (end === INVALID) throw invalidArgument(explainInvalid(message, layout) ?? `${message.name} cannot be written`);
    this.end = end;
  }

  take(): Uint8Array {
    const { buffer, start, end } = this.takeSpan();
    return buffer.subarray(start, end);
  }

  takeSpan(): Span {
    const taken = { buffer: this.bytes, start: this.start, end: this.end };
    const { length } = this;
    const size = Math.max(SLAB, this.bytes.length);
    if (this.end + length > size - FIRST_SLAB || size > 8 * SLAB) {
      // The new slab is sized to hold several batches like this one, so that it does not have to grow.
      this.use(new Uint8Array(Math.min(Math.max(SLAB, 8 * length), 8 * SLAB)));
      this.end = 0;
    }
    this.start = this.end;
    return taken;
  }

  get length(): number {
    return this.end - this.start;
  }

  /** Adds bytes that are not a message, such as the preamble. */
  protected writeBytes(bytes: Uint8Array): void {
    this.reserve(this.end, bytes.length);
    this.bytes.set(bytes, this.end);
    this.end += bytes.length;
  }

  /** Makes room for `size` bytes at an offset. Offsets stay valid, but `bytes` and `view` can change. */
  protected reserve(at: number, size: number): void {
    if (at + size > this.bytes.length) this.grow(at, size);
  }

  protected putText(text: string, at: number): number {
    this.reserve(at, 3 * text.length + 8);
    if (text.length <= SHORT_TEXT && this.putAscii(text, at)) return at + text.length;
    return at + putUtf8(text, new Uint8Array(this.buffer, at));
  }

  /** Returns false if the text has a character outside ASCII. The caller must have reserved the room. */
  private putAscii(text: string, at: number): boolean {
    const { bytes } = this;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code >= 0x80) return false;
      bytes[at + index] = code;
    }
    return true;
  }

  private findRarer(name: string, signature: string): Layout {
    if (this.oldest.name === name && this.oldest.signature === signature) return this.oldest;
    const layout = requireLayout(name, signature);
    this.oldest = this.older;
    this.older = this.newest;
    this.newest = layout;
    return layout;
  }

  private grow(at: number, size: number): void {
    const larger = new Uint8Array(Math.max(FIRST_SLAB, 2 * this.bytes.length, at + size));
    larger.set(this.bytes.subarray(this.start, at), this.start);
    this.use(larger);
  }

  private use(bytes: Uint8Array): void {
    this.bytes = bytes;
    this.buffer = bytes.buffer;
    this.view = new DataView(this.buffer);
  }
}
