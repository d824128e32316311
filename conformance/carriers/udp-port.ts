import { createSocket, type RemoteInfo, type Socket } from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import type { Attempt } from "../harness/attempt.ts";
import { Violation } from "../harness/outcomes.ts";
import { describeBytes, describePacket } from "../wire/describe.ts";
import { parsePacket } from "../wire/grammar.ts";
import type { Encoding } from "../wire/message.ts";
import { encodingOfPacket, type Packet, writePacket } from "../wire/packet.ts";

export type Arrival = Packet & { readonly size: number; readonly at: number };

const RECEIVE_BUFFER_BYTES = 1 << 20;

/**
 * One of the runner's UDP sockets. It parses every incoming datagram with the standard's grammar, and keeps them all.
 */
export class UdpPort {
  readonly encoding: Encoding;
  readonly arrivals: Arrival[] = [];
  /** Whether packets go into the transcript. In a case about messages, they would only be noise. */
  isLogged = true;
  /** Whether the operating system has reported that nothing listens at the other end. */
  isRefused = false;
  /** The shortest round trip that was measured during the handshake. */
  roundTripMs = 0;
  onPacket: ((packet: Packet) => void) | undefined;
  private readonly attempt: Attempt;
  private readonly label: string;
  private readonly socket: Socket;
  /** The sender of the last datagram. Only a listening port sets this, and sends its packets there. */
  private remote: RemoteInfo | undefined;
  private isClosed = false;

  /** Opens a port that sends to one server. `address` must be an IP address, not a host name. */
  static async connect(
    attempt: Attempt,
    label: string,
    encoding: Encoding,
    address: string,
    port: number,
  ): Promise<UdpPort> {
    const udp = new UdpPort(attempt, label, encoding, isIPv6(address) ? "udp6" : "udp4");
    udp.socket.connect(port, address);
    await once(udp.socket, "connect");
    return udp;
  }

  static async listening(
    attempt: Attempt,
    label: string,
    encoding: Encoding,
    address: string,
    port: number,
  ): Promise<UdpPort> {
    const udp = new UdpPort(attempt, label, encoding, "udp4");
    udp.socket.prependListener("message", (_bytes, remote) => {
      udp.remote = remote;
    });
    await once(udp.socket.bind(port, address), "listening");
    return udp;
  }

  private constructor(attempt: Attempt, label: string, encoding: Encoding, type: "udp4" | "udp6") {
    this.attempt = attempt;
    this.label = label;
    this.encoding = encoding;
    this.socket = createSocket({ type, recvBufferSize: RECEIVE_BUFFER_BYTES })
      .on("message", (bytes) => this.receive(bytes))
      .on("error", () => {
        this.isRefused = true;
        attempt.wake();
      });
    attempt.onEnd(() => this.close());
  }

  get port(): number {
    return this.socket.address().port;
  }

  /** Sends a packet or raw bytes, and returns the size of the datagram. */
  send(packet: Packet | Buffer): number {
    this.attempt.isHarmless = false;
    const bytes = packet instanceof Uint8Array ? packet : writePacket(this.encoding, packet);
    if (this.isLogged) this.log("sent", bytes, packet instanceof Uint8Array ? undefined : packet);
    if (this.isClosed) return bytes.length;
    if (this.remote === undefined) this.socket.send(bytes);
    else this.socket.send(bytes, this.remote.port, this.remote.address);
    return bytes.length;
  }

  /** Returns a function that lists the packets that have arrived since this call. */
  watch(): () => Arrival[] {
    const start = this.arrivals.length;
    return () => this.arrivals.slice(start);
  }

  /** Records a violation together with its packet. */
  recordViolation(violation: Violation, packet: Packet): void {
    if (!this.isLogged) this.log("received", writePacket(this.encoding, packet), packet);
    this.attempt.note(violation);
  }

  private close(): void {
    this.isClosed = true;
    // Node.js sends on a later tick, so closing at once would lose the packets that end the connection.
    setImmediate(() => this.socket.close());
  }

  private receive(bytes: Buffer): void {
    this.attempt.hasReceived = true;
    const packet = parsePacket(bytes);
    const isGood = packet !== null && encodingOfPacket(bytes) === this.encoding;
    if (this.isLogged || !isGood) this.log("received", bytes, packet ?? undefined);
    if (isGood) {
      this.arrivals.push({ ...packet, size: bytes.length, at: performance.now() });
      this.onPacket?.(packet);
    } else {
      const actual = `a datagram of ${bytes.length} bytes: ${describeBytes(bytes, encodingOfPacket(bytes))}`;
      this.attempt.abort(new Violation("UDP-1", `one packet in ${this.encoding}, of at most 1,200 bytes`, actual));
    }
    this.attempt.wake();
  }

  private log(kind: "sent" | "received", bytes: Buffer, packet: Packet | undefined): void {
    const encoding = encodingOfPacket(bytes);
    const annotate = packet !== undefined && encoding === "binary" ? () => describePacket(packet) : undefined;
    this.attempt.transcript.bytes(this.label, kind, bytes, encoding, annotate);
  }
}
