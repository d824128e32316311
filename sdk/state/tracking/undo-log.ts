/** The steps that take changes back, oldest first. A server's rooms share one, so a transaction can touch several. */
export class UndoLog {
  /** Whether changes are being logged. */
  isOpen = false;
  isUndoing = false;
  length = 0;
  /** The nodes that an undo has put keys back into. */
  readonly disordered = new Set<{ restoreOrder(): void }>();
  /** Throws if a change may not be made while it is closed. */
  checkUnlogged: (() => void) | undefined;
  /** A step is a function, or an object with the key and the number that it had. Those cost no allocation. */
  private readonly targets: (object | undefined)[] = [];
  private readonly keys: string[] = [];
  private numbers = new Float64Array(256);

  push(step: () => unknown): void {
    if (this.isOpen) this.pushNumber(step, "", 0);
  }

  pushNumber(target: object, key: string, previous: number): void {
    const at = this.length++;
    if (at === this.numbers.length) this.grow();
    this.targets[at] = target;
    this.keys[at] = key;
    this.numbers[at] = previous;
  }

  /** Takes back all that has been logged since it had this length, to the order of keys. */
  rollBack(start: number): void {
    const { isOpen } = this;
    [this.isOpen, this.isUndoing] = [false, true];
    for (let at = this.length - 1; at >= start; at--) {
      const target = this.targets[at];
      if (typeof target === "function") target();
      else (target as Record<string, unknown>)[this.keys[at] as string] = this.numbers[at];
    }
    for (const node of this.disordered) node.restoreOrder();
    this.disordered.clear();
    this.forget(start);
    [this.isOpen, this.isUndoing] = [isOpen, false];
  }

  /** Lets those changes stand. */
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
