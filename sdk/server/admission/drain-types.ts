// The public types of `server.drain`. drain.ts implements them.

/** Options of {@link Drainable.drain}. */
export interface DrainOptions {
  /** How many milliseconds to wait for the players to leave. By default there is no limit. */
  timeoutMs?: number;
}

/** A server that can let its games finish before it stops. */
export interface Drainable {
  /**
   * Stops taking new players, and waits until those who are playing have left. `/health` answers 503 from now on. A
   * player can still resume, and take the seat that it has. In a cluster, new rooms go to the other nodes, and the
   * rooms of this node stay open to everyone. The server runs until you call `close`.
   *
   * Resolves to the number of players who remain, which is 0 unless the time has run out or the server is closing.
   *
   * @throws Rejects with the code `invalid-argument` for a bad option.
   * @example
   * ```ts
   * await server.drain({ timeoutMs: 10 * 60_000 });
   * await server.close();
   * ```
   */
  drain(options?: DrainOptions): Promise<number>;
}
