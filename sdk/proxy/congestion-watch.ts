import type { Recipient } from "../connection/fairness/debt.ts";
import { InflowMeter } from "../connection/fairness/inflow-meter.ts";
import type { Clock } from "../core/clock.ts";

type Link = Recipient & { readonly isBacklogged: boolean };

/** The players are searched for those who are congested each time that this much has been sent. */
const SEARCH_BYTES = 16_384;

/**
 * Stands for all of a host's players as one recipient. Nothing tells which input has made a program send what, so while
 * any player is congested, all input counts as the cause.
 */
export class CongestionWatch implements Recipient {
  readonly queuedBytes = 0;
  private readonly clock: Clock;
  private readonly players: () => Iterable<{ readonly link: Link }>;
  private readonly broadcasts: InflowMeter;
  private congested: Link[] = [];
  private bytesSinceSearch = 0;

  constructor(clock: Clock, bytesPerSecond: number, players: () => Iterable<{ readonly link: Link }>) {
    this.clock = clock;
    this.players = players;
    this.broadcasts = new InflowMeter(bytesPerSecond);
  }

  get isCongested(): boolean {
    return this.isOverwhelmed || this.congested.some((link) => this.holdsUp(link));
  }

  get isOverwhelmed(): boolean {
    return this.broadcasts.isExcessive(this.clock.now());
  }

  /** Counts a message of the program's that has no key, and so can pile up. */
  noteOutput(bytes: number, isBroadcast: boolean): void {
    if (isBroadcast) this.broadcasts.add(bytes, this.clock.now());
    this.bytesSinceSearch += bytes;
    if (this.bytesSinceSearch < SEARCH_BYTES) return;
    this.bytesSinceSearch = 0;
    this.congested = Array.from(this.players(), ({ link }) => link).filter((link) => this.holdsUp(link));
  }

  private holdsUp(link: Link): boolean {
    return link.isCongested || (link.isBacklogged && this.broadcasts.wasExcessiveLately(this.clock.now()));
  }
}
