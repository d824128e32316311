// Reads a stream of messages chunk by chunk, and converts it between formats for `zstar convert`.

import {
  createReader,
  createWriter,
  type Format,
  type ReaderOptions,
  type WriterOptions,
} from "../../protocol/codec.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { WireError } from "../../protocol/wire-error.ts";

/** Yields, for each chunk of the input, the messages and faults that it completes. It stops after a fatal fault. */
export async function* readChunks(
  input: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  format: Format,
  options: ReaderOptions,
): AsyncGenerator<Decoded[]> {
  const reader = createReader(format, options);
  for await (const chunk of input) {
    const found = reader.push(chunk);
    yield found;
    const last = found.at(-1);
    if (last instanceof WireError && last.fatal) return;
  }
  yield reader.end();
}

export interface ConvertOptions extends ReaderOptions, WriterOptions {
  from: Format;
  to: Format;
  /** Called with the error of each faulty message. The messages around it are still converted. */
  onFault(error: WireError): void | Promise<void>;
}

/** Translates a stream, holding no more than a chunk and one message at a time. */
export async function* convert(input: AsyncIterable<Uint8Array>, options: ConvertOptions): AsyncGenerator<Uint8Array> {
  const writer = createWriter(options.to, options);
  for await (const found of readChunks(input, options.from, options)) {
    for (const decoded of found) {
      if (decoded instanceof WireError) await options.onFault(decoded);
      else writer.write(decoded);
    }
    if (writer.length > 0) yield writer.take();
  }
}
