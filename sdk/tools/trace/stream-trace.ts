import { createReader, type Encoding } from "../../../protocol/codec.ts";
import type { Decoded, Reader, Source } from "../../../protocol/reader.ts";
import type { Role } from "../../../protocol/session.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import type { ChatPasswords } from "./chat-passwords.ts";
import { FrameRows } from "./frame-rows.ts";
import { type RowMaker, TextRows } from "./rows.ts";
import { type FindInChat, SecretMask } from "./secrets.ts";

/** Where the parts of a trace put what they have to say about one direction of a connection. */
export interface TraceOutput {
  readonly encoding: Encoding;
  readonly showSecrets: boolean;
  /** The side whose bytes these are. */
  readonly from: Role;
  /** Both directions of a connection share this. */
  readonly passwords: ChatPasswords;
  rows(rows: readonly string[]): void;
  fault(explanation: string): void;
}

/** Shows the bytes of one stream, and after them the faults that a reader finds there. */
export class StreamTrace {
  /** Whether the first message is over. That is the greeting, which has the tokens. */
  isPastGreeting = false;
  private readonly output: TraceOutput;
  private readonly source: Source;
  private readonly reader: Reader;
  private rowMaker: RowMaker | undefined;

  constructor(output: TraceOutput, source: "connection" | "packets") {
    this.output = output;
    this.source = source;
    this.reader = createReader(output.encoding, { source });
  }

  push(bytes: Uint8Array): void {
    const { showSecrets, from, passwords } = this.output;
    // Whether a message has a password depends on those before it, so each is then shown before the next is read.
    const isStepwise = !showSecrets && passwords.isPossible(from);
    let found = isStepwise ? [] : [...this.reader.push(bytes)];
    let start = 0;
    for (let at = 0; isStepwise && at < bytes.length; at++) {
      const completed = this.reader.push(bytes.subarray(at, at + 1));
      found.push(...completed);
      if (completed.every((decoded) => decoded instanceof WireError)) continue;
      this.show(bytes.subarray(start, at + 1), found);
      found = [];
      start = at + 1;
    }
    this.show(bytes.subarray(start), found);
    if (this.source !== "packets") return;
    // No frame goes on in the next packet (CAR-11).
    if (this.output.encoding === "binary") this.rowMaker = undefined;
    this.end();
  }

  /** Reports a message that the end of the stream cuts short. */
  end(): void {
    this.report(this.reader.end());
  }

  private show(bytes: Uint8Array, found: readonly Decoded[]): void {
    const { encoding, showSecrets, from, passwords } = this.output;
    this.rowMaker ??= createRowMaker(encoding, showSecrets, this.source === "connection", (line, isChat) =>
      passwords.find(from, line, isChat),
    );
    this.output.rows(this.rowMaker.push(bytes));
    this.report(found);
  }

  private report(found: readonly Decoded[]): void {
    this.isPastGreeting ||= found.some((decoded) => !(decoded instanceof WireError));
    for (const decoded of found) {
      if (decoded instanceof WireError) this.reportFault(decoded);
      else this.output.passwords.note(this.output.from, decoded);
    }
  }

  private reportFault({ code, message, messageName }: WireError): void {
    const { output } = this;
    // The size limit of this reader is not that of the connection.
    if (code === "too-large") return;
    const mayQuotePassword =
      messageName === "chatMSG" && !output.showSecrets && output.passwords.isPossible(output.from);
    output.fault(mayQuotePassword ? `${code}, in a chatMSG` : `${code}: ${message}`);
  }
}

export function createRowMaker(
  encoding: Encoding,
  showSecrets: boolean,
  hasPreamble: boolean,
  findInChat?: FindInChat,
): RowMaker {
  const mask = new SecretMask(showSecrets, findInChat);
  return encoding === "text" ? new TextRows(mask) : new FrameRows(mask, hasPreamble);
}
