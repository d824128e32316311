import type { Clock } from "../clock.ts";
import type { NetworkConditions } from "./conditions.ts";

/** UDP's and IPv4's. */
export const HEADER_BYTES = 28;
/** More packets than this on their way are lost, so that a flood cannot fill memory with timers. */
const MAX_IN_FLIGHT = 65_536;

/** One direction of a simulated path. */
export class Lane {
  private readonly conditions: Required<NetworkConditions>;
  private readonly random: () => number;
  private readonly clock: Clock;
  /** When the bottleneck will have sent all that it has taken. */
  private freeAt = 0;
  private inFlight = 0;

  /** It sees later changes to the conditions. */
  constructor(conditions: Required<NetworkConditions>, random: () => number, clock: Clock) {
    this.conditions = conditions;
    this.random = random;
    this.clock = clock;
  }

  /** Calls `arrive` later: once, twice, or never, and then it returns false. */
  carry(size: number, arrive: () => void): boolean {
    const { loss, delayMs, jitterMs, duplication, reordering, mtu, bytesPerSecond, queueBytes } = this.conditions;
    const { random, clock } = this;
    const now = clock.now();
    const waitMs = Math.max(0, this.freeAt - now);
    const isQueueFull = waitMs > 0 && (waitMs * bytesPerSecond) / 1000 + size > queueBytes;
    if (size > mtu || isQueueFull || this.inFlight >= MAX_IN_FLIGHT) return false;
    const queuedMs = waitMs + (1000 * (size + HEADER_BYTES)) / bytesPerSecond;
    this.freeAt = now + queuedMs;
    if (random() < loss) return false;

    for (let copies = random() < duplication ? 2 : 1; copies > 0; copies--) {
      const heldMs = random() < reordering ? random() * Math.max(50, 2 * delayMs) : 0;
      this.inFlight++;
      clock.after(queuedMs + delayMs + random() * jitterMs + heldMs, () => {
        this.inFlight--;
        arrive();
      });
    }
    return true;
  }
}
