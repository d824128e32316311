import { createReader, type Encoding } from "../../../protocol/codec.ts";
import type { Decoded, Reader, Source } from "../../../protocol/reader.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { FrameRows } from "./frame-rows.ts";
import { type RowMaker, TextRows } from "./rows.ts";
import { SecretMask } from "./secrets.ts";

/** Where the parts of a trace put what they have to say about one direction of a connection. */
export interface TraceOutput {
  readonly encoding: Encoding;
  readonly showSecrets: boolean;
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
    const { encoding, showSecrets } = this.output;
    this.rowMaker ??= createRowMaker(encoding, showSecrets, this.source === "connection");
    this.output.rows(this.rowMaker.push(bytes));
    this.report(this.reader.push(bytes));
    if (this.source !== "packets") return;
    // No frame goes on in the next packet (CAR-11).
    if (encoding === "binary") this.rowMaker = undefined;
    this.report(this.reader.end());
  }

  private report(found: readonly Decoded[]): void {
    this.isPastGreeting ||= found.some((decoded) => !(decoded instanceof WireError));
    for (const decoded of found) {
      // The size limit of this reader is not that of the connection.
      if (decoded instanceof WireError && decoded.code !== "too-large")
        this.output.fault(`${decoded.code}: ${decoded.message}`);
    }
  }
}

export function createRowMaker(encoding: Encoding, showSecrets: boolean, hasPreamble: boolean): RowMaker {
  const mask = new SecretMask(showSecrets);
  return encoding === "text" ? new TextRows(mask) : new FrameRows(mask, hasPreamble);
}
