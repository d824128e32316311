/** This long's worth can come at once. */
const BURST_MS = 125;

/** Tells when other players together make a player be sent more than it should have to take. */
export class Inflow {
  private readonly msPerByte: number;
  /** When all that has come would have come at the allowed rate. */
  private paidAt = 0;

  constructor(bytesPerSecond: number) {
    this.msPerByte = 1000 / bytesPerSecond;
  }

  add(bytes: number, now: number): void {
    this.paidAt = Math.max(this.paidAt, now) + bytes * this.msPerByte;
  }

  isExcessive(now: number): boolean {
    return this.paidAt > now + BURST_MS;
  }
}
