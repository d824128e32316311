// Tells which lines of a program's output could be the header of a message, for `ProgramReader`.

import { explainLabel, findLayout, type Layout } from "../../../protocol/layout.ts";
import { isName, isUnsigned, MAX_ADDRESS, MAX_COUNT, MAX_PORT } from "../../../protocol/message.ts";
import { COUNTED, SINGLE } from "../../../protocol/signature.ts";
import { readInteger } from "../../../protocol/text-scalar.ts";
import { coreVocabulary } from "../../../protocol/vocabulary.ts";
import type { Pair } from "../../connection/pair.ts";

/** A header, or a line that is nearly one. The lines after it may be the values of a message. */
export interface PossibleHeader {
  /** Whether the whole line is a valid header. */
  readonly isWholeLine: boolean;
  /** Undefined if the line does not say for certain whom the message is for. */
  readonly pair: Pair | undefined;
  /** Undefined if the signature is faulty. */
  readonly layout: Layout | undefined;
  readonly problem?: { readonly code: "bad-signature"; readonly cause: string };
}

const INTEGER = /^[+-]?\d+$/;
const MAX_ADDRESS_DIGITS = String(MAX_ADDRESS).length;

/** Reads a line that is a header, that ends with one, or that is a faulty header of a game's message. */
export function findHeader(line: string, isGivenAddress: (address: number) => boolean): PossibleHeader | undefined {
  const fields = line.split(/[ \t]+/).filter((field) => field !== "");
  const [address = "", port = "", name = "", signature = ""] = fields;
  const pair = readPair(address, port);
  const layout = pair && fields.length <= 4 ? findLayout(name, signature) : undefined;
  if (layout !== undefined) return { isWholeLine: true, pair, layout };
  if (pair !== undefined && isLikelyName(name)) {
    const cause = explainLabel(name, fields.slice(3).join(" ")) as string;
    return { isWholeLine: false, pair, layout: undefined, problem: { code: "bad-signature", cause } };
  }
  return findHeaderAtEnd(fields, isGivenAddress);
}

/** Finds a header behind other text, as a print with no line end leaves it, or a header whose pair is faulty. */
function findHeaderAtEnd(fields: string[], isGivenAddress: (address: number) => boolean): PossibleHeader | undefined {
  const [signature = "", name = "", port = "", before = ""] = fields.slice(-4).reverse();
  const layout = signature === "" ? undefined : findLayout(name, signature);
  if (layout === undefined) return undefined;
  // The text can itself end in digits. "step 12 0" may be for player 12, or "step 1" and a message for player 2.
  const digits = /\d*$/.exec(before.slice(-MAX_ADDRESS_DIGITS))?.[0] ?? "";
  const addresses = new Set([...digits].map((_, start) => Number(digits.slice(start))));
  const [address, ...others] = [...addresses].filter((one) => one === 0 || isGivenAddress(one));
  const isGlued = fields.length > 4 || !INTEGER.test(before);
  const pair = isGlued && others.length === 0 ? readPair(String(address), port) : undefined;
  return pair !== undefined || isLikelyName(name) ? { isWholeLine: false, pair, layout } : undefined;
}

function readPair(addressField: string, portField: string): Pair | undefined {
  if (!INTEGER.test(addressField) || !INTEGER.test(portField)) return undefined;
  const address = Number(addressField);
  const port = Number(portField);
  if (!isUnsigned(address, MAX_ADDRESS) || !isUnsigned(port, MAX_PORT)) return undefined;
  return { address: address >>> 0, port: port >>> 0 };
}

/** Whether a word is the name of a core message, or has a dot as the names of a game's messages do (MSG-2). */
function isLikelyName(word: string): boolean {
  return coreVocabulary.has(word) || (isName(word) && word.includes("."));
}

/** Whether the lines from `first` to the last are as many as a layout needs. `starts` has each line's offset. */
export function fitsLines(layout: Layout, bytes: Uint8Array, starts: readonly number[], first: number): boolean {
  let index = first;
  for (const { length } of layout.items) {
    const start = starts[index];
    if (start === undefined) return false;
    if (length === COUNTED) {
      const count = readInteger(bytes, start, bytes.indexOf(0x0a, start));
      if (!isUnsigned(count, MAX_COUNT)) return false;
      index += 1 + count;
    } else {
      index += length === SINGLE ? 1 : length;
    }
  }
  return index === starts.length;
}
