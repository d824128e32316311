// Opens connections in a browser, which has only WebSockets. dial.ts does the same for Node.js.

import { fromUtf8Lossy, toUtf8 } from "../../protocol/bytes.ts";
import type { Encoding } from "../../protocol/codec.ts";
import type { Carrier, CarrierEvents } from "../connection/carriers/carrier.ts";
import { formatHost, SUBPROTOCOLS } from "../core/url.ts";
import type { Dial } from "./dial-with-timeout.ts";

/** The server counts as behind when the WebSocket buffers this many bytes. */
const BEHIND_BYTES = 256 * 1024;
/** A browser has no event for a send buffer that has emptied, so the carrier checks this often. */
const POLL_MS = 20;

/** The carrier for a browser's own WebSocket. */
class BrowserCarrier implements Carrier {
  readonly packets = true;
  private readonly socket: WebSocket;
  private readonly encoding: Encoding;
  private events: CarrierEvents | undefined;

  constructor(socket: WebSocket, encoding: Encoding) {
    this.socket = socket;
    this.encoding = encoding;
  }

  listen(events: CarrierEvents): void {
    this.events = events;
    this.socket.onmessage = ({ data }) => events.onData(typeof data === "string" ? toUtf8(data) : new Uint8Array(data));
    this.socket.onclose = () => this.destroy();
  }

  write(bytes: Uint8Array): boolean {
    const { socket } = this;
    if (socket.readyState !== WebSocket.OPEN) return true;
    socket.send(this.encoding === "text" ? fromUtf8Lossy(bytes, 0, bytes.length) : (bytes as Uint8Array<ArrayBuffer>));
    if (socket.bufferedAmount < BEHIND_BYTES) return true;
    const poll = setInterval(() => {
      if (this.events !== undefined && socket.bufferedAmount >= BEHIND_BYTES) return;
      clearInterval(poll);
      this.events?.onDrain();
    }, POLL_MS);
    return false;
  }

  /** A browser's WebSocket cannot pause. The `InputPump` limits how much input piles up. */
  pause(): void {}

  resume(): void {}

  end(): void {
    this.socket.close(1000);
  }

  /** A browser cannot abort a connection, so this only starts the close and stops waiting for it. */
  destroy(): void {
    const { events } = this;
    this.events = undefined;
    this.socket.onmessage = null;
    this.socket.close();
    events?.onClose();
  }
}

/**
 * Makes a `Dial` from a way to create a standard WebSocket. A `zstar` URL becomes a WebSocket to the same port, which
 * every server made with this SDK accepts.
 */
export const dialBy =
  (createSocket: (url: URL | string, protocol: string) => WebSocket): Dial =>
  ({ url, carrier, secure, host, port, encoding }, { signal }, onOpen) =>
    new Promise((resolve, reject) => {
      if (carrier === "unix") throw new Error("a browser cannot open a local socket");
      const scheme = secure ? "wss" : "ws";
      const address = carrier === "websocket" ? url : `${scheme}://${formatHost(host, port)}/`;
      const socket = createSocket(address, SUBPROTOCOLS[encoding]);
      socket.binaryType = "arraybuffer";
      const abort = (): void => socket.close();
      signal.addEventListener("abort", abort);
      // Browsers do not tell scripts why a connection failed.
      socket.onclose = () => reject(new Error("the server is not there, or does not allow this page's origin"));
      socket.onopen = () => {
        signal.removeEventListener("abort", abort);
        onOpen(new BrowserCarrier(socket, encoding));
        resolve();
      };
    });

export const dial: Dial = dialBy((url, protocol) => new WebSocket(url, protocol));
