/** This long's worth can come at once. */
const BURST_MS = 125;
/** The kernel can hold megabytes for a peer, which hide for about this long that a slow one still reads. */
const FLOOD_MEMORY_MS = 60_000;

/** Tells when other players together make a player be sent more than it should have to take. */
export class InflowMeter {
  private readonly msPerByte: number;
  /** When all that has come would have come at the allowed rate. */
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
