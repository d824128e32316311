import type { DatagramConnection, DatagramEvents } from "../../../protocol/datagram/connection.ts";
import type { Cancel, Clock } from "../../core/clock.ts";
import type { Carrier, CarrierEvents } from "./carrier.ts";

/** The peer counts as behind when this many bytes are unsent, as it would when a socket's buffer is full. */
const BEHIND_BYTES = 64 * 1024;

/**
 * The carrier for UDP. It drives the protocol's `DatagramConnection`, which has no clock, with timers and flushes. It
 * knows no socket, so real and simulated networks share it.
 */
export class DatagramCarrier implements Carrier, Omit<DatagramEvents, "transmit"> {
  readonly packets = false;
  private readonly connection: DatagramConnection;
  private readonly clock: Clock;
  private readonly onClosed: () => void;
  private events: CarrierEvents | undefined;
  private isFlushDue = false;
  private isBehind = false;
  /** The value of `connection.arrived` at the last flush. An increase means that the peer is making progress. */
  private arrived = 0;
  private timerAt = Number.POSITIVE_INFINITY;
  private cancelTimer: Cancel | undefined;
  private lostBecause: string | undefined;

  constructor(connection: DatagramConnection, clock: Clock, onClosed: () => void) {
    this.connection = connection;
    this.clock = clock;
    this.onClosed = onClosed;
  }

  /** The id that the connection's packets carry. */
  get id(): string {
    return this.connection.id;
  }

  get bufferedBytes(): number {
    return this.connection.heldBytes;
  }

  /** Flushes once the current work is done, so that the writes and acknowledgements of one turn share packets. */
  flushSoon(): void {
    if (this.isFlushDue) return;
    this.isFlushDue = true;
    this.clock.defer(this.flush);
  }

  listen(events: CarrierEvents): void {
    this.events = events;
  }

  write(bytes: Uint8Array): boolean {
    this.connection.write(bytes);
    this.flushSoon();
    this.isBehind = this.connection.unsent > BEHIND_BYTES;
    return !this.isBehind;
  }

  writeUnreliable(message: Uint8Array): void {
    this.connection.writeUnreliable(message, this.clock.now());
    this.flushSoon();
  }

  pause(): void {
    this.connection.pause();
  }

  resume(): void {
    this.connection.resume();
    this.flushSoon();
  }

  end(): void {
    this.connection.end();
    this.flushSoon();
  }

  destroy(cause?: string): void {
    this.lostBecause = cause;
    this.connection.stop();
  }

  // The datagram connection's events

  stream(bytes: Uint8Array): void {
    this.events?.onData(bytes);
  }

  unreliable(bytes: Uint8Array): void {
    this.events?.onUnreliable(bytes);
  }

  ended(): void {
    this.events?.onEnd();
  }

  closed(cause: string | undefined = this.lostBecause): void {
    this.cancelTimer?.();
    this.clock.defer(() => {
      this.onClosed();
      this.events?.onClose(cause);
    });
  }

  private readonly flush = (): void => {
    const { connection, clock } = this;
    this.isFlushDue = false;
    connection.flush(clock.now());
    const { deadline } = connection;
    // A deadline that moves later leaves the timer alone: an early flush is harmless, and cheaper than a new timer.
    if (deadline < this.timerAt) {
      this.cancelTimer?.();
      this.timerAt = deadline;
      this.cancelTimer = clock.after(Math.max(1, Math.ceil(deadline - clock.now())), () => {
        this.timerAt = Number.POSITIVE_INFINITY;
        this.flushSoon();
      });
    }
    if (connection.arrived > this.arrived && connection.state !== "closed") this.events?.onProgress();
    this.arrived = connection.arrived;
    if (this.isBehind && connection.unsent <= BEHIND_BYTES / 2) {
      this.isBehind = false;
      this.events?.onDrain();
    }
  };
}
