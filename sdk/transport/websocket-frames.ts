// Shortcuts around `ws` for the frames that are nearly all of a game's traffic: small, whole messages (RFC 6455,
// section 5.2). For such a frame, the streams and events of `ws` cost more than the message's handling. All other
// frames, and all faults, are left to `ws`.

import { isUtf8 } from "node:buffer";
import { randomFillSync } from "node:crypto";

/** The largest payload that takes a shortcut. A larger one is not worth a copy, and has to be read in turns. */
export const SMALL_FRAME_BYTES = 4000;

/** The first byte of a frame that holds a whole message and uses no extension. */
const WHOLE_TEXT = 0x81;
const WHOLE_BINARY = 0x82;
/** This bit of the second byte says that the payload is masked. The other bits are the length. */
const MASKED = 0x80;
/** This length says that the true length follows in two bytes. */
const LONG_LENGTH = 126;
const MASK_BYTES = 4;
/** Below this many bytes, masking byte by byte is faster than making a `DataView`. */
const WORDWISE_BYTES = 96;
/** The highest bit of each of four bytes, which no ASCII character has. */
const NOT_ASCII = 0x80808080;

/** Random bytes for a client's masks. They are fetched in bulk, and each is used once. */
const masks = new Uint8Array(1024 * MASK_BYTES);
let masksUsed = masks.length;

/** Makes the frame for a small message, in one buffer. A client's frames are masked, and a server's are not. */
export function writeSmallFrame(payload: Uint8Array, isBinary: boolean, isMasked = false): Buffer {
  const { length } = payload;
  const start = (length < LONG_LENGTH ? 2 : 4) + (isMasked ? MASK_BYTES : 0);
  const frame = Buffer.allocUnsafe(start + length);
  frame[0] = isBinary ? WHOLE_BINARY : WHOLE_TEXT;
  frame[1] = Math.min(length, LONG_LENGTH) + (isMasked ? MASKED : 0);
  if (length >= LONG_LENGTH) frame.writeUInt16BE(length, 2);
  frame.set(payload, start);
  if (!isMasked) return frame;
  for (let at = start - MASK_BYTES; at < start; at++) frame[at] = nextRandomByte();
  toggleMask(frame, start);
  return frame;
}

/**
 * Returns the payload if a chunk is exactly one valid frame from a client, with a small message. The payload is
 * unmasked in place. For any other chunk this returns undefined, and leaves the chunk as it was.
 */
export function readSmallFrame(chunk: Buffer): Uint8Array | undefined {
  if (chunk.length < 2 + MASK_BYTES || (chunk[0] !== WHOLE_TEXT && chunk[0] !== WHOLE_BINARY)) return undefined;
  const shortLength = (chunk[1] as number) - MASKED;
  if (shortLength < 0 || shortLength > LONG_LENGTH) return undefined;
  const length = shortLength === LONG_LENGTH ? chunk.readUInt16BE(2) : shortLength;
  const start = (shortLength === LONG_LENGTH ? 4 : 2) + MASK_BYTES;
  if (length > SMALL_FRAME_BYTES || start + length !== chunk.length) return undefined;
  const isAscii = toggleMask(chunk, start);
  const payload = chunk.subarray(start);
  if (chunk[0] === WHOLE_BINARY || isAscii || isUtf8(payload)) return payload;
  toggleMask(chunk, start);
  return undefined;
}

/** Masks or unmasks the payload that begins at `start`. Returns whether the resulting bytes are all ASCII. */
function toggleMask(frame: Buffer, start: number): boolean {
  const mask = start - MASK_BYTES;
  let allBits = 0;
  let at = start;
  if (frame.length >= WORDWISE_BYTES) {
    const view = new DataView(frame.buffer, frame.byteOffset, frame.length);
    const maskWord = view.getInt32(mask, true);
    for (; at + MASK_BYTES <= frame.length; at += MASK_BYTES) {
      const word = view.getInt32(at, true) ^ maskWord;
      view.setInt32(at, word, true);
      allBits |= word;
    }
  }
  for (; at < frame.length; at++) {
    const byte = (frame[at] as number) ^ (frame[mask + ((at - start) % MASK_BYTES)] as number);
    frame[at] = byte;
    allBits |= byte;
  }
  return (allBits & NOT_ASCII) === 0;
}

function nextRandomByte(): number {
  if (masksUsed === masks.length) {
    randomFillSync(masks);
    masksUsed = 0;
  }
  return masks[masksUsed++] as number;
}
