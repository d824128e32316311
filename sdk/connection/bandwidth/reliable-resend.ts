import type { Cancel, Clock } from "../../core/clock.ts";
import type { Key } from "../../scene/key.ts";
import { KeyedQueue } from "../../scene/keyed-queue.ts";
import type { Outgoing } from "../outgoing.ts";

const QUIET_MS = 250;

/** Sends the last unreliable message of a key again, reliably, when no newer one follows. So a loss does not last. */
export class ReliableResend {
  private readonly last = new KeyedQueue<{ key: Key; size: 0; outgoing: Outgoing; at: number }>();
  private readonly clock: Clock;
  private readonly send: (outgoing: Outgoing) => void;
  private cancel: Cancel | undefined;

  constructor(clock: Clock, send: (outgoing: Outgoing) => void) {
    this.clock = clock;
    this.send = send;
  }

  /** A newer message has been made, whether or not it has been sent. */
  supersede(key: Key): void {
    this.last.erase(key);
  }

  sent(outgoing: Outgoing, key: Key): void {
    this.last.add({ key, size: 0, outgoing, at: this.clock.now() });
    this.cancel ??= this.clock.after(QUIET_MS, () => this.repair());
  }

  stop(): void {
    this.cancel?.();
  }

  private repair(): void {
    const now = this.clock.now();
    for (const entry of this.last.entries) {
      if (now - entry.at < QUIET_MS) break;
      this.last.delete(entry);
      this.send(entry.outgoing.reliably());
    }
    this.cancel = this.last.entries.size === 0 ? undefined : this.clock.after(QUIET_MS / 2, () => this.repair());
  }
}
