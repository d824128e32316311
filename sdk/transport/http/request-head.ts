import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { discardInput } from "../socket-carrier.ts";

const BLANK_LINE = /\n\r?\n/;

/**
 * A stream that shows Node's HTTP server only the head of a socket's first request, up to the blank line. That server
 * parses all that it is given in one go, and a single read can hold thousands of pipelined requests.
 */
export class RequestHead extends Duplex {
  readonly socket: Socket;
  /** The bytes that have arrived after the blank line. */
  rest: Buffer = Buffer.alloc(0);
  /** The last two characters so far, because the blank line can start in one chunk and end in the next. */
  private tail = "";

  constructor(socket: Socket) {
    super();
    this.socket = socket;
    socket.on("data", this.onData).on("end", this.onEnd).on("close", this.onClose).resume();
  }

  get remoteAddress(): string | undefined {
    return this.socket.remoteAddress;
  }

  get localPort(): number | undefined {
    return this.socket.localPort;
  }

  get encrypted(): boolean {
    return "encrypted" in this.socket;
  }

  /** Stops listening to the socket and returns it, for a request that upgrades to a WebSocket. */
  detach(): Socket {
    return this.socket.off("data", this.onData).off("end", this.onEnd).off("close", this.onClose);
  }

  override _read(): void {}

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error | null) => void): void {
    this.socket.write(chunk, done);
  }

  override _final(done: () => void): void {
    // Closing a socket that has unread input resets it, which can cut the answer short.
    discardInput(this.socket.off("data", this.onData));
    this.socket.end(() => {
      done();
      this.destroy();
    });
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.socket.destroy();
    done(error);
  }

  private readonly onData = (chunk: Buffer): void => {
    const text = this.tail + chunk.toString("latin1");
    const found = BLANK_LINE.exec(text);
    const end = found === null ? chunk.length : found.index + found[0].length - this.tail.length;
    this.tail = text.slice(-2);
    if (found !== null) {
      this.rest = chunk.subarray(end);
      this.socket.off("data", this.onData).off("end", this.onEnd).pause();
    }
    this.push(chunk.subarray(0, end));
  };

  private readonly onEnd = (): void => {
    this.push(null);
  };

  private readonly onClose = (): void => {
    this.destroy();
  };
}
