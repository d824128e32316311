export interface CarrierEvents {
  /** The next bytes of the stream. */
  onBytes(bytes: Buffer): void;
  /** Bytes that must hold whole messages: a WebSocket message of this kind, or an unreliable chunk. */
  onWhole(bytes: Buffer, kind: "text" | "binary" | "unreliable"): void;
  /** What came breaks the carrier's own rules. */
  onBroken(how: string): void;
  /** Nothing more will come. `how` completes "the connection ...". */
  onEnd(how: string): void;
}

/** What carries the runner's bytes. It does exactly what a case says, whether or not that is wise. */
export interface Carrier {
  readonly hasPreamble: boolean;
  /** How many written bytes the other side has not taken yet. */
  readonly backlog: number;
  listen(events: CarrierEvents): void;
  /** `hasMore` says that these bytes end inside a message. */
  write(bytes: Buffer, hasMore: boolean): void;
  /** Closes the sending side. */
  end(): void;
  setReading(isReading: boolean): void;
  /** Lets go in good order, without waiting. */
  release(): void;
  /** Drops the connection, as a crash would. */
  drop(): void;
}

export const CLOSED = "was closed";
