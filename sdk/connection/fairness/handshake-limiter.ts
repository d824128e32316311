import type { Clock } from "../../core/clock.ts";
import { Fifo } from "../../core/fifo.ts";

const AT_ONCE = 8;

/** Lets a few handshakes start in each pass of the event loop, so that a crowd at the door does not stop the game. */
export class HandshakeLimiter {
  private readonly clock: Clock;
  private readonly waiting = new Fifo<() => void>();
  private passed = 0;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  pass(enter: () => void): void {
    if (this.passed >= AT_ONCE) this.waiting.push(enter);
    else {
      if (this.passed++ === 0) this.clock.defer(this.turn);
      enter();
    }
  }

  private readonly turn = (): void => {
    this.passed = 0;
    while (this.passed < AT_ONCE && this.waiting.length > 0) this.pass(this.waiting.shift() as () => void);
  };
}
