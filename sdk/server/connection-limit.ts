import type { Clock } from "../clock.ts";
import type { Source } from "../flow/sources.ts";

/** A socket or a connection that counts towards the limit. */
export interface Occupant {
  /** Closes it at once. Returns false if it must stay, as a proxy's link with many players must. */
  evict(reason: string): boolean;
}

/** A connection has this long to greet before a newer one from the same address can take its place. */
const GRACE_MS = 1000;
const EVICTED = "the server has too many connections, and this address has the most";

/** Counts a listener's connections. At the limit, the address that has most gives one up, a silent one first. */
export class ConnectionLimit {
  private readonly clock: Clock;
  private readonly limit: number;
  /** Oldest first. */
  private readonly occupants = new Map<Occupant, Source>();
  /** Those that have not greeted, oldest first, each with the time of its arrival. */
  private readonly silent = new Map<Source, Map<Occupant, number>>();

  constructor(clock: Clock, limit: number) {
    this.clock = clock;
    this.limit = limit;
  }

  add(occupant: Occupant, source: Source): void {
    source.connections++;
    this.occupants.set(occupant, source);
    this.silent.set(source, (this.silent.get(source) ?? new Map()).set(occupant, this.clock.now()));
  }

  noteGreeting(occupant: Occupant): void {
    const source = this.occupants.get(occupant) as Source;
    const silent = this.silent.get(source);
    if (silent?.delete(occupant) && silent.size === 0) this.silent.delete(source);
  }

  remove(occupant: Occupant): void {
    const source = this.occupants.get(occupant);
    if (source === undefined) return;
    this.noteGreeting(occupant);
    this.occupants.delete(occupant);
    source.connections--;
  }

  /** Tells whether there is a place for one more connection from a source, after making one if that is fair. */
  makePlaceFor(source: Source): boolean {
    if (this.occupants.size < this.limit) return true;
    for (const occupant of this.candidates(source)) {
      if (!occupant.evict(EVICTED)) continue;
      this.remove(occupant);
      return true;
    }
    return false;
  }

  private *candidates(asker: Source): Iterable<Occupant> {
    const mostSilent = heaviestOf(this.silent.keys());
    if (mostSilent !== undefined && mostSilent.connections >= asker.connections) {
      const arrivals = this.silent.get(mostSilent) as Map<Occupant, number>;
      const [occupant, arrivedAt] = arrivals.entries().next().value as [Occupant, number];
      if (mostSilent.connections > asker.connections + 1 || this.clock.now() - arrivedAt >= GRACE_MS) yield occupant;
    }
    // A player is closed only for a clearly lighter address, or two addresses would take one place from each other in turn.
    if (2 * (asker.connections + 1) > this.limit) return;
    const heaviest = heaviestOf(this.occupants.values());
    if (heaviest === undefined || heaviest.connections < 2 * (asker.connections + 1)) return;
    // The newest has the least to lose.
    for (const [occupant, source] of [...this.occupants].reverse()) if (source === heaviest) yield occupant;
  }
}

function heaviestOf(sources: Iterable<Source>): Source | undefined {
  let heaviest: Source | undefined;
  for (const source of sources) if (source.connections > (heaviest?.connections ?? 0)) heaviest = source;
  return heaviest;
}
