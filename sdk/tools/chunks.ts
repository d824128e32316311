/** A stream of bytes, such as standard input, or bytes that are already there. */
export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Reads the start of a stream until `isEnough` says so or the stream ends. `chunks` is still the whole stream. */
export async function peek(
  input: Chunks,
  isEnough: (start: Buffer) => boolean,
): Promise<{ start: Buffer; chunks: Chunks }> {
  const rest = (async function* () {
    yield* input;
  })();
  let start = Buffer.alloc(0);
  while (!isEnough(start)) {
    const next = await rest.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  async function* whole(): AsyncGenerator<Uint8Array> {
    yield start;
    yield* rest;
  }
  return { start, chunks: whole() };
}

/** Reads a stream to its end. */
export async function readAll(input: Chunks): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of input) chunks.push(chunk);
  return Buffer.concat(chunks);
}
