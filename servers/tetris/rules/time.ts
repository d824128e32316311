/** Ticks a second. The rules measure time only in ticks, so the same inputs at the same ticks give the same game. */
export const TICK_RATE = 50;

export function ticks(seconds: number): number {
  return Math.round(seconds * TICK_RATE);
}
