import type { Charset, Decoder } from "./charset.ts";
import { Cursor } from "./cursor.ts";
import { EscapeParser } from "./escape-parser.ts";
import { OPEN_PREFIX } from "./mud-messages.ts";

/** Matches a control sequence that starts with U+009B in place of `ESC [`, with its last character if that has come. */
const SHORT_SEQUENCE = /\x9b([ -?]{0,32})([@-~]?)/g;
const SAVE_CURSOR = ["7", "[s"];
const RESTORE_CURSOR = ["8", "[u"];

/** Receives a line of the MUD. `isWhole` is false for a piece of a line, which must never be read as a z* message. */
type OnLine = (text: string, isWhole: boolean) => void;

/**
 * Decodes a MUD's bytes, and cuts them into lines and prompts with no colours and no control characters. A prompt is
 * text with no line end, after which the MUD waits for input. This class has no clock, so `MudPlayer` tells it when the
 * MUD has gone quiet.
 */
export class MudLines {
  /** What a line starts with if it holds a z* message: the MUD's secret, or `%%`. Undefined if no line does. */
  private readonly prefix: string | undefined;
  /** An unfinished line that grows past this length is passed on in pieces. */
  private readonly limit: number;
  private readonly onLine: OnLine;
  private readonly decoder: Decoder;
  private readonly cursor = new Cursor();
  private readonly escapes = new EscapeParser({
    text: (bytes) => this.writeDecoded(this.decoder.write(bytes)),
    control: (sequence) => this.control(sequence),
  });
  /** The characters of the unfinished line. */
  private partial: string[] = [];
  /** How many of those the cursor has backspaced over. The next characters replace them. */
  private backspaces = 0;
  /** Whether other text has come before `partial` in the current line. */
  private isContinuing = false;
  private followsPrompt = false;
  /** The start of a sequence with U+009B, whose end has not come. */
  private unfinishedSequence = "";
  /** The place in `partial` at which the MUD has saved the cursor, or 0. */
  private savedAt = 0;

  constructor(charset: Charset, prefix: string | undefined, limit: number, onLine: OnLine) {
    this.decoder = charset.decoder();
    this.prefix = prefix;
    this.limit = limit;
    this.onLine = onLine;
  }

  get hasPartial(): boolean {
    return this.partial.length > 0;
  }

  push(bytes: Uint8Array): void {
    this.escapes.push(bytes);
  }

  /** Passes on the unfinished line, because the MUD has marked the end of a prompt or has closed the connection. */
  endPrompt(): void {
    this.followsPrompt ||= this.hasPartial;
    if (this.hasPartial) this.onLine(this.take(), !this.isContinuing);
    this.startLine();
  }

  /**
   * Handles a silence in the middle of a line. The text so far is a prompt, unless it could be the start of a z*
   * message.
   */
  quiet(): void {
    const { prefix, partial } = this;
    const mayBeMessage = !this.isContinuing && prefix?.startsWith(partial.slice(0, prefix.length).join(""));
    if (!mayBeMessage) this.passPartial();
  }

  /**
   * Notes that the player has sent a line. On a terminal that would end the prompt's line, so the MUD's reply starts a
   * new one.
   */
  answered(): void {
    if (!this.hasPartial) this.startLine();
  }

  /** Only decoding can tell U+009B from a part of a character, so `EscapeParser` cannot find its sequences. */
  private writeDecoded(decoded: string): void {
    const text = this.unfinishedSequence + decoded;
    this.unfinishedSequence = "";
    let at = 0;
    for (const { 0: whole, 1: parameters, 2: last, index } of text.matchAll(SHORT_SEQUENCE)) {
      this.write(text.slice(at, index));
      at = index + whole.length;
      if (last !== "") this.control(`[${parameters}${last}`);
      else if (at === text.length) this.unfinishedSequence = whole;
    }
    this.write(text.slice(at));
  }

  private control(sequence: string): void {
    this.unfinishedSequence = "";
    if (SAVE_CURSOR.includes(sequence)) this.savedAt = this.partial.length;
    else if (RESTORE_CURSOR.includes(sequence)) this.separateSaved();
    if (sequence === "\n") this.endLine();
    else if (sequence === "\t") this.write("\t");
    else if (sequence === "\b") this.backspace();
    else this.cursor.apply(sequence);
  }

  /** What a MUD writes between saving and restoring the cursor is an aside, and no part of the word before it. */
  private separateSaved(): void {
    const { partial, savedAt } = this;
    if (/^\S\S$/u.test(`${partial[savedAt - 1] ?? ""}${partial[savedAt] ?? ""}`)) partial.splice(savedAt, 0, " ");
    this.savedAt = 0;
  }

  private write(decoded: string): void {
    // Of the control characters that are left after decoding, only U+0085, "next line", moves the cursor.
    const characters = [...decoded.replaceAll("\x85", " ").replace(/[^\P{Cc}\t]/gu, "")];
    if (characters.length === 0) return;
    const { startsRow, gap } = this.cursor.write(characters.length);
    if (startsRow) this.startRow();
    for (const character of " ".repeat(gap)) this.put(character);
    for (const character of characters) this.put(character);
    if (this.partial.length > this.limit) this.passPartial();
  }

  private put(character: string): void {
    this.partial[this.partial.length - this.backspaces] = character;
    this.backspaces = Math.max(0, this.backspaces - 1);
  }

  private backspace(): void {
    this.backspaces = Math.min(this.partial.length, this.backspaces + 1);
    // A player's text could otherwise back up to the start of the line, and write the prefix there.
    this.isContinuing ||= this.hasPartial;
  }

  /** Passes on the row that the cursor has left. A player's text can move the cursor too, but cannot know a secret. */
  private startRow(): void {
    if (this.hasPartial) {
      this.onLine(this.take(), false);
      this.isContinuing = true;
    }
    if (this.prefix !== OPEN_PREFIX) this.isContinuing = false;
  }

  private passPartial(): void {
    const kept = this.partial.splice(this.partial.length - this.startOfSecret());
    const text = this.take();
    this.partial = kept;
    if (text === "") return;
    this.onLine(text, false);
    this.isContinuing = true;
    this.followsPrompt = true;
  }

  /**
   * Returns how many characters at the end of the unfinished line could be the start of the secret. They are held back,
   * because a secret that is cut in two would pass the check that keeps it out of chat.
   */
  private startOfSecret(): number {
    const { prefix = OPEN_PREFIX } = this;
    const end = this.partial.slice(-prefix.length).join("");
    if (prefix === OPEN_PREFIX || end === prefix) return 0;
    let length = prefix.length - 1;
    while (!end.endsWith(prefix.slice(0, length))) length--;
    return length;
  }

  private endLine(): void {
    // A MUD can cut a line short inside a character. That half must not be joined with the next line's first byte.
    this.write(this.decoder.end());
    // A line end that directly follows a prompt does not make an empty line.
    if (this.hasPartial || !this.followsPrompt) this.onLine(this.take(), !this.isContinuing);
    this.followsPrompt = false;
    this.startLine();
  }

  private startLine(): void {
    this.isContinuing = false;
    this.cursor.reset();
  }

  private take(): string {
    const text = this.partial.join("");
    this.partial = [];
    this.backspaces = 0;
    this.savedAt = 0;
    return text;
  }
}
