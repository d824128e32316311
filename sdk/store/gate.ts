import type { Carrier } from "../connection/carriers/carrier.ts";
import { WrappedCarrier } from "../connection/carriers/wrapped-carrier.ts";
import type { Ledger } from "./ledger.ts";

/** Past this, the peer counts as behind, and the connection's own limits apply. */
const BEHIND_BYTES = 256 * 1024;

/** Lets no byte out before all that was changed before it is durable. So nothing can reveal a change that a crash takes back. */
export class Gate extends WrappedCarrier {
  private readonly ledger: Ledger;
  private heldBytes = 0;
  private isInnerBehind = false;
  private owesDrain = false;

  constructor(inner: Carrier, ledger: Ledger) {
    super(inner);
    this.ledger = ledger;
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

  protected override writeLoosely(message: Uint8Array): void {
    if (this.heldBytes <= BEHIND_BYTES) this.pass(message.length, () => super.writeLoosely(message));
  }

  private get isBehind(): boolean {
    return this.isInnerBehind || this.heldBytes > BEHIND_BYTES;
  }

  private pass(size: number, action: () => void): void {
    if (this.ledger.isClear) {
      action();
      return;
    }
    this.heldBytes += size;
    this.ledger.afterDurable(() => {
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
