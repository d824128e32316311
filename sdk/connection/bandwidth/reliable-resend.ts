import type { Cancel, Clock } from "../../core/clock.ts";
import type { Key } from "../../scene/key.ts";
import { KeyedQueue } from "../../scene/keyed-queue.ts";
import type { Outgoing } from "../outgoing.ts";

/** A key's last unreliable message is sent again when no newer one has followed for this long. */
const QUIET_MS = 250;

/**
 * Sends the last unreliable message of each key again, reliably, when no newer one follows. Otherwise a lost datagram
 * could leave a player with an outdated scene for ever.
 */
export class ReliableResend {
  private readonly last = new KeyedQueue<{ key: Key; size: 0; outgoing: Outgoing; at: number }>();
  private readonly clock: Clock;
  private readonly send: (outgoing: Outgoing) => void;
  private cancelTimer: Cancel | undefined;

  constructor(clock: Clock, send: (outgoing: Outgoing) => void) {
    this.clock = clock;
    this.send = send;
  }

  /** Cancels a key's resend, because a newer message exists, whether or not that has been sent yet. */
  supersede(key: Key): void {
    this.last.erase(key);
  }

  sent(outgoing: Outgoing, key: Key): void {
    this.last.add({ key, size: 0, outgoing, at: this.clock.now() });
    this.cancelTimer ??= this.clock.after(QUIET_MS, () => this.resendQuietKeys());
  }

  stop(): void {
    this.cancelTimer?.();
  }

  private resendQuietKeys(): void {
    const now = this.clock.now();
    for (const entry of this.last.entries) {
      if (now - entry.at < QUIET_MS) break;
      this.last.delete(entry);
      this.send(entry.outgoing.reliably());
    }
    this.cancelTimer =
      this.last.entries.size === 0 ? undefined : this.clock.after(QUIET_MS / 2, () => this.resendQuietKeys());
  }
}
