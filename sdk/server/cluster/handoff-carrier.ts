import type { Carrier, CarrierEvents } from "../../connection/carriers/carrier.ts";
import { WrappedCarrier } from "../../connection/carriers/wrapped-carrier.ts";
import type { MemoryBudget } from "../../connection/fairness/memory-budget.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import { countCheck, type IdleCounts } from "../../connection/keep-alive.ts";
import type { AcceptedConnection } from "../../transport/connection-registry.ts";
import type { Tunnel } from "./tunnel.ts";

/**
 * Wraps the carrier of a new connection, so that the connection can be handed to the node that owns its room. It
 * records all input until this node writes its first byte. `divert` replays that input into a tunnel, and from then on
 * relays bytes both ways, so the client notices nothing.
 */
export class HandoffCarrier extends WrappedCarrier {
  /**
   * The recorded input, or undefined once a handoff is no longer possible. Its size is bounded, because a connection
   * pauses its carrier while it is not reading.
   */
  private recorded: ((events: CarrierEvents) => void)[] | undefined = [];
  /** The callbacks of this node's own `Connection` to the client. They are set aside here when `divert` is called. */
  private localEvents: CarrierEvents | undefined;

  get canDivert(): boolean {
    return this.recorded !== undefined;
  }

  /**
   * Connects the client to another node through a tunnel. The local connection can then close without affecting the
   * client. Returns the object that represents the relay in the connection registry.
   */
  divert(tunnel: Tunnel, source: Source, memory: MemoryBudget, onGone: () => void): AcceptedConnection {
    const onGrowth = (byteCount: number): void => memory.noteGrowth(byteCount);
    const { inner, recorded = [] } = this;
    this.localEvents = this.events;
    this.recorded = undefined;
    const idle: IdleCounts = { checksSinceInput: 0, checksSinceOutput: 0 };
    const onInput = (byteCount: number): void => {
      idle.checksSinceInput = 0;
      onGrowth(byteCount);
    };
    this.events = relayTo(tunnel, inner, onInput, () => {
      tunnel.close();
      onGone();
    });
    tunnel.listen(relayTo(inner, tunnel, onGrowth, () => inner.destroy()));
    inner.resume();
    for (const replay of recorded) replay(this.events);
    // The relay does not know where a message ends, so it cannot insert a `bye`. It can only close both sides.
    const destroyBoth = (): void => {
      tunnel.destroy();
      inner.destroy();
    };
    return {
      source,
      get ownBytes() {
        return tunnel.heldBytes + (inner.bufferedBytes ?? 0);
      },
      sharedBytes: 0,
      evictForMemory: destroyBoth,
      evict() {
        destroyBoth();
        return true;
      },
      // The pings of a WebSocket do not pass through the tunnel. The other node keeps any other client alive itself.
      keepAlive() {
        if (inner.ping === undefined) return;
        // The client's carrier is paused while the tunnel is behind, so that time is no silence.
        if (tunnel.heldBytes > 0) idle.checksSinceInput = 0;
        const step = countCheck(idle);
        if (step === "ping") inner.ping();
        else if (step === "give-up") destroyBoth();
      },
      refuse: destroyBoth,
      bye: destroyBoth,
      destroy: destroyBoth,
    };
  }

  override get bufferedBytes(): number {
    return this.localEvents === undefined ? super.bufferedBytes : 0;
  }

  override write(bytes: Uint8Array): boolean {
    this.recorded = undefined;
    return this.localEvents !== undefined || super.write(bytes);
  }

  override pause(): void {
    if (this.localEvents === undefined) super.pause();
  }

  override resume(): void {
    if (this.localEvents === undefined) super.resume();
  }

  override end(): void {
    if (this.localEvents === undefined) super.end();
    else this.destroy();
  }

  override destroy(): void {
    const { localEvents } = this;
    if (localEvents === undefined) super.destroy();
    else queueMicrotask(() => localEvents.onClose());
  }

  override onData(bytes: Uint8Array): void {
    this.recorded?.push((events) => events.onData(bytes));
    super.onData(bytes);
  }

  override onEnd(): void {
    this.recorded?.push((events) => events.onEnd());
    super.onEnd();
  }

  override onClose(cause?: string): void {
    this.recorded = undefined;
    super.onClose(cause);
  }
}

/** Makes a listener that copies what `source` receives to `target`, and pauses `source` while `target` is behind. */
function relayTo(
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
