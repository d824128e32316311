import { NO_BYTES, putUtf8 } from "./bytes.ts";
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
  private lastLayout: Layout = requireLayout("ping", "");
  private layoutBefore = this.lastLayout;

  /** Writes a message at an offset, and returns the offset after it or `MISUSE`. */
  protected abstract put(message: Message, layout: Layout, at: number): number;

  write(message: Message): void {
    let layout = this.lastLayout;
    if (layout.name !== message.name || layout.signature !== message.signature) {
      // Two kinds of message often take turns.
      const other = this.layoutBefore;
      this.layoutBefore = layout;
      layout =
        other.name === message.name && other.signature === message.signature
          ? other
          : requireLayout(message.name, message.signature);
      this.lastLayout = layout;
    }
    const { address, port, values } = message;
    const fits =
      ((address === 0 && port === 0) || (isUnsigned(address, MAX_ADDRESS) && isUnsigned(port, MAX_PORT))) &&
      Array.isArray(values) &&
      values.length === layout.items.length;
    const end = fits ? this.put(message, layout, this.end) : MISUSE;
    if (end === MISUSE) throw new TypeError(explainMisuse(message, layout));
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
    return putUtf8(text, this.bytes, at);
  }

  /** For a few bytes, where a loop beats `set`. The room must be reserved. */
  protected putLabel(label: Uint8Array, at: number): number {
    const { bytes } = this;
    for (let index = 0; index < label.length; index++) bytes[at + index] = label[index] as number;
    return at + label.length;
  }

  private grow(at: number, size: number): void {
    const larger = new Uint8Array(Math.max(FIRST_SLAB, 2 * this.bytes.length, at + size));
    larger.set(this.bytes.subarray(this.start, at), this.start);
    this.use(larger);
  }

  private use(bytes: Uint8Array): void {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
  }
}
