import { fromUtf8Lossy, PartialBytes } from "../../../protocol/bytes.ts";
import type { Layout } from "../../../protocol/layout.ts";
import { explainWrongFormat, LineReader, skipBlanks } from "../../../protocol/line-reader.ts";
import { type Decoded, decodeNowOrLater } from "../../../protocol/reader.ts";
import { readBody } from "../../../protocol/text-body.ts";
import { TextFastPath } from "../../../protocol/text-fast-path.ts";
import { excerpt, WireError } from "../../../protocol/wire-error.ts";
import { DANGEROUS_MESSAGES } from "../mud/mud-messages.ts";
import { findHeader, fitsLines, type PossibleHeader } from "./possible-header.ts";

const LINE_FEED = Uint8Array.of(0x0a);

/** A line of the block that could start a message. */
interface Candidate extends PossibleHeader {
  /** The line's index in the block. */
  readonly index: number;
}

/** Consecutive stray lines, which are reported together. */
interface Strays {
  readonly line: number;
  readonly cause: string;
  count: number;
}

/**
 * Reads the text that a hosted program writes. It reads valid output as any reader does. But where a reader skips a
 * fault up to the next empty line, this one finds the message behind stray lines, such as debug prints (ROUTE-30).
 *
 * A block is the lines from the first that could be a header to the next empty line. Only one message can end there.
 */
export class ProgramReader extends LineReader {
  private readonly fastPath = new TextFastPath();
  private readonly isGivenAddress: (address: number) => boolean;
  /** The lines of the block, each with a line feed. */
  private readonly block = new PartialBytes();
  /** The offset of each line in `block`. */
  private starts: number[] = [];
  /** The block's first line. The other lines are looked at only if the block is not one valid message. */
  private first: Candidate | undefined;
  /** The number of the block's first line in the output. */
  private firstLine = 0;
  private strays: Strays | undefined;
  /** Whether the line that is being skipped for its size stands outside any block. */
  private isSkippingStray = false;

  /** `isGivenAddress` says whether the host has ever given an address to a player. */
  constructor(limit: number, isGivenAddress: (address: number) => boolean) {
    super("file", limit);
    this.isGivenAddress = isGivenAddress;
  }

  override push(chunk: Uint8Array): Decoded[] {
    const found = super.push(chunk);
    this.reportStrays();
    return found;
  }

  protected override readWholeMessages(chunk: Uint8Array, first: number): number {
    const { fastPath } = this;
    for (let start = first; ; start = fastPath.at) {
      const message = fastPath.read(chunk, start);
      if (message === undefined || fastPath.at - start > this.limit) return start;
      this.reportStrays();
      this.found.push(Object.assign(message, { line: this.line }));
      this.line += fastPath.lines;
    }
  }

  protected readLine(bytes: Uint8Array, start: number, end: number): boolean {
    const { block, starts } = this;
    if (start === end) {
      this.reportStrays();
      if (this.first !== undefined) this.endBlock(this.first);
      return true;
    }
    this.first ??= this.candidateIn(bytes, start, end, 0);
    if (this.first === undefined) {
      if (skipBlanks(bytes, start, end) < end) this.noteStray(bytes, start, end);
      return true;
    }
    if (starts.length === 0) this.firstLine = this.line;
    starts.push(block.length);
    block.append(bytes, start, end);
    block.append(LINE_FEED, 0, 1);
    return false;
  }

  protected isLastLine(isEmpty: boolean): boolean {
    return isEmpty || this.isSkippingStray;
  }

  protected discardMessage(): string | undefined {
    const name = this.first?.layout?.name;
    this.reportStrays();
    this.isSkippingStray = this.starts.length === 0;
    this.block.clear();
    this.starts = [];
    this.first = undefined;
    return name;
  }

  private candidateIn(bytes: Uint8Array, start: number, end: number, index: number): Candidate | undefined {
    const header = findHeader(fromUtf8Lossy(bytes, start, end), this.isGivenAddress);
    return header && { ...header, index };
  }

