import { fromUtf8Lossy } from "./bytes.ts";
import { describeItem, explainLabel, findLayoutAt, type Layout } from "./layout.ts";
import { explainForeign, isBlank, LineReader, skipBlanks } from "./line-reader.ts";
import { isName, isUnsigned, MAX_ADDRESS, MAX_COUNT, MAX_PORT, type Scalar, type Value } from "./message.ts";
import { COUNTED, type Item, SINGLE } from "./signature.ts";
import { explainScalar, readInteger, readScalar } from "./text-scalar.ts";
import { TextShortcut } from "./text-shortcut.ts";
import { type ErrorCode, excerpt, WireError } from "./wire-error.ts";

export class TextReader extends LineReader {
  private readonly shortcut = new TextShortcut();
  private seenHeader = false;
  /** Of the open message, while it is good. */
  private layout: Layout | undefined;
  /** Of the open message, reported at its empty line. */
  private fault: WireError | undefined;
  private address = 0;
  private port = 0;
  private values: Value[] = [];
  /** The array being filled, and its length when it is full. */
  private array: Scalar[] | undefined;
  private arrayLength = 0;

  protected override readWholeMessages(chunk: Uint8Array, first: number): number {
    const { shortcut } = this;
    for (let start = first; ; start = shortcut.at) {
      const message = shortcut.read(chunk, start);
      if (message === undefined || shortcut.at - start > this.limit) return start;
      this.found.push(message);
      this.line += shortcut.lines;
      this.seenHeader = true;
    }
  }

  protected readLine(bytes: Uint8Array, start: number, end: number): boolean {
    const { layout } = this;
    if (layout !== undefined) {
      if (start < end) {
        this.readValue(layout, bytes, start, end);
        return false;
      }
      this.finish(layout);
    } else if (this.fault === undefined) {
      const first = skipBlanks(bytes, start, end);
      if (first === end) return true;
      this.readHeader(bytes, first, end);
      return false;
    } else if (start < end) {
      return false;
    }
    if (this.fault !== undefined) this.found.push(this.fault);
    this.abandon();
    return true;
  }

  protected isLastLine(isEmpty: boolean): boolean {
    return isEmpty;
  }

  protected abandon(): string | undefined {
    const name = this.layout?.name ?? this.fault?.messageName;
    this.layout = this.fault = this.array = undefined;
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

    if (hasShape && hasRoute) this.layout = findLayoutAt(bytes, nameStart, nameEnd, signatureStart, signatureEnd);
    if (this.layout !== undefined) {
      this.address = address >>> 0;
      this.port = port >>> 0;
      this.values = [];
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

  private readValue(layout: Layout, bytes: Uint8Array, start: number, end: number): void {
    const index = this.values.length;
    if (index === layout.items.length) {
      const isBlanks = skipBlanks(bytes, start, end) === end;
      const extra = isBlanks ? "a line of blanks, which is not empty" : excerpt(fromUtf8Lossy(bytes, start, end));
      this.fail("bad-count", `expected the empty line that ends ${layout.name}, but found ${extra}`);
      return;
    }
    const { scalar, length } = layout.items[index] as Item;
    if (length === COUNTED && this.array === undefined) {
      this.readCount(layout, bytes, start, end);
      return;
    }
    const value = readScalar(scalar, bytes, start, end);
    if (value === undefined) {
      this.fail("bad-value", `${describeItem(layout, index)}: ${explainScalar(scalar, bytes, start, end)}`);
    } else if (length === SINGLE) {
      this.values.push(value);
    } else {
      const array = this.array ?? [];
      const isFull = array.push(value) === (length === COUNTED ? this.arrayLength : length);
      if (isFull) this.values.push(array);
      this.array = isFull ? undefined : array;
    }
  }

  private readCount(layout: Layout, bytes: Uint8Array, start: number, end: number): void {
    const count = readInteger(bytes, start, end);
    if (!isUnsigned(count, MAX_COUNT)) {
      const found = excerpt(fromUtf8Lossy(bytes, start, end));
      this.fail("bad-value", `${describeItem(layout, this.values.length)} begins with a count, but ${found} is none`);
    } else if (count === 0) {
      this.values.push([]);
    } else {
      this.array = [];
      this.arrayLength = count;
    }
  }

  private finish(layout: Layout): void {
    const { address, port, values } = this;
    if (values.length === layout.items.length) {
      this.found.push({ address, port, name: layout.name, signature: layout.signature, values });
    } else {
      const where = this.array === undefined ? "before" : `after ${this.array.length} of the values of`;
      this.fail("bad-count", `the message ends ${where} ${describeItem(layout, values.length)}`);
    }
  }

  private fail(code: ErrorCode, cause: string): void {
    this.fault = new WireError(code, cause, { line: this.line, messageName: this.abandon() });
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
