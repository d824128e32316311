import { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { TLSSocket } from "node:tls";
import { type Carrier, type CarrierEvents, CLOSED } from "./carrier.ts";

/** Output is written in pieces of this size, so that `backlog` shows the progress of a slow reader. */
const PIECE_BYTES = 65_536;
const LINGER_MS = 1000;

/** A carrier over TCP, TLS, a local socket, or a program's pipes. */
export class StreamCarrier implements Carrier {
  readonly hasPreamble = true;
  backlog = 0;
  /** The system error code that broke the connection, such as `ECONNRESET`. */
  failure: string | undefined;
  private readonly input: Readable;
  private readonly output: Writable;
  private readonly queue: Buffer[] = [];
  private isEnding = false;

  constructor(input: Readable, output: Writable) {
    this.input = input;
    this.output = output;
    for (const stream of [input, output]) {
      stream.on("error", (error: NodeJS.ErrnoException) => {
        this.failure ??= error.code ?? error.message;
      });
    }
  }

  listen(events: CarrierEvents): void {
    this.input
      .on("data", (bytes: Buffer) => events.onBytes(bytes))
      .on("end", () => events.onEnd(CLOSED))
      .on("close", () => events.onEnd(this.failure === undefined ? CLOSED : `broke (${this.failure})`));
  }

  write(bytes: Buffer): void {
    if (this.isEnding || bytes.length === 0) return;
    const isIdle = this.backlog === 0;
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) this.queue.push(bytes.subarray(at, at + PIECE_BYTES));
    this.backlog += bytes.length;
    if (isIdle) this.writeNext();
  }

  end(): void {
    this.isEnding = true;
    if (this.backlog === 0) this.output.end();
  }

  setReading(isReading: boolean): void {
    if (isReading) this.input.resume();
    else this.input.pause();
  }

  release(): void {
    this.input.removeAllListeners("data").resume();
    this.end();
    const timer = setTimeout(() => this.destroy(), LINGER_MS).unref();
    this.input.once("close", () => clearTimeout(timer));
  }

  drop(): void {
    this.failure ??= "the runner dropped it";
    const { input } = this;
    const isTcp = input instanceof Socket && !(input instanceof TLSSocket) && input.remoteAddress !== undefined;
    if (isTcp) input.resetAndDestroy();
    else this.destroy();
  }

  /** Closes both directions at once, as a process does when it exits. Output that comes later causes a reset. */
  destroy(): void {
    this.input.destroy();
    this.output.destroy();
  }

  private writeNext(): void {
    const piece = this.queue.shift();
    if (piece === undefined) {
      if (this.isEnding) this.output.end();
      return;
    }
    this.output.write(piece, () => {
      this.backlog -= piece.length;
      this.writeNext();
    });
  }
}
