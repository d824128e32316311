import type { Socket } from "node:net";
import type { Carrier, CarrierEvents } from "../connection/carriers/carrier.ts";
import { PacedQueue } from "../connection/fairness/paced-queue.ts";
import { discardPace } from "../connection/fairness/scheduler.ts";

/** Options for every TCP socket. Messages are already coalesced, so Nagle's delay would only add latency. */
export const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 };

/** For the sockets that `tls` and `ws` make, which ignore those options. */
export function tune(socket: Socket): Socket {
  return socket.setNoDelay().setKeepAlive(true, SOCKET_OPTIONS.keepAliveInitialDelay);
}

/** Not what `write` returns, which is false for any large write, even one that the kernel took at once. */
export function keepsUp(socket: Socket): boolean {
  return socket.writableLength < socket.writableHighWaterMark;
}

/** One for the process, as the event loop is. */
const discards = new PacedQueue(discardPace({ defer: setImmediate }));

/** Reads on and drops it all, for a socket that has had its last answer (CONN-26). */
export function discardInput(socket: Socket): void {
  socket.on("data", () => {
    socket.pause();
    discards.add(socket);
  });
  socket.resume();
}

/** TCP, TLS or a local socket. */
export class SocketCarrier implements Carrier {
  readonly packets = false;
  private readonly socket: Socket;

  constructor(socket: Socket) {
    this.socket = socket;
  }

  listen(events: CarrierEvents): void {
    const { socket } = this;
    socket.on("data", (bytes: Uint8Array) => events.onData(bytes));
    socket.on("end", () => events.onEnd());
    socket.on("drain", () => events.onDrain());
    // A TLS socket stays open after an error, unless it is told otherwise.
    socket.on("error", (error) => socket.destroy(error));
    socket.on("close", () =>
      events.onClose(socket.errored ? `the connection broke: ${socket.errored.message}` : undefined),
    );
    socket.resume();
  }

  write(bytes: Uint8Array): boolean {
    if (this.socket.writable) this.socket.write(bytes);
    return keepsUp(this.socket);
  }

  pause(): void {
    this.socket.pause();
  }

  resume(): void {
    this.socket.resume();
  }

  end(): void {
    this.socket.end();
  }

  destroy(): void {
    this.socket.destroy();
  }
}

/** For `error` events, which a `close` follows. */
export function ignore(): void {}
