/** What a carrier reports to the `Peer` that reads from it. */
export interface CarrierEvents {
  /** The next bytes of the stream have arrived. */
  onBytes(bytes: Buffer): void;
  /** Bytes have arrived that must hold whole messages: a WebSocket message of this kind, or an unreliable chunk. */
  onWhole(bytes: Buffer, kind: "text" | "binary" | "unreliable"): void;
  /** The input breaks the carrier's own protocol, such as WebSocket framing. */
  onBroken(how: string): void;
  /** Nothing more will arrive. `how` completes the sentence "the connection ...". */
  onEnd(how: string): void;
}

/**
 * Moves the runner's bytes over a stream, a WebSocket or UDP. Unlike the SDK's carriers, it has no safeguards: it does
 * exactly what a case asks, even if that breaks the standard.
 */
export interface Carrier {
  /** Whether binary data on this carrier starts with the preamble. */
  readonly hasPreamble: boolean;
  /** How many written bytes the other side has not accepted yet. */
  readonly backlog: number;
  listen(events: CarrierEvents): void;
  /** `hasMore` says that these bytes end inside a message. */
  write(bytes: Buffer, hasMore: boolean): void;
  /** Closes the sending side. */
  end(): void;
  setReading(isReading: boolean): void;
  /** Closes the connection gracefully, without waiting for the other side. */
  release(): void;
  /** Drops the connection, as a crash would. */
  drop(): void;
}

/** The `how` of `onEnd` after a graceful close. */
export const CLOSED = "was closed";
