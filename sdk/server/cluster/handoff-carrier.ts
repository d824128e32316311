import type { Carrier, CarrierEvents } from "../../connection/carriers/carrier.ts";
import { WrappedCarrier } from "../../connection/carriers/wrapped-carrier.ts";
import type { MemoryBudget } from "../../connection/fairness/memory-budget.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import type { AcceptedConnection } from "../../transport/connection-registry.ts";
import type { Tunnel } from "./tunnel.ts";

/** A new connection's carrier. Until the first byte is written to it, it remembers what has come, and can be sent elsewhere. */
export class HandoffCarrier extends WrappedCarrier {
  /** The connection pauses its carrier while it does not read, so this is bounded. */
  private heard: ((events: CarrierEvents) => void)[] | undefined = [];
  /** Set once it has been diverted: the connection that it had. */
  private former: CarrierEvents | undefined;

  get canDivert(): boolean {
    return this.heard !== undefined;
  }

  /** Joins the client to another node. The connection here can then close, and the client hears nothing of that. */
  divert(tunnel: Tunnel, source: Source, memory: MemoryBudget, onGone: () => void): AcceptedConnection {
    const onGrowth = (byteCount: number): void => memory.noteGrowth(byteCount);
    const { inner, heard = [] } = this;
    [this.former, this.heard] = [this.events, undefined];
    this.events = passingTo(tunnel, inner, onGrowth, () => {
      tunnel.close();
      onGone();
    });
    tunnel.listen(passingTo(inner, tunnel, onGrowth, () => inner.destroy()));
    inner.resume();
    for (const replay of heard) replay(this.events);
    // Its messages cannot be told apart here, so there is no place to put a `bye`.
    const cut = (): void => {
      tunnel.destroy();
      inner.destroy();
    };
    return {
      source,
      get ownBytes() {
        return tunnel.heldBytes + (inner.bufferedBytes ?? 0);
      },
      sharedBytes: 0,
      evictForMemory: cut,
      evict() {
        cut();
        return true;
      },
      refuse: cut,
      bye: cut,
      destroy: cut,
    };
  }

  override get bufferedBytes(): number {
    return this.former === undefined ? super.bufferedBytes : 0;
  }

  override write(bytes: Uint8Array): boolean {
    this.heard = undefined;
    return this.former !== undefined || super.write(bytes);
  }

  override pause(): void {
    if (this.former === undefined) super.pause();
  }

  override resume(): void {
    if (this.former === undefined) super.resume();
  }

  override end(): void {
    if (this.former === undefined) super.end();
    else this.destroy();
  }

  override destroy(): void {
    const { former } = this;
    if (former === undefined) super.destroy();
    else queueMicrotask(() => former.onClose());
  }

  override onData(bytes: Uint8Array): void {
    this.heard?.push((events) => events.onData(bytes));
    super.onData(bytes);
  }

  override onEnd(): void {
    this.heard?.push((events) => events.onEnd());
    super.onEnd();
  }

  override onClose(cause?: string): void {
    this.heard = undefined;
    super.onClose(cause);
  }
}

function passingTo(
  target: Carrier,
  source: Carrier,
  onGrowth: (byteCount: number) => void,
  onClose: () => void,
): CarrierEvents {
  return {
    onData(bytes) {
      onGrowth(bytes.length);
      if (!target.write(bytes)) source.pause();
    },
    onUnreliable: (bytes) => target.writeUnreliable?.(bytes),
    onEnd: () => target.end(),
    onDrain: () => target.resume(),
    onPartial: onGrowth,
    onProgress() {},
    onTooLarge() {},
    onClose,
  };
}
