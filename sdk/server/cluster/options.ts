/** How a server with `redis` takes part in its cluster. */
export interface ClusterOptions {
  /** The host by which other nodes and players reach this one. By default its own address, or else the one by which it reaches Redis. */
  advertise?: string;
  /** The TCP port for the encrypted links between nodes. A free one by default. */
  port?: number;
  /** Milliseconds of silence after which the others take its rooms. 2,000 by default. */
  leaseMs?: number;
  /** Uses a Redis even if its settings can lose acknowledged changes, such as one with no append-only file. */
  acceptDataLoss?: boolean;
}
