import type { Source } from "../connection/fairness/sources.ts";
import type { Clock } from "../core/clock.ts";

/** A socket or a connection that counts towards the limit. */
export interface Evictable {
  /** Closes it at once. Returns false if it must stay, as a proxy's link with many players must. */
  evict(reason: string): boolean;
}

/** A connection has this long to greet before a newer one from the same address can take its place. */
const GRACE_MS = 1000;
/** A player makes way only for a newcomer who has greeted. Until then, this many newcomers can be past the limit. */
const SPARE_PLACES = 64;
const EVICTED = "the server has too many connections, and this address has the most";

/** Counts a listener's connections. At the limit, the address that has most gives one up, a silent one first. */
export class ConnectionLimit {
  private readonly clock: Clock;
  private readonly limit: number;
  /** Oldest first. */
  private readonly occupants = new Map<Evictable, Source>();
  /** Those that have not greeted, oldest first, each with the time of its arrival. */
  private readonly silent = new Map<Source, Map<Evictable, number>>();

  constructor(clock: Clock, limit: number) {
    this.clock = clock;
    this.limit = limit;
  }

  add(occupant: Evictable, source: Source): void {
    source.connections++;
    this.occupants.set(occupant, source);
    this.silent.set(source, (this.silent.get(source) ?? new Map()).set(occupant, this.clock.now()));
  }

  noteGreeting(occupant: Evictable): void {
    const source = this.occupants.get(occupant);
    if (source === undefined) return;
    this.endSilence(occupant, source);
    if (this.occupants.size <= this.limit) return;
    const others = source.connections - 1;
    if (!this.evictSilent(others)) this.evictPlayer(this.heavierThan(others));
  }

  remove(occupant: Evictable): void {
    const source = this.occupants.get(occupant);
    if (source === undefined) return;
    this.endSilence(occupant, source);
    this.occupants.delete(occupant);
    source.connections--;
  }

  /** Tells whether there is a place for one more connection from a source, after making one if that is fair. */
  makeSpaceFor({ connections }: Source): boolean {
    const { size } = this.occupants;
    if (size < this.limit || this.evictSilent(connections)) return true;
    return size < this.limit + SPARE_PLACES && this.heavierThan(connections) !== undefined;
  }

  private endSilence(occupant: Evictable, source: Source): void {
    const silent = this.silent.get(source);
    if (silent?.delete(occupant) && silent.size === 0) this.silent.delete(source);
  }

  /** `connections` are the other ones of the address that needs the place. */
  private evictSilent(connections: number): boolean {
    const source = heaviestOf(this.silent.keys());
    if (source === undefined || source.connections < connections) return false;
    const arrivals = this.silent.get(source) as Map<Evictable, number>;
    const [occupant, arrivedAt] = arrivals.entries().next().value as [Evictable, number];
    const hasHadItsTime = source.connections > connections + 1 || this.clock.now() - arrivedAt >= GRACE_MS;
    return hasHadItsTime && this.evict(occupant);
  }

  /** A player is closed only for a clearly lighter address, or two addresses would take one place from each other in turn. */
  private heavierThan(connections: number): Source | undefined {
    const least = 2 * (connections + 1);
    const heaviest = least > this.limit ? undefined : heaviestOf(this.occupants.values());
    return heaviest !== undefined && heaviest.connections >= least ? heaviest : undefined;
  }

  /** The newest has the least to lose. */
  private evictPlayer(heaviest: Source | undefined): void {
    if (heaviest === undefined) return;
    for (const [occupant, source] of [...this.occupants].reverse())
      if (source === heaviest && this.evict(occupant)) return;
  }

  private evict(occupant: Evictable): boolean {
    const isEvicted = occupant.evict(EVICTED);
    if (isEvicted) this.remove(occupant);
    return isEvicted;
  }
}

function heaviestOf(sources: Iterable<Source>): Source | undefined {
  let heaviest: Source | undefined;
  for (const source of sources) if (source.connections > (heaviest?.connections ?? 0)) heaviest = source;
  return heaviest;
}
