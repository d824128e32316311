import { isUtf8 } from "node:buffer";
import type { WebSocket } from "ws";
import type { Encoding } from "../wire/message.ts";
import { type Carrier, type CarrierEvents, CLOSED } from "./carrier.ts";

/** A carrier over a WebSocket. Each write is one WebSocket message, or one fragment if `hasMore` is true. */
export class WebSocketCarrier implements Carrier {
  readonly hasPreamble = false;
  /** The kind of WebSocket message to send. */
  kind: Encoding;
  private readonly socket: WebSocket;

  /** The socket is paused until `listen`, so that no message is missed. */
  constructor(socket: WebSocket, encoding: Encoding) {
    this.socket = socket;
    this.kind = encoding;
  }

  get backlog(): number {
    return this.socket.bufferedAmount;
  }

  listen(events: CarrierEvents): void {
    this.socket
      .on("message", (bytes: Buffer, isBinary) => events.onWhole(bytes, isBinary ? "binary" : "text"))
      .on("error", ({ code, message }: NodeJS.ErrnoException) => {
        if (code?.startsWith("WS_ERR")) events.onBroken(message);
        events.onEnd(`broke (${message})`);
      })
      .on("close", (status) => events.onEnd(`${CLOSED} (WebSocket status ${status})`))
      .resume();
  }

  write(bytes: Buffer, hasMore: boolean): void {
    // Invalid UTF-8 is sent as binary. In a text message it would fail the WebSocket before the subject's reader saw
    // it.
    const binary = this.kind === "binary" || !(hasMore || isUtf8(bytes));
    if (this.socket.readyState === this.socket.OPEN) this.socket.send(bytes, { binary, fin: !hasMore });
  }

  end(): void {
    this.socket.close();
  }

  setReading(isReading: boolean): void {
    if (isReading) this.socket.resume();
    else this.socket.pause();
  }

  release(): void {
    this.socket.removeAllListeners("message").resume();
    this.socket.close();
    setTimeout(() => this.drop(), 1000).unref();
  }

  drop(): void {
    this.socket.terminate();
  }
}
