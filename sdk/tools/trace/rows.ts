// The two ways in which a trace shows bytes: as escaped text, and as hex with a comment.

import { escapeBytes, hexOf } from "./escape.ts";
import type { Masked, SecretMask } from "./secrets.ts";

export const ROW_BYTES = 12;
/** A comment quotes at most this much of a string. The hex beside it is never cut. */
const QUOTED_BYTES = 120;

/** Turns one direction of a stream into rows of a trace, piece by piece. Each byte is in exactly one row. */
export interface RowMaker {
  push(bytes: Uint8Array): string[];
}

/** Makes one row for each message of the text encoding, or for as much of it as a piece has. */
export class TextRows implements RowMaker {
  private readonly mask: SecretMask;

  constructor(mask: SecretMask) {
    this.mask = mask;
  }

  push(piece: Uint8Array): string[] {
    const { bytes } = this.mask.lines(piece);
    const rows: string[] = [];
    let start = 0;
    for (let at = bytes.indexOf(0x0a); at >= 0; at = bytes.indexOf(0x0a, at + 1)) {
      const endsEmptyLine = bytes[at - 1] === 0x0a || (bytes[at - 1] === 0x0d && bytes[at - 2] === 0x0a);
      if (!endsEmptyLine) continue;
      rows.push(escapeBytes(bytes.subarray(start, at + 1)));
      start = at + 1;
    }
    if (start < bytes.length) rows.push(escapeBytes(bytes.subarray(start)));
    return rows;
  }
}

/** Spells each byte as two hexadecimal digits, or as `**` if it is secret. */
export function hexCells({ bytes, isHidden }: Masked): string[] {
  return Array.from(bytes, (byte, index) => (isHidden?.[index] ? "**" : hexOf(byte)));
}

/** Lays out bytes as the examples of spec/binary.md are, with the comment on the first row. */
export function hexRows(cells: readonly string[], comment: string): string[] {
  const rows: string[] = [];
  for (let at = 0; at === 0 || at < cells.length; at += ROW_BYTES) {
    const hex = cells.slice(at, at + ROW_BYTES).join(" ");
    rows.push(at === 0 ? `${hex.padEnd(3 * ROW_BYTES)} # ${comment}` : hex);
  }
  return rows;
}

export function quote(bytes: Uint8Array): string {
  return `"${escapeBytes(bytes.subarray(0, QUOTED_BYTES))}"${bytes.length > QUOTED_BYTES ? "..." : ""}`;
}

/** Shows bytes whose structure is not known, in hex with their text beside each row. */
export function dumpRows(masked: Masked): string[] {
  const cells = hexCells(masked);
  const rows: string[] = [];
  for (let at = 0; at < cells.length; at += ROW_BYTES) {
    rows.push(...hexRows(cells.slice(at, at + ROW_BYTES), quote(masked.bytes.subarray(at, at + ROW_BYTES))));
  }
  return rows;
}
