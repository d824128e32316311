/** Work that was done this long ago counts 1/e as much. */
const MEMORY_MS = 1000;

/** Roughly how many milliseconds of the last second something has kept the process busy. */
export class LoadAverage {
  private value = 0;
  private updatedAt = 0;

  at(now: number): number {
    return this.value * Math.exp((this.updatedAt - now) / MEMORY_MS);
  }

  add(milliseconds: number, now: number): void {
    this.value = this.at(now) + milliseconds;
    this.updatedAt = now;
  }

  /** Orders averages as `at` does, and stays the same as time passes. So one that has waited long comes first at last. */
  static rank(load: number, now: number): number {
    return Math.log(load) + now / MEMORY_MS;
  }
}