  private endBlock(first: Candidate): void {
    const asWritten = this.decode(first);
    const isValid = first.isWholeLine && !(asWritten instanceof WireError);
    const chosen = isValid ? first : this.chooseHeader();
    if (chosen === undefined) {
      this.found.push(asWritten instanceof WireError ? asWritten : this.strayFault(this.starts.length));
    } else if (chosen.index === 0 && chosen.isWholeLine) {
      this.found.push(asWritten);
    } else {
      this.found.push(this.strayFault(chosen.index + (chosen.isWholeLine ? 0 : 1)), this.decode(chosen));
    }
    this.discardMessage();
  }

  /**
   * Finds the header of the message that ends the block. A line that looks like a header can be a player's text inside
   * a faulty message, so in doubt nothing is chosen (ROUTE-31).
   */
  private chooseHeader(): Candidate | undefined {
    const { block, starts } = this;
    const candidates = starts.flatMap(
      (start, index) => this.candidateIn(block.bytes, start, this.endOf(index), index) ?? [],
    );
    const fitting = candidates.filter(
      ({ layout, index }) => layout && fitsLines(layout, block.bytes, starts, index + 1),
    );
    // A header with the right number of lines owns them, even if their values are faulty.
    const owner = fitting.find(({ isWholeLine }) => isWholeLine);
    const partial = fitting.find(({ index }) => index < (owner?.index ?? starts.length));
    const isPartialValid = partial !== undefined && !(this.readValues(partial) instanceof WireError);
    if (isPartialValid && owner !== undefined) return undefined;
    const chosen = isPartialValid ? partial : owner;
    if (chosen?.pair === undefined) return undefined;
    const mayBeValue =
      !chosen.isWholeLine || candidates.some(({ index, layout }) => index < chosen.index && layout?.signature !== "");
    return mayBeValue && DANGEROUS_MESSAGES.includes(chosen.layout?.name ?? "") ? undefined : chosen;
  }

  private decode(candidate: Candidate): Decoded {
    if (candidate.pair === undefined || candidate.layout === undefined) {
      const { code = "bad-header", cause = this.explainLine(candidate.index) } = candidate.problem ?? {};
      return new WireError(code, cause, { line: this.firstLine + candidate.index });
    }
    const decoded = this.readValues(candidate);
    return decoded instanceof WireError ? decoded : Object.assign(decoded, { line: this.firstLine + candidate.index });
  }

  /** Decodes the lines after a candidate that has a layout. */
  private readValues({ pair, layout, index }: Candidate): Decoded {
    const { bytes, length } = this.block;
    const body = bytes.subarray(this.starts[index + 1] ?? length, length);
    const header = { address: 0, port: 0, ...pair, layout: layout as Layout, line: this.firstLine + index };
    return decodeNowOrLater(readBody(header, body, body.length, this.line, Number.POSITIVE_INFINITY), 0, false);
  }

  private endOf(index: number): number {
    return (this.starts[index + 1] ?? this.block.length) - 1;
  }

  private explainLine(index: number): string {
    const line = fromUtf8Lossy(this.block.bytes, this.starts[index] as number, this.endOf(index));
    return `${excerpt(line)} is not a header for the lines after it`;
  }

  /** Makes the fault for the first lines of the block. */
  private strayFault(count: number): WireError {
    return faultOf({ line: this.firstLine, cause: this.explainLine(0), count });
  }

  private noteStray(bytes: Uint8Array, start: number, end: number): void {
    this.strays ??= { line: this.line, cause: explainStray(bytes, start, end), count: 0 };
    this.strays.count++;
  }

  private reportStrays(): void {
    if (this.strays !== undefined) this.found.push(faultOf(this.strays));
    this.strays = undefined;
  }
}

function explainStray(bytes: Uint8Array, start: number, end: number): string {
  const hint = explainWrongFormat(bytes, start, end);
  return `${excerpt(fromUtf8Lossy(bytes, start, end))} is not a header${hint === undefined ? "" : ` (${hint})`}`;
}

function faultOf({ line, cause, count }: Strays): WireError {
  return new WireError("bad-header", count === 1 ? cause : `${cause} (${count} lines in all)`, { line });
}
