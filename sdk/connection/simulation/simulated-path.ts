import type { Clock } from "../../core/clock.ts";
import type { NetworkConditions } from "./conditions.ts";
import { DelayLine } from "./delay-line.ts";

/** The bytes of a packet's UDP and IPv4 headers. */
export const HEADER_BYTES = 28;
/** When more bytes than this are on their way, new packets are lost, so that a flood cannot fill memory. */
const MAX_IN_FLIGHT_BYTES = 64 * 1024 * 1024;

/** One direction of a simulated network path. It applies the `NetworkConditions` to each packet. */
export class SimulatedPath {
  private readonly conditions: Required<NetworkConditions>;
  private readonly random: () => number;
  private readonly clock: Clock;
  private readonly line: DelayLine;
  /** When the limited bandwidth will have sent all the packets that are queued for it. */
  private freeAt = 0;

  /** The path keeps the `conditions` object, so later changes to that take effect. */
  constructor(conditions: Required<NetworkConditions>, random: () => number, clock: Clock) {
    this.conditions = conditions;
    this.random = random;
    this.clock = clock;
    this.line = new DelayLine(clock);
  }

  /**
   * Sends a packet. `arrive` is called later, twice if the packet is duplicated. Returns false if the packet is lost.
   */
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
      const arriveLate = (): void => {
        clock.after(heldMs, arrive);
      };
      // In a real network, jitter comes from queues, so it does not reorder packets here either.
      this.line.add(queuedMs + delayMs + random() * jitterMs, size, heldMs === 0 ? arrive : arriveLate);
    }
    return true;
  }

  /** Lets the packets that are on their way arrive at once, so that their timer does not keep the process alive. */
  skip(): void {
    this.line.skip();
  }
}
