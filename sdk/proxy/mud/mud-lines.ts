// biome-ignore-all lint/suspicious/noControlCharactersInRegex: escape sequences start with a control character
import { OPEN_PREFIX } from "./mud-messages.ts";

/**
 * Matches ECMA-48's control sequences, control strings and short escapes. Node's `stripVTControlCharacters` is not
 * used, because it leaves parts of some colours and titles in, and takes seconds for certain lines.
 */
const ESCAPE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
/** Matches an escape sequence at the end of the text whose last character has not arrived yet. */
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]{0,64})?$/;

/** Receives a line of the MUD. `isWhole` is false for a piece of a line, which must never be read as a z* message. */
type OnLine = (text: string, isWhole: boolean) => void;

/**
 * Cuts a MUD's text into lines and prompts, and removes colours and control characters. A prompt is text with no line
 * end, after which the MUD waits for input. This class has no clock, so `MudPlayer` tells it when the MUD has gone
 * quiet.
 */
export class MudLines {
  /** What a line starts with if it holds a z* message: `%%`, or the MUD's secret. */
  private readonly prefix: string;
  /** An unfinished line that grows past this length is passed on in pieces. */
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

  /** Passes on the unfinished line, because the MUD has marked the end of a prompt or has closed the connection. */
  endPrompt(): void {
    const text = clean(this.partial);
    this.partial = "";
    if (text !== "") this.onLine(text, !this.isContinuing);
    this.followsPrompt ||= text !== "";
    this.isContinuing = false;
  }

  /**
   * Handles a silence in the middle of a line. The text so far is a prompt, unless it could be the start of a z*
   * message.
   */
  quiet(): void {
    const start = clean(this.partial.replace(UNFINISHED_ESCAPE, "")).slice(0, this.prefix.length);
    if (this.isContinuing || !this.prefix.startsWith(start)) this.passPartial();
  }

  /**
   * Notes that the player has sent a line. On a terminal that would end the prompt's line, so the MUD's reply starts a
   * new one.
   */
  answered(): void {
    if (this.partial === "") this.isContinuing = false;
  }

  private passPartial(): void {
    const kept = UNFINISHED_ESCAPE.exec(this.partial)?.[0] ?? this.startOfSecret();
    const text = clean(this.partial.slice(0, this.partial.length - kept.length));
    this.partial = kept;
    if (text === "") return;
    this.onLine(text, false);
    this.isContinuing = true;
    this.followsPrompt = true;
  }

  /**
   * Returns the end of the unfinished line if that could be the start of the secret. It is held back, because a secret
   * that is cut in two would pass the check that keeps it out of chat.
   */
  private startOfSecret(): string {
    const { partial, prefix } = this;
    if (prefix === OPEN_PREFIX) return "";
    for (let length = prefix.length - 1; length > 0; length--) {
      if (partial.endsWith(prefix.slice(0, length)) && !partial.endsWith(prefix)) return partial.slice(-length);
    }
    return "";
  }

  private endLine(line: string): void {
    const text = clean(line);
    // A line end that directly follows a prompt does not make an empty line.
    if (text !== "" || !this.followsPrompt) this.onLine(text, !this.isContinuing);
    this.partial = "";
    this.isContinuing = false;
    this.followsPrompt = false;
  }
}

function clean(text: string): string {
  return text.replace(ESCAPE, "").replace(/[^\P{Cc}\t]/gu, "");
}
