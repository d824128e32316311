/** What a carrier tells the `MessageStream` that listens to it. */
export interface CarrierEvents {
  /** Bytes have arrived. The carrier does not change them afterwards. */
  onData(bytes: Uint8Array): void;
  /** Whole messages have arrived in an unreliable datagram, outside the ordered stream. */
  onUnreliable(bytes: Uint8Array): void;
  /** The peer will send no more, but may still read. */
  onEnd(): void;
  /** Writing may go on, after `write` returned false. */
  onDrain(): void;
  /**
   * The peer has received more of what was written. Only a carrier with a large send buffer of its own reports this.
   */
  onProgress(): void;
  /**
   * Bytes have arrived that do not complete a packet yet. Only a carrier that assembles packets itself reports this.
   */
  onPartial?(byteCount: number): void;
  /** A packet was past the size limit. The carrier closes once this returns. */
  onTooLarge(): void;
  /** The carrier is gone. This is the last event, and it always comes. */
  onClose(cause?: string): void;
}

/**
 * Moves one connection's bytes, and knows nothing of messages. A socket, a WebSocket, UDP, a program's pipes and memory
 * each have a carrier. The carriers on real sockets are in sdk/transport.
 *
 * To add a carrier, implement this interface, pass each new one to `ConnectionRegistry.accept` on the listening side
 * (see transport/listen.ts), and open it in transport/dial.ts on the client's side.
 */
export interface Carrier {
  /** True if each write and each `onData` is one packet of whole messages. */
  readonly packets: boolean;
  /**
   * The memory that the carrier holds for this connection, apart from the last write. It is left out where that is
   * little.
   */
  readonly bufferedBytes?: number;
  /** Starts delivering events. The stream calls this once. */
  listen(events: CarrierEvents): void;
  /**
   * Sends or buffers all the bytes. Returns false if the peer is behind, and `onDrain` follows when it has caught up.
   */
  write(bytes: Uint8Array): boolean;
  /** Sends one message that may be lost. Only a UDP carrier has this method. */
  writeUnreliable?(message: Uint8Array): void;
  /** Sends a ping of the carrier's own, whose answer causes `onPartial`. Only a WebSocket in Node.js has this method. */
  ping?(): void;
  /** Stops reading, so that the peer has to wait. Some bytes can still arrive afterwards. */
  pause(): void;
  resume(): void;
  /** Sends what was written, and then no more. */
  end(): void;
  /** Closes at once, and drops what has not been sent. */
  destroy(): void;
}
