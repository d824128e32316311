import type { Carrier, CarrierEvents } from "./carrier.ts";

/**
 * A carrier that forwards every call to another carrier, and every event back. A subclass overrides what it wants to
 * change.
 */
export class WrappedCarrier implements Carrier, CarrierEvents {
  readonly packets: boolean;
  readonly writeUnreliable: Carrier["writeUnreliable"];
  protected readonly inner: Carrier;
  protected events: CarrierEvents | undefined;

  constructor(inner: Carrier) {
    this.inner = inner;
    this.packets = inner.packets;
    this.writeUnreliable = inner.writeUnreliable && ((message) => this.forwardUnreliable(message));
  }

  get bufferedBytes(): number {
    return this.inner.bufferedBytes ?? 0;
  }

  listen(events: CarrierEvents): void {
    this.events = events;
    this.inner.listen(this);
  }

  write(bytes: Uint8Array): boolean {
    return this.inner.write(bytes);
  }

  get ping(): Carrier["ping"] {
    return this.inner.ping?.bind(this.inner);
  }

  pause(): void {
    this.inner.pause();
  }

  resume(): void {
    this.inner.resume();
  }

  end(): void {
    this.inner.end();
  }

  destroy(): void {
    this.inner.destroy();
  }

  onData(bytes: Uint8Array): void {
    this.events?.onData(bytes);
  }

  onUnreliable(bytes: Uint8Array): void {
    this.events?.onUnreliable(bytes);
  }

  onEnd(): void {
    this.events?.onEnd();
  }

  onDrain(): void {
    this.events?.onDrain();
  }

  onProgress(): void {
    this.events?.onProgress();
  }

  onPartial(byteCount: number): void {
    this.events?.onPartial?.(byteCount);
  }

  onTooLarge(): void {
    this.events?.onTooLarge();
  }

  onClose(cause?: string): void {
    this.events?.onClose(cause);
  }

  protected forwardUnreliable(message: Uint8Array): void {
    this.inner.writeUnreliable?.(message);
  }
}
