// Node's `stripVTControlCharacters` is not used here. It works on decoded text, cannot follow a sequence from one read
// to the next, and drops cursor movements without saying so.

const BEL = 0x07;
const LF = 0x0a;
const CAN = 0x18;
const SUB = 0x1a;
const ESC = 0x1b;
const DEL = 0x7f;

/** After ESC, these characters start a control string, such as a window's title. */
const STRING_OPENERS = "]PX^_";
/** A sequence's characters past this many are dropped. No real sequence that moves the cursor is so long. */
const MAX_SEQUENCE = 32;

/** What `EscapeParser` reports to its owner. */
export interface EscapeEvents {
  /** Receives printable bytes. A character's bytes can be spread over several calls. */
  text(bytes: Uint8Array): void;
  /** Receives a control character such as "\r", or what follows the ESC of a sequence, such as "[2;1H" or "E". */
  control(sequence: string): void;
}

/**
 * Separates ECMA-48's control characters and escape sequences from text. It works on bytes, before they are decoded,
 * because a MUD can put a sequence between the bytes of one character. No character set that a MUD can use has a
 * control character's byte inside another character.
 */
export class EscapeParser {
  private readonly events: EscapeEvents;
  private state: "text" | "sequence" | "string" = "text";
  /** What has come since the ESC. */
  private sequence = "";

  constructor(events: EscapeEvents) {
    this.events = events;
  }

  push(chunk: Uint8Array): void {
    let textStart = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      // A byte that no sequence can have ends a broken sequence, and is text.
      if (this.state === "sequence" && byte > DEL) this.state = "text";
      if (this.state === "text" && byte >= 0x20 && byte !== DEL) continue;
      if (at > textStart) this.events.text(chunk.subarray(textStart, at));
      textStart = at + 1;
      this.handleByte(byte);
    }
    if (textStart < chunk.length) this.events.text(chunk.subarray(textStart));
  }

  private handleByte(byte: number): void {
    if (byte === ESC) {
      this.state = "sequence";
      this.sequence = "";
    } else if (byte === LF || byte === BEL || byte === CAN || byte === SUB) {
      // A line feed ends any sequence, so that one that is never finished cannot hide the lines after it.
      this.state = "text";
      if (byte === LF) this.events.control("\n");
    } else if (this.state !== "string" && byte !== DEL) {
      if (byte < 0x20) this.events.control(String.fromCharCode(byte));
      else this.continueSequence(String.fromCharCode(byte));
    }
  }

  private continueSequence(character: string): void {
    const { sequence } = this;
    if (sequence === "" && STRING_OPENERS.includes(character)) {
      this.state = "string";
      return;
    }
    const isLast = sequence.startsWith("[") ? character >= "@" : character >= "0" && sequence + character !== "[";
    if (isLast) {
      this.state = "text";
      this.events.control(sequence + character);
    } else if (sequence.length < MAX_SEQUENCE) {
      this.sequence += character;
    }
  }
}
