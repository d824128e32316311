import { NO_BYTES } from "../../protocol/bytes.ts";
import type { Span } from "../../protocol/writer.ts";

const SLAB_BYTES = 16 * 1024;
/** Up to this many bytes, a loop copies faster than `set`, which needs a view to copy from. */
const LOOP_BYTES = 96;

/** Small results are cut from a shared buffer, because allocating a buffer costs more than filling it. */
let slab = NO_BYTES;
let slabUsed = 0;

/** Copies spans into one run of bytes. The result can be a view of a shared buffer, but it is never overwritten. */
export function joinSpans(spans: readonly Span[]): Uint8Array {
  let length = 0;
  for (const { start, end } of spans) length += end - start;
  const whole = allocate(length);
  let at = 0;
  for (const { buffer, start, end } of spans) {
    if (end - start > LOOP_BYTES) whole.set(buffer.subarray(start, end), at);
    else for (let from = start, to = at; from < end; from++, to++) whole[to] = buffer[from] as number;
    at += end - start;
  }
  return whole;
}

function allocate(length: number): Uint8Array {
  if (length > SLAB_BYTES / 4) return new Uint8Array(length);
  if (slabUsed + length > slab.length) {
    slab = new Uint8Array(SLAB_BYTES);
    slabUsed = 0;
  }
  slabUsed += length;
  return slab.subarray(slabUsed - length, slabUsed);
}
