/**
 * Options for a server that has the `redis` option, and so is a node of a cluster.
 *
 * @example
 * ```ts
 * await serve(game, { redis: "redis://10.0.0.5:6379", cluster: { advertise: "10.0.0.7", port: 7800 } });
 * ```
 */
export interface ClusterOptions {
  /**
   * The host at which other nodes and players reach this node. The default is the address that the server listens on.
   * If it listens on all addresses, the default is the local address of its connection to Redis.
   */
  advertise?: string;
  /** The TCP port for the encrypted tunnels between nodes. By default a free port is chosen. */
  port?: number;
  /** How many milliseconds this node may be silent before the others take over its rooms. The default is 2,000. */
  leaseMs?: number;
  /** Allows a Redis whose settings can lose acknowledged changes, such as one with no append-only file. */
  acceptDataLoss?: boolean;
}
