import type { Recipient } from "../connection/fairness/debt.ts";
import { InflowMeter } from "../connection/fairness/inflow-meter.ts";
import type { Clock } from "../core/clock.ts";

type Link = Recipient & { readonly isBacklogged: boolean };

/** The list of congested players is rebuilt each time that the program has sent this many bytes. */
const SEARCH_BYTES = 16_384;

/**
 * Makes all players of a `Multiplexer` look like one `Recipient` to `FloodControl`. A game server knows which player's
 * message has caused which output, and slows that player down. A host cannot know that about its program. So while any
 * player is congested, every player's input is charged as the cause.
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
    return this.isOverwhelmed || this.congested.some((link) => this.slowsSenders(link));
  }

  get isOverwhelmed(): boolean {
    return this.broadcasts.isExcessive(this.clock.now());
  }

  /**
   * Counts a message from the program that has no key. Only such messages can pile up, since keyed ones replace one
   * another.
   */
  noteOutput(bytes: number, isBroadcast: boolean): void {
    if (isBroadcast) this.broadcasts.add(bytes, this.clock.now());
    this.bytesSinceSearch += bytes;
    if (this.bytesSinceSearch < SEARCH_BYTES) return;
    this.bytesSinceSearch = 0;
    this.congested = Array.from(this.players(), ({ link }) => link).filter((link) => this.slowsSenders(link));
  }

  /** Shortly after a flood, a player with a backlog slows the senders down even if it seems to have stopped reading. */
  private slowsSenders(link: Link): boolean {
    return link.isCongested || (link.isBacklogged && this.broadcasts.wasExcessiveLately(this.clock.now()));
  }
}
