import type { Encoding } from "../../../protocol/codec.ts";
import { DatagramConnection } from "../../../protocol/datagram/connection.ts";
import type { Clock } from "../../core/clock.ts";
import type { Carrier } from "./carrier.ts";
import { DatagramCarrier } from "./datagram-carrier.ts";

export interface DialerOptions {
  readonly id: string;
  readonly encoding: Encoding;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  transmit(datagram: Uint8Array): void;
  onOpen(carrier: Carrier): void;
  /** The socket is no longer needed. */
  onClosed(): void;
}

/**
 * Anyone can forge the ICMP message that says a port is closed. So an open connection believes it only after the server
 * has been silent for this long.
 */
const MIN_SILENCE_MS = 4000;

/**
 * Opens a client's end of a UDP connection. The caller owns the socket: it passes datagrams to `receive`, and sends
 * those that `transmit` gives it.
 */
export class DatagramDialer {
  /** Resolves when the server has answered, after `onOpen`. */
  readonly opened: Promise<void>;
  private readonly connection: DatagramConnection;
  private readonly carrier: DatagramCarrier;
  private readonly clock: Clock;
  /** Settles `opened`. It is undefined once the server has answered. */
  private opening: { succeed(): void; fail(error: unknown): void } | undefined;

  constructor({ id, encoding, clock, signal, transmit, onOpen, onClosed }: DialerOptions) {
    this.clock = clock;
    this.connection = new DatagramConnection(
      { role: "client", encoding, id },
      {
        transmit,
        stream: (bytes) => this.carrier.stream(bytes),
        unreliable: (bytes) => this.carrier.unreliable(bytes),
        ended: () => this.carrier.ended(),
        closed: (cause) => {
          this.opening?.fail(new Error(cause));
          this.carrier.closed(cause);
        },
      },
      clock.now(),
    );
    this.carrier = new DatagramCarrier(this.connection, clock, onClosed);
    const abort = (): void => this.fail(signal.reason);
    signal.addEventListener("abort", abort);
    this.opened = new Promise<void>((resolve, reject) => {
      const succeed = (): void => {
        this.opening = undefined;
        signal.removeEventListener("abort", abort);
        onOpen(this.carrier);
        resolve();
      };
      this.opening = { succeed, fail: reject };
    });
    if (signal.aborted) abort();
    this.carrier.flushSoon();
  }

  receive(datagram: Uint8Array): void {
    this.connection.receive(datagram, this.clock.now());
    if (this.connection.state === "proving") this.opening?.succeed();
    this.carrier.flushSoon();
  }

  /** Call this when the network reports that the server cannot be reached. */
  unreachable(error: Error): void {
    if (this.opening !== undefined) this.fail(error);
    else if (this.clock.now() - this.connection.lastHeard >= MIN_SILENCE_MS) {
      this.carrier.destroy(`the connection broke: ${error.message}`);
    }
  }

  private fail(error: unknown): void {
    this.opening?.fail(error);
    this.carrier.destroy();
  }
}
