import type { Socket } from "node:net";
import { WebSocket } from "ws";
import type { Encoding } from "../../protocol/codec.ts";
import type { Carrier, CarrierEvents } from "../link/carrier.ts";
import { keepsUp } from "./socket-carrier.ts";

const MESSAGE_TOO_BIG = 1009;

/** `ws` refuses a large message by calling `close`, before any event. This is the last moment to say `too-large`. */
export class GuardedWebSocket extends WebSocket {
  onTooLarge: (() => void) | undefined;

  override close(code?: number, reason?: string | Buffer): void {
    // With a reason, it is only echoing the peer's close.
    if (code === MESSAGE_TOO_BIG && reason === undefined) this.onTooLarge?.();
    super.close(code, reason);
  }
}

export class WebSocketCarrier implements Carrier {
  readonly packets = true;
  private readonly webSocket: GuardedWebSocket;
  /** The socket under it, which alone tells when the peer has caught up. */
  private readonly socket: Socket;
  private readonly binary: boolean;
  private closeCode = 1000;

  constructor(webSocket: GuardedWebSocket, socket: Socket, encoding: Encoding) {
    this.webSocket = webSocket;
    this.socket = socket;
    this.binary = encoding === "binary";
  }

  listen(events: CarrierEvents): void {
    const { webSocket } = this;
    let cause: string | undefined;
    webSocket.onTooLarge = () => {
      this.closeCode = MESSAGE_TOO_BIG;
      webSocket.onTooLarge = undefined;
      events.onTooLarge();
    };
    webSocket.on("message", (bytes) => events.onData(bytes as Uint8Array));
    webSocket.on("error", (error) => {
      cause = `the connection broke: ${error.message}`;
    });
    webSocket.on("close", () => events.onClose(cause));
    this.socket.on("drain", () => events.onDrain());
  }

  write(bytes: Uint8Array): boolean {
    if (this.webSocket.readyState === WebSocket.OPEN) this.webSocket.send(bytes, { binary: this.binary });
    return keepsUp(this.socket);
  }

  pause(): void {
    this.webSocket.pause();
  }

  resume(): void {
    this.webSocket.resume();
  }

  end(): void {
    this.webSocket.close(this.closeCode);
  }

  destroy(): void {
    this.webSocket.terminate();
  }
}
