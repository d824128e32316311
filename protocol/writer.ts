import { NO_BYTES, putUtf8 } from "./bytes.ts";
import { invalidArgument } from "./errors.ts";
import { type Layout, requireLayout } from "./layout.ts";
import { isUnsigned, MAX_ADDRESS, MAX_PORT, type Message } from "./message.ts";
import { explainMisuse } from "./validate.ts";

/** Turns messages into bytes. */
export interface Writer {
  /** Adds a message. Throws a `TypeError`, and adds nothing, if its values do not fit its signature. */
  write(message: Message): void;
  /** The bytes added since the last call. They are a view of a shared buffer, and are never overwritten. */
  take(): Uint8Array;
  /** How many bytes `take` would return. */
  readonly length: number;
  /** Like `take`, but it makes no view. @internal */
  takeSpan(): Span;
}

/** Some bytes of a buffer. A view costs several times as much to make and to keep. */
export interface Span {
  readonly buffer: Uint8Array;
  readonly start: number;
  readonly end: number;
}

/** What `put` returns for a message that cannot be written. */
export const MISUSE = -1;

const FIRST_SLAB = 512;
const SLAB = 16 * 1024;

/** Writes message after message into one slab, so that most cost no allocation. */
export abstract class SlabWriter implements Writer {
  protected bytes: Uint8Array = NO_BYTES;
  protected view: DataView = new DataView(NO_BYTES.buffer);
  private start = 0;
  private end = 0;
  /** That of `bytes`, whose own getter is slow. */
  private buffer = NO_BYTES.buffer;
  /** A few kinds of message are most of the traffic. Finding one here changes nothing, since that would cost more than it saves. */
  private newest: Layout = requireLayout("ping", "");
  private older = this.newest;
  private oldest = this.newest;

  /** Writes a message at an offset, and returns the offset after it or `MISUSE`. */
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
    const end = fits ? this.put(message, layout, this.end) : MISUSE;
    if (end === MISUSE) throw invalidArgument(explainMisuse(message, layout) ?? `${message.name} cannot be written`);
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
      // A caller that takes large batches gets a slab that holds the next few without growing.
      this.use(new Uint8Array(Math.min(Math.max(SLAB, 8 * length), 8 * SLAB)));
      this.end = 0;
    }
    this.start = this.end;
    return taken;
  }

  get length(): number {
    return this.end - this.start;
  }

  /** Adds bytes that are no message. */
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
    return at + putUtf8(text, new Uint8Array(this.buffer, at));
  }

  /** For a few bytes, where a loop beats `set`. The room must be reserved. */
  protected putLabel(label: Uint8Array, at: number): number {
    const { bytes } = this;
    for (let index = 0; index < label.length; index++) bytes[at + index] = label[index] as number;
    return at + label.length;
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
