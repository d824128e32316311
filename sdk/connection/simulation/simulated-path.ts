import type { Clock } from "../../core/clock.ts";
import type { NetworkConditions } from "./conditions.ts";
import { DelayLine } from "./delay-line.ts";

/** UDP's and IPv4's. */
export const HEADER_BYTES = 28;
/** Past this much on their way, packets are lost, so that a flood cannot fill memory. */
const MAX_IN_FLIGHT_BYTES = 64 * 1024 * 1024;

/** One direction of a simulated path. */
export class SimulatedPath {
  private readonly conditions: Required<NetworkConditions>;
  private readonly random: () => number;
  private readonly clock: Clock;
  private readonly line: DelayLine;
  /** When the bottleneck will have sent all that it has taken. */
  private freeAt = 0;

  /** It sees later changes to the conditions. */
  constructor(conditions: Required<NetworkConditions>, random: () => number, clock: Clock) {
    this.conditions = conditions;
    this.random = random;
    this.clock = clock;
    this.line = new DelayLine(clock);
  }

  /** Calls `arrive` later: once, twice, or never, and then it returns false. */
  carry(size: number, arrive: () => void): boolean {
    const { loss, delayMs, jitterMs, duplication, reordering, mtu, bytesPerSecond, queueBytes } = this.conditions;
    const { random, clock } = this;
    const now = clock.now();
    const waitMs = Math.max(0, this.freeAt - now);
    const isQueueFull = waitMs > 0 && (waitMs * bytesPerSecond) / 1000 + size > queueBytes;
    if (size > mtu || isQueueFull || this.line.bytes > MAX_IN_FLIGHT_BYTES) return false;
    const queuedMs = waitMs + (1000 * (size + HEADER_BYTES)) / bytesPerSecond;
    this.freeAt = now + queuedMs;
    if (random() < loss) return false;

    for (let copies = random() < duplication ? 2 : 1; copies > 0; copies--) {
      const heldMs = random() < reordering ? random() * Math.max(50, 2 * delayMs) : 0;
      const late = heldMs === 0 ? arrive : (): void => void clock.after(heldMs, arrive);
      // Jitter comes from queues, which keep the order.
      this.line.add(queuedMs + delayMs + random() * jitterMs, size, late);
    }
    return true;
  }

  /** Lets all that is on its way arrive at once, so that no timer is left. */
  skip(): void {
    this.line.skip();
  }
}
