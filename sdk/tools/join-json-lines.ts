import type { Chunks } from "./chunks.ts";

const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN = 0x7b;
const CLOSE = 0x7d;

/**
 * Puts each pretty-printed JSON object on one line, as the JSON form needs. The line feeds that it takes out follow the
 * object, so that line numbers stay right. A `{` at the start of a line always starts a new object, so that one which is
 * never closed does not swallow those after it.
 */
export async function* joinJsonLines(input: Chunks): AsyncGenerator<Uint8Array> {
  let depth = 0;
  let heldLineFeeds = 0;
  let isInString = false;
  let isEscaped = false;
  let previous = LF;
  for await (const chunk of input) {
    const output: number[] = [];
    const endObject = (): void => {
      for (; heldLineFeeds > 0; heldLineFeeds--) output.push(LF);
      depth = 0;
      isInString = false;
    };
    for (const byte of chunk) {
      if (byte === OPEN && previous === LF) endObject();
      previous = byte;
      if (byte === LF) {
        heldLineFeeds++;
        if (depth > 0 && !isInString) output.push(SPACE);
        else endObject();
        continue;
      }
      output.push(byte === CR && depth > 0 && !isInString ? SPACE : byte);
      if (byte === QUOTE && !isEscaped) isInString = !isInString;
      else if (byte === OPEN && !isInString) depth++;
      else if (byte === CLOSE && !isInString) depth--;
      isEscaped = byte === BACKSLASH && !isEscaped;
    }
    yield Uint8Array.from(output);
  }
}
