/** What a carrier tells its connection. */
export interface CarrierEvents {
  /** The carrier does not change the bytes afterwards. */
  onData(bytes: Uint8Array): void;
  /** Whole messages that came outside the stream. */
  onUnreliable(bytes: Uint8Array): void;
  /** The peer will send no more, but may still read. */
  onEnd(): void;
  /** Writing may go on, after `write` returned false. */
  onDrain(): void;
  /** The peer has taken more of what was written. Only a carrier that holds much itself says so. */
  onProgress(): void;
  /** Bytes have come that complete no packet yet. Only a carrier that collects packets itself says so. */
  onPartial?(byteCount: number): void;
  /** A packet was past the size limit. The carrier closes once this returns. */
  onTooLarge(): void;
  /** The carrier is gone. This is the last event, and it always comes. */
  onClose(cause?: string): void;
}

/** Moves one connection's bytes: a socket, a WebSocket, datagrams, a program's pipes, or memory. */
export interface Carrier {
  /** True if each write and each `onData` is one packet of whole messages. */
  readonly packets: boolean;
  /** The memory that it holds itself for this connection, beyond the last write, if that can be much. */
  readonly bufferedBytes?: number;
  listen(events: CarrierEvents): void;
  /** Takes the bytes, and returns false if the peer is behind. */
  write(bytes: Uint8Array): boolean;
  /** Takes one message that can be lost. Only datagrams have this. */
  writeUnreliable?(message: Uint8Array): void;
  pause(): void;
  resume(): void;
  /** Sends what was written, and then no more. */
  end(): void;
  destroy(): void;
}
