// Lets a tool watch the bytes of a connection as they pass its socket, without changing them.

import type { Encoding } from "../../protocol/codec.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { WrappedCarrier } from "../connection/carriers/wrapped-carrier.ts";
import type { Target } from "../core/url.ts";
import type { Dial } from "./dial-with-timeout.ts";

/** Which way bytes have passed, as this process sees it. */
export type Direction = "sent" | "received";

/** What a tap must know of its connection to make sense of the bytes. */
export interface TapInfo {
  readonly carrier: Target["carrier"];
  readonly encoding: Encoding;
}

/** Watches one connection. The bytes are valid only during the call. */
export interface Tap {
  /** One read or write of the stream, inside any TLS, or the payload of one WebSocket message. */
  bytes(direction: Direction, bytes: Uint8Array): void;
  /** One UDP datagram, valid or not. The stream that the datagrams carry goes to `bytes` as well. */
  datagram(direction: Direction, datagram: Uint8Array): void;
  /** A part of the server's answer to the request for a WebSocket. */
  handshake(bytes: Uint8Array): void;
  /** An event that has no bytes, such as a close. The text can quote the peer. */
  note(text: string): void;
  /** No more bytes will be received. `isOrderly` is true if the peer has ended its stream. This can come twice. */
  inputEnded?(isOrderly: boolean): void;
}

/** Wraps a dial, so that each connection that it opens is watched by the taps that `createTaps` returns. */
export function tappedDial(dial: Dial, createTaps: (target: Target) => readonly Tap[]): Dial {
  return (target, options, onOpen) => {
    const tap = joinTaps(createTaps(target));
    tap.note(`connecting to ${target.label}`);
    return dial(target, { ...options, tap }, (carrier) => {
      tap.note("connected");
      onOpen(new TappedCarrier(carrier, tap));
    });
  };
}

function joinTaps(taps: readonly Tap[]): Tap {
  return {
    bytes(direction, bytes) {
      for (const tap of taps) tap.bytes(direction, bytes);
    },
    datagram(direction, datagram) {
      for (const tap of taps) tap.datagram(direction, datagram);
    },
    handshake(bytes) {
      for (const tap of taps) tap.handshake(bytes);
    },
    note(text) {
      for (const tap of taps) tap.note(text);
    },
    inputEnded(isOrderly) {
      for (const tap of taps) tap.inputEnded?.(isOrderly);
    },
  };
}

/** A carrier that shows a tap all that passes through it. */
export class TappedCarrier extends WrappedCarrier {
  private readonly tap: Tap;

  constructor(inner: Carrier, tap: Tap) {
    super(inner);
    this.tap = tap;
  }

  override write(bytes: Uint8Array): boolean {
    this.tap.bytes("sent", bytes);
    return super.write(bytes);
  }

  override end(): void {
    this.tap.note("this side has finished sending");
    super.end();
  }

  override onData(bytes: Uint8Array): void {
    this.tap.bytes("received", bytes);
    super.onData(bytes);
  }

  override onEnd(): void {
    this.tap.note("the other side has finished sending");
    this.tap.inputEnded?.(true);
    super.onEnd();
  }

  override onTooLarge(): void {
    this.tap.note("a WebSocket message is larger than the limit, and is not read");
    super.onTooLarge();
  }

  override onClose(cause?: string): void {
    this.tap.note(cause ?? "closed");
    this.tap.inputEnded?.(false);
    super.onClose(cause);
  }
}
