import { once } from "node:events";

/** Writes to a stream. While its reader is behind, a write returns a promise of its catching up. */
export function pacedWriter(stream: NodeJS.WriteStream): (data: string | Uint8Array) => Promise<void> | undefined {
  let draining: Promise<void> | undefined;
  return (data) => {
    if (stream.write(data)) return undefined;
    draining ??= once(stream, "drain").then(() => {
      draining = undefined;
    });
    return draining;
  };
}
