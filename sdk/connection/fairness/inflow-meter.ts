/** A burst of up to this many milliseconds' worth of the allowed rate is not excessive. */
const BURST_MS = 125;
/**
 * A flood is remembered for this long. The kernel can buffer megabytes for a peer, so a slow peer that is still reading
 * can look stuck for about this long.
 */
const FLOOD_MEMORY_MS = 60_000;

/**
 * Measures the traffic that other players together cause to one player, and tells when it is more than the player
 * should have to read.
 */
export class InflowMeter {
  private readonly msPerByte: number;
  /** When all the traffic so far would have been sent at the allowed rate. */
  private paidAt = 0;
  private floodedAt = Number.NEGATIVE_INFINITY;

  constructor(bytesPerSecond: number) {
    this.msPerByte = 1000 / bytesPerSecond;
  }

  add(bytes: number, now: number): void {
    this.paidAt = Math.max(this.paidAt, now) + bytes * this.msPerByte;
    if (this.isExcessive(now)) this.floodedAt = now;
  }

  isExcessive(now: number): boolean {
    return this.paidAt > now + BURST_MS;
  }

  wasExcessiveLately(now: number): boolean {
    return now - this.floodedAt < FLOOD_MEMORY_MS;
  }
}
