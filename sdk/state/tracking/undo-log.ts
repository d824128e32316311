/**
 * Records how to undo the changes that are made in place and that no tracker's scan would find: the numbers of
 * intercepted records, and the server's own data, such as channels. All rooms of a server share one log, because one
 * transaction can change several rooms.
 */
export class UndoLog {
  /** Whether changes are being logged. */
  isOpen = false;
  isUndoing = false;
  length = 0;
  /** Called before a change that is made while the log is closed. It throws if such a change is not allowed. */
  checkUnlogged: (() => void) | undefined;
  /**
   * `targets`, `keys` and `numbers` are parallel arrays that hold the steps, oldest first. A step is either a function
   * to call, or an object with a key and the number to write back. The second form needs no allocation.
   */
  private readonly targets: (object | undefined)[] = [];
  private readonly keys: string[] = [];
  private numbers = new Float64Array(256);

  push(step: () => unknown): void {
    if (this.isOpen) this.pushNumber(step, "", 0);
  }

  /** Logs that `target[key]` held the number `previous`. The caller must have checked `isOpen`. */
  pushNumber(target: object, key: string, previous: number): void {
    const at = this.length++;
    if (at === this.numbers.length) this.grow();
    this.targets[at] = target;
    this.keys[at] = key;
    this.numbers[at] = previous;
  }

  /** Undoes every change since the log had the length `start`, newest first. */
  rollBack(start: number): void {
    const { isOpen } = this;
    this.isOpen = false;
    this.isUndoing = true;
    for (let at = this.length - 1; at >= start; at--) {
      const target = this.targets[at];
      if (typeof target === "function") target();
      else (target as Record<string, unknown>)[this.keys[at] as string] = this.numbers[at];
    }
    this.forget(start);
    this.isOpen = isOpen;
    this.isUndoing = false;
  }

  /** Drops the steps from `start` on, so that their changes can no longer be undone. */
  forget(start: number): void {
    for (let at = start; at < this.length; at++) this.targets[at] = undefined;
    this.length = start;
  }

  private grow(): void {
    const larger = new Float64Array(2 * this.numbers.length);
    larger.set(this.numbers);
    this.numbers = larger;
  }
}
