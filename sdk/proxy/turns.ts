/** Shares one link among players. While it is full, each waits with one step, and they go on in turn (ROUTE-13). */
export class Turns {
  private readonly hasRoom: () => boolean;
  private readonly waiting = new Map<object, () => void>();
  private isRunning = false;

  constructor(hasRoom: () => boolean) {
    this.hasRoom = hasRoom;
  }

  get isFree(): boolean {
    return this.waiting.size === 0 && this.hasRoom();
  }

  get isWanted(): boolean {
    return this.waiting.size > 0;
  }

  wait(player: object, step: () => void): void {
    this.waiting.set(player, step);
  }

  cancel(player: object): void {
    this.waiting.delete(player);
  }

  run(): void {
    if (this.isRunning) return;
    this.isRunning = true;
    try {
      // A player that waits again is added at the end, where this loop still finds it.
      for (const [player, step] of this.waiting) {
        if (!this.hasRoom()) break;
        this.waiting.delete(player);
        step();
      }
    } finally {
      this.isRunning = false;
    }
  }
}
