// A carrier's bytes between two nodes. A frame is a kind, a length of four bytes, and that many bytes.
import type { Socket } from "node:net";
import type { Carrier, CarrierEvents } from "../../connection/carriers/carrier.ts";
import { ignore, keepsUp } from "../../transport/socket-carrier.ts";

const [DATA, UNRELIABLE, END] = [0, 1, 2];
const HEADER = 5;

export class Tunnel implements Carrier {
  packets = false;
  writeUnreliable: Carrier["writeUnreliable"];
  private readonly socket: Socket;
  private events: Pick<CarrierEvents, "onData"> & Partial<CarrierEvents> = { onData: ignore };
  private pieces: Buffer[] = [];
  private size = 0;
  private needed = HEADER;

  constructor(socket: Socket) {
    this.socket = socket.setNoDelay();
    socket.on("data", (piece: Buffer) => this.take(piece));
    socket.on("drain", () => this.events.onDrain?.());
    // A TLS socket stays open after an error, unless it is told otherwise.
    socket.on("error", () => socket.destroy());
    socket.on("close", () => this.events.onClose?.("the link between two nodes has closed"));
  }

  /** The bytes that wait in it, in either direction. */
  get heldBytes(): number {
    return this.size + this.socket.writableLength;
  }

  /** Makes it like the carrier that it stands for. */
  resemble({ packets, isDatagram }: { packets: boolean; isDatagram: boolean }): this {
    this.packets = packets;
    this.writeUnreliable = isDatagram
      ? (message) => void (keepsUp(this.socket) && this.send(UNRELIABLE, message))
      : undefined;
    return this;
  }

  /** For the first frame, before anything listens. */
  onFirst(listener: (bytes: Uint8Array) => void): void {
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

  /** What has been written still arrives. */
  close(): void {
    this.socket.end();
  }

  destroy(): void {
    this.socket.destroy();
  }

  private send(kind: number, bytes: Uint8Array): boolean {
    const frame = Buffer.allocUnsafe(HEADER + bytes.length);
    frame.writeUInt32LE(bytes.length, frame.writeUInt8(kind));
    frame.set(bytes, HEADER);
    if (this.socket.writable) this.socket.write(frame);
    return keepsUp(this.socket);
  }

  private take(piece: Buffer): void {
    this.pieces.push(piece);
    this.size += piece.length;
    if (this.size < this.needed) return;
    let bytes = Buffer.concat(this.pieces);
    for (this.needed = HEADER; bytes.length >= HEADER && !this.socket.destroyed; this.needed = HEADER) {
      this.needed = HEADER + bytes.readUInt32LE(1);
      if (bytes.length < this.needed) break;
      const [kind, content] = [bytes[0], bytes.subarray(HEADER, this.needed)];
      bytes = bytes.subarray(this.needed);
      if (kind === DATA) this.events.onData(content);
      else if (kind === UNRELIABLE) this.events.onUnreliable?.(content);
      else this.events.onEnd?.();
    }
    [this.pieces, this.size] = [[bytes], bytes.length];
  }
}
