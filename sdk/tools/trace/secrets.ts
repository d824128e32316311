// Finds the credentials in traffic, so that a trace can be pasted into a bug report.
//
// The search is for an option's key, such as `token=`, wherever it stands. It does not depend on a well-formed
// greeting, because a trace is mostly read when something is malformed.

import { BEFORE_SECRET_NUMBER, SECRET_KEY, SECRET_OPTION_KEY } from "../secret-keys.ts";
import { latin1 } from "./escape.ts";

/** Matches what comes before a secret. The secret is the rest of that line or string. */
const BEFORE_SECRET = new RegExp(
  [
    `(?!(?:resume=new|takeover=1)["\\r]?$)${SECRET_OPTION_KEY}=`,
    // A queue's ticket follows the name of the match's room, which ends in the match's id.
    "room=[^\\n]{0,128}\\.[\\w-]{12}\\.",
    "^set-cookie:",
    // The quotes of JSON have backslashes inside a quoted string, and more of them inside other JSON.
    `${SECRET_KEY}\\\\{0,7}"\\s*:\\s*\\\\{0,7}"`,
    BEFORE_SECRET_NUMBER,
  ].join("|"),
  "i",
);
/** How much of an unfinished line or string is searched again with the next piece, to find a key that is cut in two. */
const CONTEXT_BYTES = 192;
const CHAT_HEADER = /^\s*\S+\s+\S+\s+chatMSG\b/;
const STAR = 0x2a;
const CR = 0x0d;
const LF = 0x0a;

/** Bytes in which each secret byte is replaced by `*`. `isHidden` is 1 at those places. */
export interface Masked {
  readonly bytes: Uint8Array;
  readonly isHidden?: Uint8Array | undefined;
}

/** Returns where a password starts in the beginning of a line or a string, if it has one. */
export type FindInChat = (line: string, isChat: boolean) => number | undefined;

/** Masks the secrets in one direction of a connection, however its bytes are cut into pieces. */
export class SecretMask {
  private readonly isOn: boolean;
  private readonly findInChat: FindInChat | undefined;
  private context = "";
  /** Whether the current line of text follows the header of a `chatMSG`. */
  private isChatLine = false;
  private isInSecret = false;

  constructor(showSecrets: boolean, findInChat?: FindInChat) {
    this.isOn = !showSecrets;
    this.findInChat = findInChat;
  }

  /** Masks the next piece of a string of the binary encoding. Call `reset` at the string's end. */
  string(bytes: Uint8Array, isChat: boolean): Masked {
    return hide(bytes, [[this.findSecret(bytes, isChat), bytes.length]]);
  }

  /** Masks the next piece of text. The ends of its lines stay visible. */
  lines(bytes: Uint8Array): Masked {
    const ranges: [number, number][] = [];
    for (let start = 0; start < bytes.length; ) {
      const lineFeed = bytes.indexOf(LF, start);
      const end = lineFeed < 0 ? bytes.length : lineFeed;
      const secret = start + this.findSecret(bytes.subarray(start, end), this.isChatLine);
      if (secret < end) ranges.push([secret, bytes[end - 1] === CR ? end - 1 : end]);
      if (lineFeed < 0) break;
      this.isChatLine = CHAT_HEADER.test(this.context);
      this.reset();
      start = end + 1;
    }
    return hide(bytes, ranges);
  }

  reset(): void {
    this.context = "";
    this.isInSecret = false;
  }

  /** Returns the index at which a secret starts in this piece, or the piece's length if it has none. */
  private findSecret(piece: Uint8Array, isChat: boolean): number {
    if (!this.isOn) return piece.length;
    if (this.isInSecret) return 0;
    const { context } = this;
    const text = context + latin1(piece);
    const found = BEFORE_SECRET.exec(text);
    this.context = text.slice(-CONTEXT_BYTES);
    const afterKey = found === null ? text.length : found.index + found[0].length;
    const password = this.findInChat?.(text, isChat);
    const start = Math.min(afterKey, password ?? afterKey) - context.length;
    this.isInSecret = start < piece.length;
    return Math.max(0, start);
  }
}

function hide(bytes: Uint8Array, ranges: readonly [start: number, end: number][]): Masked {
  if (ranges.every(([start, end]) => start >= end)) return { bytes };
  const masked = { bytes: new Uint8Array(bytes), isHidden: new Uint8Array(bytes.length) };
  for (const [start, end] of ranges) {
    masked.bytes.fill(STAR, start, end);
    masked.isHidden.fill(1, start, end);
  }
  return masked;
}

/** Masks a secret in the explanation of a fault, which can quote a line. */
export function maskQuotedSecret(explanation: string): string {
  return explanation.replace(/"(?:[^"\\]|\\.)*"/g, (quoted) => {
    const found = BEFORE_SECRET.exec(quoted);
    return found === null ? quoted : `${quoted.slice(0, found.index + found[0].length)}***"`;
  });
}
