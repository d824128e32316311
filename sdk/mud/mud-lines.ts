import { stripVTControlCharacters } from "node:util";

/** A colour code whose end has not arrived yet. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences start with one
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-9;:?]{0,64})?$/;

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
    const kept = UNFINISHED_ESCAPE.exec(this.partial)?.[0] ?? "";
    const text = clean(this.partial.slice(0, this.partial.length - kept.length));
    this.partial = kept;
    if (text === "") return;
    this.onLine(text, false);
    this.isContinuing = this.followsPrompt = true;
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
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\t]/gu, "");
}
