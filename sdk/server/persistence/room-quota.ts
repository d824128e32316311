import type { Clock } from "../../core/clock.ts";

const HOUR_MS = 3_600_000;

/** Limits how fast one address can add rooms to a store. An hour's worth can come at once. */
export class RoomQuota {
  private readonly clock: Clock;
  private readonly msPerRoom: number;
  /** By the key of a source, when its rooms so far would have come at the allowed rate. The longest unused is first. */
  private readonly paidAt = new Map<string, number>();

  constructor(clock: Clock, roomsPerHour: number) {
    this.clock = clock;
    this.msPerRoom = HOUR_MS / roomsPerHour;
  }

  allows(source: string): boolean {
    return (this.paidAt.get(source) ?? Number.NEGATIVE_INFINITY) + this.msPerRoom <= this.clock.now() + HOUR_MS;
  }

  /** Counts a new room that stays in the store after it has left memory. */
  charge(source: string): void {
    const { paidAt } = this;
    const now = this.clock.now();
    const next = Math.max(paidAt.get(source) ?? now, now) + this.msPerRoom;
    paidAt.delete(source);
    paidAt.set(source, next);
    for (const [key, at] of paidAt) {
      if (at > now) break;
      paidAt.delete(key);
    }
  }
}
