// Reads bytes that are spelled in hex, in the forms in which people have them at hand.

import { withCode } from "../../protocol/errors.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import type { Chunks } from "./chunks.ts";
import { DumpReader } from "./hex-dump.ts";

/** The time and the direction of a line of `--trace`. */
const TRACE_PREFIX = /^\s*\d+\.\d{3} (?:#\d+ |link )?[a-z]*[<>][a-z]* /;

/**
 * Yields the bytes of a text in hex. Digits come in pairs, with any blanks, commas, colons, `0x` or `\x` between them,
 * and `#` starts a comment. Throws a `SyntaxError` with the code `bad-syntax` at the first line that has anything else.
 */
export async function* readHex(input: Chunks): AsyncGenerator<Uint8Array> {
  let number = 0;
  const dump = new DumpReader();
  for await (const lines of linesOf(input)) {
    const parts: Buffer[] = [];
    try {
      for (const line of lines) {
        number++;
        const read = dump.read(line.replace(TRACE_PREFIX, ""));
        if ("problem" in read) throw badLine(number, read.problem);
        parts.push(readLine(read.hex, number));
      }
    } finally {
      // The bytes before a bad line are still passed on.
      yield Buffer.concat(parts);
    }
  }
}

function readLine(line: string, number: number): Buffer {
  const words = line.replace(/#.*/s, "").split(/[\s,:]+|\\x|\b0x/i);
  const bad = words.find((word) => word.length % 2 === 1 || /[^0-9a-f]/i.test(word));
  if (bad === undefined) return Buffer.from(words.join(""), "hex");
  throw badLine(number, explain(bad));
}

function badLine(number: number, problem: string): Error {
  return withCode("bad-syntax", new SyntaxError(`line ${number}: ${problem}`));
}

function explain(word: string): string {
  if (word === "*") return "* stands for lines that the dump has left out; make it again with -v";
  if (word === "**") return "** stands for a masked byte; make the trace again with --show-secrets";
  const cause = /^[0-9a-f]+$/i.test(word) ? "has an odd number of digits" : "is not hex";
  return `${excerpt(word)} ${cause}; give pairs of digits, or the output of xxd, hexdump -Cv or od -v -tx1`;
}

/** Yields the lines that each chunk completes. */
async function* linesOf(input: Chunks): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of input) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() as string;
    yield lines;
  }
  yield [unfinished + decoder.decode()];
}
