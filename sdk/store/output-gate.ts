import type { Carrier } from "../connection/carriers/carrier.ts";
import { WrappedCarrier } from "../connection/carriers/wrapped-carrier.ts";
import type { GroupCommit } from "./group-commit.ts";

/** Past this, the peer counts as behind, and the connection's own limits apply. */
const BEHIND_BYTES = 256 * 1024;

/** Lets no byte out before all that was changed before it is durable. So nothing can reveal a change that a crash takes back. */
export class OutputGate extends WrappedCarrier {
  private readonly groupCommit: GroupCommit;
  private heldBytes = 0;
  private isInnerBehind = false;
  private owesDrain = false;

  constructor(inner: Carrier, groupCommit: GroupCommit) {
    super(inner);
    this.groupCommit = groupCommit;
  }

  override write(bytes: Uint8Array): boolean {
    this.pass(bytes.length, () => {
      this.isInnerBehind = !this.inner.write(bytes);
    });
    this.owesDrain ||= this.isBehind;
    return !this.isBehind;
  }

  override end(): void {
    this.pass(0, () => this.inner.end());
  }

  override onDrain(): void {
    this.isInnerBehind = false;
    this.drainIfDue();
  }

  protected override forwardUnreliable(message: Uint8Array): void {
    if (this.heldBytes <= BEHIND_BYTES) this.pass(message.length, () => super.forwardUnreliable(message));
  }

  private get isBehind(): boolean {
    return this.isInnerBehind || this.heldBytes > BEHIND_BYTES;
  }

  private pass(size: number, action: () => void): void {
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
