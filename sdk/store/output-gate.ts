import type { Carrier } from "../connection/carriers/carrier.ts";
import { WrappedCarrier } from "../connection/carriers/wrapped-carrier.ts";
import type { GroupCommit } from "./group-commit.ts";

/**
 * When the gate holds more than this many bytes, it reports backpressure, and the connection's limits for slow readers
 * apply.
 */
const BEHIND_BYTES = 256 * 1024;

/**
 * Wraps a connection's carrier, and holds each write back until all earlier changes are durable. So a client never sees
 * the effect of a change that a crash could still undo.
 */
export class OutputGate extends WrappedCarrier {
  private readonly groupCommit: GroupCommit;
  private heldBytes = 0;
  private isInnerBehind = false;
  /** Whether `write` has returned false, so that the connection is waiting for `onDrain`. */
  private owesDrain = false;

  constructor(inner: Carrier, groupCommit: GroupCommit) {
    super(inner);
    this.groupCommit = groupCommit;
  }

  override write(bytes: Uint8Array): boolean {
    this.whenDurable(bytes.length, () => {
      this.isInnerBehind = !this.inner.write(bytes);
    });
    this.owesDrain ||= this.isBehind;
    return !this.isBehind;
  }

  override end(): void {
    this.whenDurable(0, () => this.inner.end());
  }

  override onDrain(): void {
    this.isInnerBehind = false;
    this.drainIfDue();
  }

  protected override forwardUnreliable(message: Uint8Array): void {
    if (this.heldBytes <= BEHIND_BYTES) this.whenDurable(message.length, () => super.forwardUnreliable(message));
  }

  private get isBehind(): boolean {
    return this.isInnerBehind || this.heldBytes > BEHIND_BYTES;
  }

  /** Runs an action of the inner carrier now if everything is durable, and otherwise after the commit. */
  private whenDurable(size: number, action: () => void): void {
    if (this.groupCommit.isAllDurable) {
      action();
      return;
    }
    this.heldBytes += size;
    this.groupCommit.afterDurable(() => {
      this.heldBytes -= size;
      action();
      this.drainIfDue();
    });
  }

  private drainIfDue(): void {
    if (!this.owesDrain || this.isBehind) return;
    this.owesDrain = false;
    super.onDrain();
  }
}
