import { once } from "node:events";

/**
 * Makes a write function that reports backpressure. While the stream's buffer is full, a write returns a promise that
 * resolves when the stream has drained. Otherwise it returns undefined.
 */
export function createPacedWriter(
  stream: NodeJS.WriteStream,
): (data: string | Uint8Array) => Promise<void> | undefined {
  let draining: Promise<void> | undefined;
  return (data) => {
    if (stream.write(data)) return undefined;
    draining ??= once(stream, "drain").then(() => {
      draining = undefined;
    });
    return draining;
  };
}
