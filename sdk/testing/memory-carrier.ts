import type { Carrier, CarrierEvents } from "../connection/carriers/carrier.ts";

/** How much can be in flight before the writer is told to wait, like a socket's buffers. */
const WINDOW_BYTES = 64 * 1024;

/**
 * One end of a byte stream in memory, which a test server uses in place of a TCP socket. It has flow control and
 * half-closing, as a socket does.
 */
export class MemoryCarrier implements Carrier {
  readonly packets = false;
  private peer: MemoryCarrier = this;
  private events: CarrierEvents | undefined;
  /** The chunks that the peer has written and this end has not read. A null marks the end of the stream. */
  private readonly incoming: (Uint8Array | null)[] = [];
  private incomingBytes = 0;
  private paused = false;
  private stalled = false;
  private awaitsDrain = false;
  private wroteEnd = false;
  private readEnd = false;
  private closed = false;

  static pair(): [MemoryCarrier, MemoryCarrier] {
    const one = new MemoryCarrier();
    const other = new MemoryCarrier();
    one.peer = other;
    other.peer = one;
    return [one, other];
  }

  listen(events: CarrierEvents): void {
    this.events = events;
    this.flowSoon();
  }

  write(bytes: Uint8Array): boolean {
    const { peer } = this;
    if (this.wroteEnd || this.closed) return true;
    peer.incoming.push(bytes);
    peer.incomingBytes += bytes.length;
    peer.flowSoon();
    this.awaitsDrain = peer.incomingBytes > WINDOW_BYTES;
    return !this.awaitsDrain;
  }

  pause(): void {
    this.paused = true;
  }

  resume(): void {
    this.paused = false;
    this.flowSoon();
  }

  /** Stops reading, as a frozen program does, even if the connection calls `resume`. */
  stall(stalled: boolean): void {
    this.stalled = stalled;
    this.flowSoon();
  }

  end(): void {
    if (this.wroteEnd) return;
    this.wroteEnd = true;
    this.peer.incoming.push(null);
    this.peer.flowSoon();
    this.flowSoon();
  }

  destroy(): void {
    for (const end of [this, this.peer]) queueMicrotask(() => end.close("the connection broke"));
  }

  private flowSoon(): void {
    queueMicrotask(() => this.flow());
  }

  private flow(): void {
    const { events, peer } = this;
    while (events !== undefined && this.incoming.length > 0 && !this.paused && !this.stalled && !this.closed) {
      const bytes = this.incoming.shift();
      this.incomingBytes -= bytes?.length ?? 0;
      this.readEnd = !bytes;
      if (bytes) events.onData(bytes);
      else events.onEnd();
    }
    if (this.incomingBytes === 0 && peer.awaitsDrain && !peer.closed) {
      peer.awaitsDrain = false;
      peer.events?.onDrain();
    }
    if (this.readEnd && this.wroteEnd) this.close(undefined);
  }

  private close(cause: string | undefined): void {
    if (this.closed) return;
    this.closed = true;
    this.events?.onClose(cause);
  }
}
