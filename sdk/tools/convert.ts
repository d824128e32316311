// Reads a stream of messages chunk by chunk, and converts it between formats for `zstar convert`.

import { PREAMBLE } from "../../protocol/binary-writer.ts";
import {
  createReader,
  createWriter,
  type Format,
  type ReaderOptions,
  type WriterOptions,
} from "../../protocol/codec.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { WireError } from "../../protocol/wire-error.ts";
import { type Chunks, peek } from "./chunks.ts";
import { readHex } from "./hex.ts";
import { joinJsonLines } from "./join-json-lines.ts";
import { FrameRows } from "./trace/frame-rows.ts";
import { SecretMask } from "./trace/secrets.ts";

/** The formats of the codecs, and the binary encoding spelled in hex. */
export type ToolFormat = Format | "hex";

export const TOOL_FORMATS: readonly ToolFormat[] = ["text", "binary", "json", "hex"];

/** Yields, for each chunk of the input, the messages and faults that it completes. It stops after a fatal fault. */
export async function* readChunks(
  input: Chunks,
  format: ToolFormat,
  options: ReaderOptions,
): AsyncGenerator<Decoded[]> {
  if (format === "hex") {
    // Frames that were copied from a WebSocket, or from the middle of a stream, have no preamble.
    const { start, chunks } = await peek(readHex(input), (bytes) => bytes.length >= 2);
    const hasPreamble = start.subarray(0, 2).equals(PREAMBLE.subarray(0, 2));
    return yield* readChunks(chunks, "binary", { ...options, source: hasPreamble ? "file" : "packets" });
  }
  const reader = createReader(format, options);
  for await (const chunk of format === "json" ? joinJsonLines(input) : input) {
    const found = reader.push(chunk);
    yield found;
    const last = found.at(-1);
    if (last instanceof WireError && last.fatal) return;
  }
  yield reader.end();
}

export interface ConvertOptions extends ReaderOptions, WriterOptions {
  from: ToolFormat;
  to: ToolFormat;
  /** Called with the error of each faulty message. The messages around it are still converted. */
  onFault(error: WireError): void | Promise<void>;
}

/** Translates a stream, holding no more than a chunk and one message at a time. */
export async function* convert(input: AsyncIterable<Uint8Array>, options: ConvertOptions): AsyncGenerator<Uint8Array> {
  const { to } = options;
  const writer = createWriter(to === "hex" ? "binary" : to, options);
  const hex = to === "hex" ? new FrameRows(new SecretMask(true), true) : undefined;
  for await (const found of readChunks(input, options.from, options)) {
    for (const decoded of found) {
      if (decoded instanceof WireError) await options.onFault(decoded);
      else writer.write(decoded);
    }
    if (writer.length === 0) continue;
    yield hex === undefined ? writer.take() : Buffer.from(`${hex.push(writer.take()).join("\n")}\n`);
  }
}
