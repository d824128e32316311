import { fromUtf8Lossy, PartialBytes } from "./bytes.ts";
import { explainLabel, findLayoutAt } from "./layout.ts";
import { explainForeign, isBlank, LineReader, skipBlanks } from "./line-reader.ts";
import { isName, isUnsigned, MAX_ADDRESS, MAX_PORT } from "./message.ts";
import { type Decoded, decodeNowOrLater, type Protection, type Source } from "./reader.ts";
import { type Header, readBody } from "./text-body.ts";
import { readInteger } from "./text-scalar.ts";
import { TextShortcut } from "./text-shortcut.ts";
import { excerpt, WireError } from "./wire-error.ts";

const LINE_FEED = Uint8Array.of(0x0a);

export class TextReader extends LineReader {
  private readonly shortcut = new TextShortcut();
  private readonly numbered: boolean;
  private readonly protection: Protection;
  private seenHeader = false;
  /** Of the open message, if that is good. */
  private header: Header | undefined;
  /** Of the open message's header, reported at its empty line. */
  private fault: WireError | undefined;
  /** The open message's data lines. As values they could take sixty times the memory, for as long as a peer likes. */
  private readonly body = new PartialBytes();

  constructor(source: Source, limit: number, numbered: boolean, protection: Protection) {
    super(source, limit);
    this.protection = protection;
    this.numbered = numbered;
  }

  protected override readWholeMessages(chunk: Uint8Array, first: number): number {
    const { shortcut } = this;
    for (let start = first; ; start = shortcut.at) {
      const message = shortcut.read(chunk, start);
      if (message === undefined || shortcut.at - start > this.limit) return start;
      this.found.push(this.numbered ? Object.assign(message, { line: this.line }) : message);
      this.line += shortcut.lines;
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
      const isPlain = !this.numbered || decoded instanceof WireError;
      this.found.push(isPlain ? decoded : Object.assign(decoded, { line: header?.line }));
      this.abandon();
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

  protected abandon(): string | undefined {
    const name = this.header?.layout.name ?? this.fault?.messageName;
    this.header = this.fault = undefined;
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
      const cause = explainForeign(bytes, start, end) ?? (label || explainHeader(fromUtf8Lossy(bytes, start, end)));
      const code = label && isName(name) ? "bad-signature" : "bad-header";
      // CONN-16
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
    `${excerpt(line)} is no header: expected an address (0 to ${MAX_ADDRESS}), a port (0 to ${MAX_PORT}), ` +
    'a name and a signature, as in "0 0 chatMSG si"'
  );
}
