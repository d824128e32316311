// Parses messages as people type them on one line, for the command line and the console.

import { concat, toUtf8 } from "../../protocol/bytes.ts";
import { invalidArgument } from "../../protocol/errors.ts";
import { describeItem, explainLabel, findLayout } from "../../protocol/layout.ts";
import { direct, isName, isUnsigned, MAX_COUNT, type Message, type Scalar } from "../../protocol/message.ts";
import { BYTES, COUNTED, SINGLE, STRING } from "../../protocol/signature.ts";
import { explainScalar, readInteger, readScalar } from "../../protocol/text-scalar.ts";
import { excerpt, WireError } from "../../protocol/wire-error.ts";

const ESCAPED: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/**
 * Converts text to bytes, and interprets its escapes: `\n`, `\r`, `\t`, `\xHH` for one byte, and a backslash
 * before `\`, `"`, `$`, a bracket or a brace. Any other backslash is kept, so a JSON string's `\u00e9` gets through.
 */
export function unescapeBytes(text: string): Uint8Array {
  const pieces = text.split(/\\(x[0-9A-Fa-f]{2}|[nrt\\"$[\]{}])/);
  return concat(
    pieces.map((piece, index) => {
      if (index % 2 === 0) return toUtf8(piece);
      return piece.length === 3 ? Uint8Array.of(Number.parseInt(piece.slice(1), 16)) : toUtf8(ESCAPED[piece] ?? piece);
    }),
  );
}

/**
 * One word of a line, which is quoted as in Tcl. `literal` is true if the word was in braces. Otherwise the escapes in
 * `text` have not been interpreted yet.
 */
export interface Word {
  readonly text: string;
  readonly literal: boolean;
}

/**
 * Splits a line at blanks, except inside double quotes or braces. Throws a `TypeError` if a quote or brace is not
 * closed.
 */
export function splitWords(line: string): Word[] {
  return Array.from(line.matchAll(/"((?:[^"\\]|\\.)*)"|\{([^}]*)\}|(\S+)/gs), ([, quoted, braced, bare]) => {
    if (bare !== undefined && /^["{]/.test(bare))
      throw invalidArgument(`the ${bare[0]} at ${excerpt(bare)} is not closed`);
    return { text: quoted ?? braced ?? bare ?? "", literal: braced !== undefined };
  });
}

/**
 * Makes a message from its name, its signature and one word for each line of the text encoding. A string value is taken
 * as it is, with no unquoting. Throws a `WireError` with the code that a server would give.
 */
export function messageFromWords([name = "", signature = "", ...words]: readonly string[]): Message {
  const layout = findLayout(name, signature);
  if (layout === undefined) {
    if (!isName(name)) throw new WireError("bad-header", explainLabel(name, signature));
    const remedy = "it stands between the name and the values, as in chatMSG si hi 0";
    throw new WireError("bad-signature", `${explainLabel(name, signature)}; ${remedy}`);
  }
  let next = 0;
  const take = (index: number): Uint8Array => {
    const word = words[next++];
    if (word === undefined) throw new WireError("bad-count", `a value is missing for ${describeItem(layout, index)}`);
    return toUtf8(word);
  };
  const takeScalar = (scalar: number, index: number): Scalar => {
    const bytes = take(index);
    if (scalar === STRING) return words[next - 1] as string;
    const value = bytes.length > 0 || scalar === BYTES ? readScalar(scalar, bytes, 0, bytes.length) : undefined;
    if (value !== undefined) return value;
    const cause = bytes.length > 0 ? explainScalar(scalar, bytes, 0, bytes.length) : "the value is empty";
    throw new WireError("bad-value", `${describeItem(layout, index)}: ${cause}`);
  };
  const takeCount = (index: number): number => {
    const bytes = take(index);
    const count = readInteger(bytes, 0, bytes.length);
    if (isUnsigned(count, MAX_COUNT)) return count;
    throw new WireError(
      "bad-value",
      `${describeItem(layout, index)} must begin with a count, but ${excerpt(words[next - 1] ?? "")} is not a count`,
    );
  };

  const values = layout.items.map(({ scalar, length }, index) => {
    if (length === SINGLE) return takeScalar(scalar, index);
    const array: Scalar[] = [];
    for (let left = length === COUNTED ? takeCount(index) : length; left > 0; left--)
      array.push(takeScalar(scalar, index));
    return array;
  });
  if (next < words.length) {
    const cause = `${name} ${signature} has no place for ${excerpt(words[next] ?? "")}; put a string with spaces in quotes`;
    throw new WireError("bad-count", cause);
  }
  return direct(name, signature, values);
}
