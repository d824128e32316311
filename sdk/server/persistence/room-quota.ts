import type { Clock } from "../../core/clock.ts";

const HOUR_MS = 3_600_000;

/** Enforces the limit `storedRoomsPerHour` for each address. An address may use a whole hour's allowance at once. */
export class RoomQuota {
  private readonly clock: Clock;
  private readonly msPerRoom: number;
  /**
   * For each address, the time at which it will have its full allowance again. Each room moves that time `msPerRoom`
   * later. The address that was charged longest ago is first.
   */
  private readonly refilledAt = new Map<string, number>();

  constructor(clock: Clock, roomsPerHour: number) {
    this.clock = clock;
    this.msPerRoom = HOUR_MS / roomsPerHour;
  }

  allows(address: string): boolean {
    return (this.refilledAt.get(address) ?? Number.NEGATIVE_INFINITY) + this.msPerRoom <= this.clock.now() + HOUR_MS;
  }

  /** Counts a new room that stays in the store after it has left memory. */
  charge(address: string): void {
    const { refilledAt } = this;
    const now = this.clock.now();
    const next = Math.max(refilledAt.get(address) ?? now, now) + this.msPerRoom;
    refilledAt.delete(address);
    refilledAt.set(address, next);
    // An address that has its full allowance needs no entry.
    for (const [key, at] of refilledAt) {
      if (at > now) break;
      refilledAt.delete(key);
    }
  }
}
