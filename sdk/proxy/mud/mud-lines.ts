// biome-ignore-all lint/suspicious/noControlCharactersInRegex: escape sequences start with one
import { OPEN_PREFIX } from "./mud-messages.ts";

/**
 * ECMA-48's control sequences, control strings and short escapes. Node's `stripVTControlCharacters` leaves parts of some
 * colours and titles in, and takes seconds for one odd line.
 */
const ESCAPE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
/** One whose end has not arrived yet. */
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]{0,64})?$/;

/** `isWhole` is false for a piece of a line, which can never be a message. */
export type OnLine = (text: string, isWhole: boolean) => void;

/** Cuts a MUD's text into lines and prompts, and takes colours and control characters out. It has no clock. */
export class MudLines {
  private readonly prefix: string;
  private readonly limit: number;
  private readonly onLine: OnLine;
  private partial = "";
  /** Whether the start of the current line has been passed on already. */
  private isContinuing = false;
  private followsPrompt = false;

  constructor(prefix: string, limit: number, onLine: OnLine) {
    this.prefix = prefix;
    this.limit = limit;
    this.onLine = onLine;
  }

  get hasPartial(): boolean {
    return this.partial !== "";
  }

  push(text: string): void {
    const pieces = text.split("\n");
    const rest = pieces.pop() as string;
    for (const piece of pieces) this.endLine(this.partial + piece);
    this.partial += rest;
    if (this.partial.length > this.limit) this.passPartial();
  }

  /** The MUD says that a prompt has ended, or has closed. */
  endPrompt(): void {
    const text = clean(this.partial);
    this.partial = "";
    if (text !== "") this.onLine(text, !this.isContinuing);
    this.followsPrompt ||= text !== "";
    this.isContinuing = false;
  }

  /** The MUD has gone quiet within a line. That is a prompt, unless it may be a message that has not all arrived. */
  quiet(): void {
    const start = clean(this.partial.replace(UNFINISHED_ESCAPE, "")).slice(0, this.prefix.length);
    if (this.isContinuing || !this.prefix.startsWith(start)) this.passPartial();
  }

  /** On a terminal the player's own line would have ended the prompt, so the MUD's answer starts a line. */
  answered(): void {
    if (this.partial === "") this.isContinuing = false;
  }

  private passPartial(): void {
    const kept = UNFINISHED_ESCAPE.exec(this.partial)?.[0] ?? this.startOfSecret();
    const text = clean(this.partial.slice(0, this.partial.length - kept.length));
    this.partial = kept;
    if (text === "") return;
    this.onLine(text, false);
    this.isContinuing = this.followsPrompt = true;
  }

  /** Cut in two, a secret would get past the check that keeps it out of chat. */
  private startOfSecret(): string {
    const { partial, prefix } = this;
    for (let length = prefix === OPEN_PREFIX ? 0 : prefix.length - 1; length > 0; length--) {
      if (partial.endsWith(prefix.slice(0, length)) && !partial.endsWith(prefix)) return partial.slice(-length);
    }
    return "";
  }

  private endLine(line: string): void {
    const text = clean(line);
    // The line end behind a prompt makes no line of its own.
    if (text !== "" || !this.followsPrompt) this.onLine(text, !this.isContinuing);
    this.partial = "";
    this.isContinuing = this.followsPrompt = false;
  }
}

function clean(text: string): string {
  return text.replace(ESCAPE, "").replace(/[^\P{Cc}\t]/gu, "");
}
