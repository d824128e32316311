// The codecs keep nothing of a faulty message. For a capture, the reader in this module keeps its bytes.

import { PREAMBLE } from "../../../protocol/binary-writer.ts";
import { copyOf, NO_BYTES, PartialBytes } from "../../../protocol/bytes.ts";
import { createReader, type Format, type ReaderOptions } from "../../../protocol/codec.ts";
import { DEFAULT_MESSAGE_BYTES } from "../../../protocol/message.ts";
import { type Decoded, type Decoding, type Reader, Undecoded } from "../../../protocol/reader.ts";
import { WireError } from "../../../protocol/wire-error.ts";

const LF = 0x0a;
const CR = 0x0d;
/** Of a message that is too large, only this many bytes are kept. */
const TOO_LARGE_BYTES = 4096;

const faultBytes = new WeakMap<WireError, Uint8Array>();

/** Returns the bytes of the message that has this fault. They are empty if a carrier refused the message unread. */
export function bytesOfFault(fault: WireError): Uint8Array {
  return faultBytes.get(fault) ?? NO_BYTES;
}

/** Makes a reader as `createReader` does, for whose faults {@link bytesOfFault} knows the bytes. */
export function createFaultKeeper(format: Format, options: ReaderOptions = {}): Reader {
  const hasPreamble = options.source !== "packets";
  const createFraming = (isFirst: boolean): Framing =>
    format === "binary" ? new BinaryFraming(isFirst && hasPreamble) : new TextFraming();
  return new FaultKeeper(
    createReader(format, options),
    createFraming,
    options.maxMessageBytes ?? DEFAULT_MESSAGE_BYTES,
  );
}

/** Finds where messages end in a stream, without decoding them. */
interface Framing {
  /** Returns the offset after the current message's last byte, or -1 if the message goes on past this chunk. */
  findEnd(chunk: Uint8Array, start: number): number;
}

/** Gives a reader one message's bytes at a time, so that each of its faults belongs to the bytes given last. */
class FaultKeeper implements Reader {
  private readonly reader: Reader;
  private readonly createFraming: (isFirst: boolean) => Framing;
  private readonly limit: number;
  private framing: Framing;
  /** The bytes of the current message so far, up to the limit. */
  private readonly current = new PartialBytes();

  constructor(reader: Reader, createFraming: (isFirst: boolean) => Framing, limit: number) {
    this.reader = reader;
    this.createFraming = createFraming;
    this.limit = limit;
    this.framing = createFraming(true);
  }

  push(chunk: Uint8Array): Decoded[] {
    const found: Decoded[] = [];
    for (let start = 0; start < chunk.length; ) {
      const boundary = this.framing.findEnd(chunk, start);
      const end = boundary < 0 ? chunk.length : boundary;
      this.current.append(chunk, start, Math.min(end, start + this.limit - this.current.length));
      for (const decoded of this.reader.push(chunk.subarray(start, end))) found.push(this.withBytes(decoded));
      if (boundary >= 0) this.current.clear();
      start = end;
    }
    return found;
  }

  end(): Decoded[] {
    const found = this.reader.end().map((decoded) => this.withBytes(decoded));
    this.current.clear();
    this.framing = this.createFraming(false);
    return found;
  }

  private withBytes(decoded: Decoded): Decoded {
    const { bytes, length } = this.current;
    if (!(decoded instanceof Undecoded)) return keepIfFaulty(decoded, bytes, length);
    // A large message shows its fault only when the caller has run its decoding.
    const { decoding, byteCount } = decoded as Undecoded;
    function* decodeAndKeep(): Decoding {
      return keepIfFaulty(yield* decoding, bytes, length);
    }
    return new Undecoded(decodeAndKeep(), byteCount) as unknown as Decoded;
  }
}

function keepIfFaulty(decoded: Decoded, bytes: Uint8Array, length: number): Decoded {
  if (decoded instanceof WireError) {
    const kept = decoded.code === "too-large" ? Math.min(length, TOO_LARGE_BYTES) : length;
    faultBytes.set(decoded, copyOf(bytes, 0, kept));
  }
  return decoded;
}

/** A text message ends with an empty line (TEXT-2). */
class TextFraming implements Framing {
  private line: "empty" | "carriage-return" | "text" = "empty";

  findEnd(chunk: Uint8Array, start: number): number {
    for (let at = start; at < chunk.length; at++) {
      const { line } = this;
      if (chunk[at] === LF) {
        this.line = "empty";
        if (line !== "text") return at + 1;
      } else {
        this.line = chunk[at] === CR && line === "empty" ? "carriage-return" : "text";
      }
    }
    return -1;
  }
}

/** A binary frame is its length as a varint, and then that many bytes. The preamble counts as a frame of its own. */
class BinaryFraming implements Framing {
  /** How many bytes of the frame's body are still to come, as far as its length has been read. */
  private missing: number;
  /** What the next byte of the length is multiplied by. It is 0 once the length has been read. */
  private scale: number;

  constructor(hasPreamble: boolean) {
    this.missing = hasPreamble ? PREAMBLE.length : 0;
    this.scale = hasPreamble ? 0 : 1;
  }

  findEnd(chunk: Uint8Array, start: number): number {
    let at = start;
    while (this.scale > 0 && at < chunk.length) {
      const byte = chunk[at++] as number;
      this.missing += (byte & 0x7f) * this.scale;
      // After five bytes the reader has stopped, and the cap keeps the numbers finite.
      this.scale = byte < 0x80 ? 0 : Math.min(2 ** 35, this.scale * 0x80);
    }
    const taken = Math.min(this.missing, chunk.length - at);
    this.missing -= taken;
    if (this.scale > 0 || this.missing > 0) return -1;
    this.scale = 1;
    return at + taken;
  }
}
