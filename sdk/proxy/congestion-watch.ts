import type { Clock } from "../clock.ts";
import type { Recipient } from "../flow/debt.ts";
import { Inflow } from "../flow/inflow.ts";

/** The players are searched for those who are congested each time that this much has been sent. */
const SEARCH_BYTES = 16_384;

/**
 * Stands for all of a host's players as one recipient. Nothing tells which input has made a program send what, so while
 * any player is congested, all input counts as the cause.
 */
export class CongestionWatch implements Recipient {
  readonly queuedBytes = 0;
  private readonly clock: Clock;
  private readonly players: () => Iterable<{ readonly link: Recipient }>;
  private readonly broadcasts: Inflow;
  private congested: Recipient[] = [];
  private bytesSinceSearch = 0;

  constructor(clock: Clock, bytesPerSecond: number, players: () => Iterable<{ readonly link: Recipient }>) {
    this.clock = clock;
    this.players = players;
    this.broadcasts = new Inflow(bytesPerSecond);
  }

  get isCongested(): boolean {
    return this.broadcasts.isExcessive(this.clock.now()) || this.congested.some((link) => link.isCongested);
  }

  /** Counts a message of the program's that has no key, and so can pile up. */
  noteOutput(bytes: number, isBroadcast: boolean): void {
    if (isBroadcast) this.broadcasts.add(bytes, this.clock.now());
    this.bytesSinceSearch += bytes;
    if (this.bytesSinceSearch < SEARCH_BYTES) return;
    this.bytesSinceSearch = 0;
    this.congested = Array.from(this.players(), ({ link }) => link).filter((link) => link.isCongested);
  }
}
