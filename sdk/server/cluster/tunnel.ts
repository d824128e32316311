import type { Socket } from "node:net";
import type { Carrier, CarrierEvents } from "../../connection/carriers/carrier.ts";
import { ignore, keepsUp } from "../../transport/socket-carrier.ts";

/** The kind of frame that carries the connection's ordinary bytes. */
const DATA = 0;
/** The kind of frame that carries a message which may be dropped. */
const UNRELIABLE = 1;
/** The kind of frame that says that the sender will write no more. */
const END = 2;
const HEADER_BYTES = 5;

/**
 * Carries one player's connection between two nodes, over a TLS socket. Each write becomes a frame: one byte for the
 * kind, a 32-bit little-endian length, and that many bytes. Frames preserve the packet boundaries of a WebSocket or of
 * UDP, and mark the messages that may be dropped.
 */
export class Tunnel implements Carrier {
  packets = false;
  writeUnreliable: Carrier["writeUnreliable"];
  private readonly socket: Socket;
  private events: Pick<CarrierEvents, "onData"> & Partial<CarrierEvents> = { onData: ignore };
  private chunks: Buffer[] = [];
  private receivedBytes = 0;
  /** How many bytes must be buffered before the next header or frame can be read. */
  private needed = HEADER_BYTES;

  constructor(socket: Socket) {
    this.socket = socket.setNoDelay();
    socket.on("data", (chunk: Buffer) => this.receive(chunk));
    socket.on("drain", () => this.events.onDrain?.());
    // A TLS socket stays open after an error, unless it is told otherwise.
    socket.on("error", () => socket.destroy());
    socket.on("close", () => this.events.onClose?.("the link between two nodes has closed"));
  }

  /** The bytes that are buffered in the tunnel, in both directions. */
  get heldBytes(): number {
    return this.receivedBytes + this.socket.writableLength;
  }

  /** Gives the tunnel the same abilities as the player's real carrier: packets, and unreliable messages. */
  imitate({ packets, isDatagram }: { packets: boolean; isDatagram: boolean }): this {
    this.packets = packets;
    if (isDatagram) {
      this.writeUnreliable = (message) => {
        if (keepsUp(this.socket)) this.send(UNRELIABLE, message);
      };
    }
    return this;
  }

  /** Sets the listener for the first frame. That listener must call `listen`, or destroy the tunnel. */
  onFirstFrame(listener: (bytes: Uint8Array) => void): void {
    this.events = { onData: listener };
  }

  listen(events: CarrierEvents): void {
    this.events = events;
  }

  write(bytes: Uint8Array): boolean {
    return this.send(DATA, bytes);
  }

  pause(): void {
    this.socket.pause();
  }

  resume(): void {
    this.socket.resume();
  }

  end(): void {
    this.send(END, new Uint8Array());
  }

  /** Closes the tunnel after everything that has been written is sent. */
  close(): void {
    this.socket.end();
  }

  destroy(): void {
    this.socket.destroy();
  }

  private send(kind: number, bytes: Uint8Array): boolean {
    const frame = Buffer.allocUnsafe(HEADER_BYTES + bytes.length);
    frame.writeUInt32LE(bytes.length, frame.writeUInt8(kind));
    frame.set(bytes, HEADER_BYTES);
    if (this.socket.writable) this.socket.write(frame);
    return keepsUp(this.socket);
  }

  private receive(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.receivedBytes += chunk.length;
    if (this.receivedBytes < this.needed) return;
    let bytes = Buffer.concat(this.chunks);
    this.needed = HEADER_BYTES;
    while (bytes.length >= HEADER_BYTES && !this.socket.destroyed) {
      const frameLength = HEADER_BYTES + bytes.readUInt32LE(1);
      if (bytes.length < frameLength) {
        this.needed = frameLength;
        break;
      }
      const kind = bytes[0];
      const content = bytes.subarray(HEADER_BYTES, frameLength);
      bytes = bytes.subarray(frameLength);
      if (kind === DATA) this.events.onData(content);
      else if (kind === UNRELIABLE) this.events.onUnreliable?.(content);
      else this.events.onEnd?.();
    }
    this.chunks = [bytes];
    this.receivedBytes = bytes.length;
  }
}
