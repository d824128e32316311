// Reads bytes that are spelled in hex, in the forms in which people have them at hand.

import { withCode } from "../../protocol/errors.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import type { Chunks } from "./chunks.ts";

/** The dumps whose lines have more than the bytes. The first group of each pattern is the bytes. */
const DUMP_LINES = [
  // A line of xxd has an offset with a colon, and text after two spaces.
  /^[0-9a-f]{7,}: (.*?)(?: {2}.*)?$/i,
  // A line of `hexdump -C` has an offset, and text between bars.
  /^[0-9a-f]{8} {2}([0-9a-f ]+)\|.*\|$/i,
];
/**
 * A line of Wireshark's dump has a short offset, and perhaps text after two spaces. Plain hex can look the same, so this
 * counts only at the offset 0 and after another line of a dump.
 */
const WIRESHARK_LINE =
  /^[0-9a-f]{3}0 {2,3}([0-9a-f]{2}(?: [0-9a-f]{2})*(?: {2}[0-9a-f]{2}(?: [0-9a-f]{2}){0,7}(?= {2}|$))?)(?: {2}.*)?$/i;
/** The time and the direction of a line of `--trace`. */
const TRACE_PREFIX = /^\s*\d+\.\d{3} (?:#\d+ |link )?[a-z]*[<>][a-z]* /;
/** `hexdump -C` ends with a line that has only the length. */
const FINAL_OFFSET = /^[0-9a-f]{8}$/i;

/**
 * Yields the bytes of a text in hex. Digits come in pairs, with any blanks, commas, colons, `0x` or `\x` between them,
 * and `#` starts a comment. Throws a `SyntaxError` with the code `bad-syntax` at the first line that has anything else.
 */
export async function* readHex(input: Chunks): AsyncGenerator<Uint8Array> {
  let number = 0;
  /** The line before this one, if that was part of a dump. */
  let lastOfDump: string | undefined;
  for await (const lines of linesOf(input)) {
    const parts: Buffer[] = [];
    try {
      for (const line of lines) {
        number++;
        const text = line.trimEnd();
        const patterns =
          lastOfDump !== undefined || text.startsWith("0000 ") ? [...DUMP_LINES, WIRESHARK_LINE] : DUMP_LINES;
        const dumped = patterns.map((pattern) => pattern.exec(text)?.[1]).find((bytes) => bytes !== undefined);
        if (!(lastOfDump?.endsWith("|") && FINAL_OFFSET.test(text))) parts.push(readLine(dumped ?? text, number));
        lastOfDump = dumped === undefined ? undefined : text;
      }
    } finally {
      // The bytes before a bad line are still passed on.
      yield Buffer.concat(parts);
    }
  }
}

function readLine(line: string, number: number): Buffer {
  const words = line
    .replace(TRACE_PREFIX, "")
    .replace(/#.*/s, "")
    .split(/[\s,:]+|\\x|\b0x/i);
  const bad = words.find((word) => word.length % 2 === 1 || /[^0-9a-f]/i.test(word));
  if (bad === undefined) return Buffer.from(words.join(""), "hex");
  throw withCode("bad-syntax", new SyntaxError(`line ${number}: ${explain(bad)}`));
}

function explain(word: string): string {
  if (word === "*") return "* stands for lines that the dump has left out; make it again with -v";
  if (word === "**") return "** stands for a masked byte; make the trace again with --show-secrets";
  return `${excerpt(word)} ${/^[0-9a-f]+$/i.test(word) ? "has an odd number of digits" : "is not hex"}`;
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
