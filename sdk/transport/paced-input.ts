import type { Socket } from "node:net";
import type { Endpoint } from "../connection/endpoint.ts";
import { bulkWorkClass, type WorkClass } from "../connection/fairness/scheduler.ts";
import type { Source } from "../connection/fairness/sources.ts";
import { type Schedulable, TimeShare } from "../connection/fairness/time-share.ts";
import type { Clock } from "../core/clock.ts";

/** A read of more bytes than this is passed on in slices of this size. */
export const SLICE_BYTES = 4096;

/** The carrier that the socket's bytes are for. */
interface PacedReader {
  readonly isPaused: boolean;
  /** How many bytes the carrier holds of an unfinished message. */
  readonly bufferedBytes: number;
}

/**
 * Passes the large reads of a WebSocket's socket to `ws` a slice at a time, in turns that the `Scheduler` gives. `ws`
 * parses all that it is given in one go, before any of zstar's limits applies, and a single read can hold ten thousand
 * frames.
 */
export class PacedInput implements Schedulable {
  readonly source: Source;
  /** True from a large read until all buffered bytes have been passed on. The socket stays paused meanwhile. */
  isActive = false;
  private readonly socket: Socket;
  private readonly time: TimeShare;
  private readonly clock: Clock;
  private readonly reader: PacedReader;
  private isHeld = false;

  constructor(socket: Socket, endpoint: Pick<Endpoint, "clock" | "scheduler">, source: Source, reader: PacedReader) {
    this.socket = socket;
    this.source = source;
    this.time = new TimeShare(endpoint, this);
    this.clock = endpoint.clock;
    this.reader = reader;
  }

  get workClass(): WorkClass {
    return bulkWorkClass(this.source, this.reader.bufferedBytes, this.clock);
  }

  /** Starts pacing. Call this before a large read is put into the socket's buffer. */
  start(): void {
    this.isActive = true;
    this.socket.pause();
    this.time.wait();
  }

  /** Asks for a turn, because the carrier has been resumed. */
  wake(): void {
    if (!this.time.isWorking) this.time.wait();
  }

  hold(): void {
    this.isHeld = true;
  }

  release(): void {
    const { socket, time } = this;
    this.isHeld = false;
    time.begin();
    try {
      while (!this.isHeld && !this.reader.isPaused && socket.readableLength > 0 && !socket.destroyed) {
        // `read` emits the slice as a `data` event, which `ws` listens to.
        socket.read(Math.min(SLICE_BYTES, socket.readableLength));
        time.check();
      }
    } finally {
      time.end();
    }
    if (this.isHeld || this.reader.isPaused) return;
    this.isActive = false;
    socket.resume();
  }
}
