// The carrier for Node's stream sockets, and the helpers that all code on such sockets shares.

import type { Socket } from "node:net";
import type { Carrier, CarrierEvents } from "../connection/carriers/carrier.ts";
import { PacedQueue } from "../connection/fairness/paced-queue.ts";
import { discardPace } from "../connection/fairness/scheduler.ts";

/** Options for every TCP socket. Messages are already coalesced, so Nagle's delay would only add latency. */
export const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 };

/** Applies `SOCKET_OPTIONS` to a socket that `tls` or `ws` has made, since those ignore the options. */
export function tune(socket: Socket): Socket {
  return socket.setNoDelay().setKeepAlive(true, SOCKET_OPTIONS.keepAliveInitialDelay);
}

/**
 * Whether the peer keeps up with reading. The result of `write` does not tell: it is false for any large write, even
 * one that the kernel took at once.
 */
export function keepsUp(socket: Socket): boolean {
  return socket.writableLength < socket.writableHighWaterMark;
}

/**
 * Paces `discardInput`, whose sockets have no connection and so no `Scheduler`. There is one queue for the process, as
 * there is one event loop.
 */
const discards = new PacedQueue(discardPace({ defer: setImmediate }));

/**
 * Goes on reading a socket that has had its last answer, and drops the bytes. Closing with unread input would reset it
 * (CONN-26).
 */
export function discardInput(socket: Socket): void {
  socket.on("data", () => {
    socket.pause();
    discards.add(socket);
  });
  socket.resume();
}

/** The carrier for TCP, TLS and local sockets. */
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

/** A listener for `error` events that need no handling, because a `close` event follows. */
export function ignore(): void {}
