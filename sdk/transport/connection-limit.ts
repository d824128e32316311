import type { Source } from "../connection/fairness/sources.ts";
import type { Clock } from "../core/clock.ts";

/** A socket or a connection that counts towards the limit. */
export interface Evictable {
  readonly source: Source;
  /** Closes the connection at once. Returns false if it must stay, as a proxy's link with many players must. */
  evict(reason: string): boolean;
}

/**
 * A connection that has not greeted is safe from eviction for this long, unless its address has at least two more
 * connections than the newcomer's address.
 */
const GRACE_MS = 1000;
/**
 * A player is evicted only for a newcomer who has greeted. Until they greet, this many newcomers can be past the limit.
 */
const SPARE_CONNECTIONS = 64;
const EVICTED = "the server has too many connections, and this address has the most";

/**
 * Enforces a listener's limit on connections. At the limit, the address that has most connections loses one to the
 * newcomer, preferably one that has not greeted.
 */
export class ConnectionLimit {
  private readonly clock: Clock;
  private readonly limit: number;
  /** All the connections, oldest first. */
  private readonly counted = new Set<Evictable>();
  /** For each source, the connections that have not greeted, oldest first, each with the time of its arrival. */
  private readonly silent = new Map<Source, Map<Evictable, number>>();

  constructor(clock: Clock, limit: number) {
    this.clock = clock;
    this.limit = limit;
  }

  add(connection: Evictable): void {
    const { source } = connection;
    source.connections++;
    this.counted.add(connection);
    this.silent.set(source, (this.silent.get(source) ?? new Map()).set(connection, this.clock.now()));
  }

  /**
   * Notes that a connection has greeted. If the number of connections is over the limit at this moment, one is evicted
   * if that is fair: preferably one that has not greeted, and otherwise a player of a much busier address.
   */
  noteGreeting(connection: Evictable): void {
    if (!this.counted.has(connection)) return;
    this.removeFromSilent(connection);
    if (this.counted.size <= this.limit) return;
    const others = connection.source.connections - 1;
    if (!this.evictSilent(others)) this.evictPlayer(this.heavierThan(others));
  }

  remove(connection: Evictable): void {
    if (!this.counted.delete(connection)) return;
    this.removeFromSilent(connection);
    connection.source.connections--;
  }

  /**
   * Returns whether one more connection from a source can be accepted. At the limit, it first evicts another if that is
   * fair.
   */
  makeSpaceFor({ connections }: Source): boolean {
    const { size } = this.counted;
    if (size < this.limit || this.evictSilent(connections)) return true;
    return size < this.limit + SPARE_CONNECTIONS && this.heavierThan(connections) !== undefined;
  }

  private removeFromSilent(connection: Evictable): void {
    const { source } = connection;
    const silent = this.silent.get(source);
    if (silent?.delete(connection) && silent.size === 0) this.silent.delete(source);
  }

  /**
   * Evicts a connection that has not greeted, if that is fair. `connections` is how many others the newcomer's address
   * has.
   */
  private evictSilent(connections: number): boolean {
    const source = heaviestOf(this.silent.keys());
    if (source === undefined || source.connections < connections) return false;
    const arrivals = this.silent.get(source) as Map<Evictable, number>;
    const [connection, arrivedAt] = arrivals.entries().next().value as [Evictable, number];
    const mayEvict = source.connections > connections + 1 || this.clock.now() - arrivedAt >= GRACE_MS;
    return mayEvict && this.evict(connection);
  }

  /**
   * Returns the address with the most connections, if it has at least twice as many as the newcomer's address would
   * have with the newcomer. With a smaller margin, two addresses would keep evicting each other's players.
   */
  private heavierThan(connections: number): Source | undefined {
    const least = 2 * (connections + 1);
    if (least > this.limit) return undefined;
    let heaviest: Source | undefined;
    for (const { source } of this.counted) if (source.connections > (heaviest?.connections ?? 0)) heaviest = source;
    return heaviest !== undefined && heaviest.connections >= least ? heaviest : undefined;
  }

  /** Evicts a source's newest player, who has the least to lose. */
  private evictPlayer(heaviest: Source | undefined): void {
    if (heaviest === undefined) return;
    for (const connection of [...this.counted].reverse())
      if (connection.source === heaviest && this.evict(connection)) return;
  }

  private evict(connection: Evictable): boolean {
    const isEvicted = connection.evict(EVICTED);
    if (isEvicted) this.remove(connection);
    return isEvicted;
  }
}

function heaviestOf(sources: Iterable<Source>): Source | undefined {
  let heaviest: Source | undefined;
  for (const source of sources) if (source.connections > (heaviest?.connections ?? 0)) heaviest = source;
  return heaviest;
}
