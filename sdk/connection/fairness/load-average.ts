/** Work that was done this long ago counts 1/e as much. */
const DECAY_MS = 1000;

/** Roughly how many milliseconds of the last second a connection or a room has kept the process busy. */
export class LoadAverage {
  /**
   * The load in the form that `rank` gives. That form combines the load and the time of its last update, so each
   * connection stores one number and not two.
   */
  private level = Number.NEGATIVE_INFINITY;

  at(now: number): number {
    return Math.exp(this.level - now / DECAY_MS);
  }

  add(milliseconds: number, now: number): void {
    this.level = LoadAverage.rank(this.at(now) + milliseconds, now);
  }

  /**
   * Turns a load into a number that stays the same while the load decays. The scheduler serves the lowest rank first.
   * The same load gets a higher rank at a later time, so even heavy work comes first if it has waited long enough.
   */
  static rank(load: number, now: number): number {
    return Math.log(load) + now / DECAY_MS;
  }
}
