import { PREAMBLE } from "../wire/binary.ts";
import { count, describeBytes } from "../wire/describe.ts";
import { type Encoding, PORTABLE_BYTES } from "../wire/message.ts";
import { type ParsedMessage, Splitter } from "../wire/splitter.ts";
import { Unreachable, Violation } from "./outcomes.ts";

/** Past this size the runner gives up on a message, so that a subject cannot exhaust its memory. */
const MAX_UNFINISHED_BYTES = 8 << 20;

/**
 * Turns one connection's input into parsed messages. It adds the rules for the binary preamble and for WebSocket
 * messages to a `Splitter`, and throws a `Violation` if the input cannot be split into messages.
 */
export class InputDecoder {
  private splitter: Splitter;
  /** The first bytes of the stream, kept until it is clear whether they are the preamble. */
  private opening: Buffer | undefined;
  private readonly onViolation: (violation: Violation) => void;

  constructor(encoding: Encoding, hasPreamble: boolean, onViolation: (violation: Violation) => void) {
    this.splitter = new Splitter(encoding);
    this.opening = hasPreamble ? Buffer.alloc(0) : undefined;
    this.onViolation = onViolation;
  }

  /** The encoding that the subject really uses. A server may answer a binary client in text (CONN-1, CONN-16). */
  get encoding(): Encoding {
    return this.splitter.encoding;
  }

  get unfinished(): Buffer {
    return this.opening ?? this.splitter.rest;
  }

  pushStream(bytes: Buffer): ParsedMessage[] {
    // `open` can replace the splitter, so it must run before `this.splitter` is read.
    const body = this.opening === undefined ? bytes : this.open(bytes);
    const pieces = this.splitter.push(body);
    if (this.splitter.rest.length <= MAX_UNFINISHED_BYTES) return pieces;
    throw new Unreachable(
      `it has sent ${count(this.splitter.rest.length, "byte")} with no end of a message, more than the runner reads`,
    );
  }

  pushWhole(bytes: Buffer, kind: "text" | "binary" | "unreliable"): ParsedMessage[] {
    const splitter = new Splitter(this.encoding);
    const pieces = splitter.push(bytes);
    // `PacketMonitor` checks the rules for unreliable chunks.
    if (kind === "unreliable") return pieces;
    const shown = `a ${kind} WebSocket message: ${describeBytes(bytes, kind)}`;
    if (splitter.rest.length > 0 || pieces.length === 0) {
      throw new Violation("CAR-8", "one or more whole messages in each WebSocket message", shown);
    }
    if (kind !== this.encoding) this.onViolation(new Violation("CAR-8", `a ${this.encoding} WebSocket message`, shown));
    if (pieces.length > 1 && bytes.length > PORTABLE_BYTES) {
      const actual = `${pieces.length} messages in ${count(bytes.length, "byte")}`;
      this.onViolation(new Violation("CAR-10", "at most 65,536 bytes in one WebSocket message", actual));
    }
    return pieces;
  }

  /** Checks the start of the stream, and returns the bytes after any preamble. It returns none until it can decide. */
  private open(bytes: Buffer): Buffer {
    const start = Buffer.concat([this.opening as Buffer, bytes]);
    const isBinary = start[0] === PREAMBLE[0];
    if (this.encoding === "text" && isBinary) throw new Violation("CAR-3", "text", "the binary preamble");
    this.opening = this.encoding === "binary" && start.length < PREAMBLE.length ? start : undefined;
    if (this.opening !== undefined) return Buffer.alloc(0);
    if (this.encoding === "text") return start;
    if (start.subarray(0, PREAMBLE.length).equals(PREAMBLE)) return start.subarray(PREAMBLE.length);
    if (!start.toString("latin1").startsWith("0 0 ")) {
      throw new Violation("BIN-1", `the preamble ${describeBytes(PREAMBLE, "binary")}`, describeBytes(start, "binary"));
    }
    this.splitter = new Splitter("text");
    return start;
  }
}
