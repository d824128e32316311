import { fromUtf8Lossy, PartialBytes } from "./bytes.ts";
import { explainLabel, findLayoutAt } from "./layout.ts";
import { explainWrongFormat, isBlank, LineReader, skipBlanks } from "./line-reader.ts";
import { isName, isUnsigned, MAX_ADDRESS, MAX_PORT } from "./message.ts";
import { type Decoded, decodeNowOrLater, type Protection, type Source } from "./reader.ts";
import { type Header, readBody } from "./text-body.ts";
import { TextFastPath } from "./text-fast-path.ts";
import { readInteger } from "./text-scalar.ts";
import { excerpt, WireError } from "./wire-error.ts";

const LINE_FEED = Uint8Array.of(0x0a);

/**
 * Reads the text encoding (spec/text.md). A message is a header line, one line for each value, and an empty line.
 *
 * {@link TextFastPath} reads nearly every message. This class reads the others line by line: those that are split
 * between chunks, spelled in an unusual way, or faulty.
 */
export class TextReader extends LineReader {
  private readonly fastPath = new TextFastPath();
  private readonly numbered: boolean;
  private readonly protection: Protection;
  private seenHeader = false;
  /** The header of the unfinished message, if the header is valid. */
  private header: Header | undefined;
  /** The fault in the header of the unfinished message. It is reported when the message's empty line arrives. */
  private fault: WireError | undefined;
  /**
   * The data lines of the unfinished message. They stay bytes until the message ends, because decoded values could take
   * sixty times the memory, and a peer can leave a message unfinished for as long as it likes.
   */
  private readonly body = new PartialBytes();

  constructor(source: Source, limit: number, numbered: boolean, protection: Protection) {
    super(source, limit);
    this.protection = protection;
    this.numbered = numbered;
  }

  protected override readWholeMessages(chunk: Uint8Array, first: number): number {
    const { fastPath } = this;
    for (let start = first; ; start = fastPath.at) {
      const message = fastPath.read(chunk, start);
      if (message === undefined || fastPath.at - start > this.limit) return start;
      this.found.push(this.numbered ? Object.assign(message, { line: this.line }) : message);
      this.line += fastPath.lines;
      this.seenHeader = true;
    }
  }

  protected readLine(bytes: Uint8Array, start: number, end: number): boolean {
    const { header, fault, body } = this;
    if (header === undefined && fault === undefined) {
      const first = skipBlanks(bytes, start, end);
      if (first < end) this.readHeader(bytes, first, end);
      return first === end;
    }
    if (start === end) {
      const decoded = header === undefined ? (fault as WireError) : this.decode(header);
      const needsNoLine = !this.numbered || decoded instanceof WireError;
      this.found.push(needsNoLine ? decoded : Object.assign(decoded, { line: header?.line }));
      this.discardMessage();
    } else if (header !== undefined) {
      body.append(bytes, start, end);
      body.append(LINE_FEED, 0, 1);
    }
    return start === end;
  }

  private decode(header: Header): Decoded {
    const { body, protection } = this;
    const decoding = readBody(header, body.bytes, body.length, this.line, protection.maxArrayWeight);
    return decodeNowOrLater(decoding, body.length, protection.inSteps);
  }

  protected isLastLine(isEmpty: boolean): boolean {
    return isEmpty;
  }

  protected discardMessage(): string | undefined {
    const name = this.header?.layout.name ?? this.fault?.messageName;
    this.header = undefined;
    this.fault = undefined;
    this.body.clear();
    return name;
  }

  private readHeader(bytes: Uint8Array, start: number, end: number): void {
    const addressEnd = skipField(bytes, start, end);
    const portEnd = skipField(bytes, skipBlanks(bytes, addressEnd, end), end);
    const nameStart = skipBlanks(bytes, portEnd, end);
    const nameEnd = skipField(bytes, nameStart, end);
    const signatureStart = skipBlanks(bytes, nameEnd, end);
    const signatureEnd = skipField(bytes, signatureStart, end);
    const address = readInteger(bytes, start, addressEnd);
    const port = readInteger(bytes, addressEnd, portEnd);
    const hasShape = nameStart < end && skipBlanks(bytes, signatureEnd, end) === end;
    const hasRoute = isUnsigned(address, MAX_ADDRESS) && isUnsigned(port, MAX_PORT);

    const layout =
      hasShape && hasRoute ? findLayoutAt(bytes, nameStart, nameEnd, signatureStart, signatureEnd) : undefined;
    if (layout !== undefined) {
      this.header = { address: address >>> 0, port: port >>> 0, layout, line: this.line };
    } else {
      const name = fromUtf8Lossy(bytes, nameStart, nameEnd);
      const label = hasShape && hasRoute && explainLabel(name, fromUtf8Lossy(bytes, signatureStart, signatureEnd));
      const cause = explainWrongFormat(bytes, start, end) ?? (label || explainHeader(fromUtf8Lossy(bytes, start, end)));
      const code = label && isName(name) ? "bad-signature" : "bad-header";
      // If the first line of a connection is not a header, the peer speaks another protocol, so the reader stops at
      // once and does not wait for an empty line (CONN-16).
      const fatal = code === "bad-header" && !this.seenHeader && this.source !== "file";
      this.fault = new WireError(code, cause, { line: this.line, messageName: isName(name) ? name : undefined, fatal });
      if (fatal) this.found.push(this.fault);
      this.stopped = fatal;
    }
    this.seenHeader = true;
  }
}

function skipField(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (at < end && !isBlank(bytes[at])) at++;
  return at;
}

function explainHeader(line: string): string {
  if (line.startsWith("{")) return "this looks like JSON, not a text header";
  return (
    `${excerpt(line)} is not a header: expected an address (0 to ${MAX_ADDRESS}), a port (0 to ${MAX_PORT}), ` +
    'a name and a signature, as in "0 0 chatMSG si"'
  );
}
