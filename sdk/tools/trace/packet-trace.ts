import type { Chunk, DataPacket, Packet } from "../../../protocol/datagram/packet.ts";
import { encodingOf, readPacket } from "../../../protocol/datagram/packet-codec.ts";
import { ReceiveStream } from "../../../protocol/datagram/receive-stream.ts";
import { escapeBytes } from "./escape.ts";
import { countBytes, varintSize } from "./frame-rows.ts";
import { dumpRows, hexCells, hexRows, TextRows } from "./rows.ts";
import { SecretMask } from "./secrets.ts";
import { StreamTrace, type TraceOutput } from "./stream-trace.ts";

/** The size of a binary packet's kind and id. */
const START_BYTES = 9;
const MASK_BYTES = 4;

/**
 * Shows the datagrams of one direction of a UDP connection (spec/datagrams.md): each packet's header, and each chunk's
 * header and content. It puts the stream in order, because frames and secrets can be recognised only there.
 */
export class PacketTrace {
  private readonly output: TraceOutput;
  private readonly order = new ReceiveStream();
  private readonly stream: StreamTrace;
  /** How many bytes of the stream have been shown in order. */
  private shown = 0;

  constructor(output: TraceOutput) {
    this.output = output;
    this.stream = new StreamTrace(output, "connection");
  }

  push(datagram: Uint8Array): void {
    const packet = readPacket(datagram);
    if (packet === undefined || encodingOf(datagram) !== this.output.encoding) {
      this.output.rows(unknownRows(datagram, encodingOf(datagram) === "text", this.output.showSecrets));
      this.output.fault(explainBadDatagram(datagram, this.output.encoding));
      return;
    }
    let at = packet.kind === "data" ? dataHeaderSize(datagram) : datagram.length;
    this.showHeader(datagram.subarray(0, at), `UDP, ${countBytes(datagram.length)}: ${describePacket(packet)}`);
    for (const chunk of packet.kind === "data" ? packet.chunks : []) {
      // A chunk's bytes are a view of the datagram, and its header is what lies before them.
      const start = chunk.bytes.byteOffset - datagram.byteOffset;
      this.showChunk(datagram.subarray(at, start), chunk);
      at = start + chunk.bytes.length;
    }
  }

  end(): void {
    this.stream.end();
  }

  private showHeader(bytes: Uint8Array, comment: string): void {
    const isText = this.output.encoding === "text";
    this.output.rows(isText ? [`${escapeBytes(bytes)}  # ${comment}`] : hexRows(hexCells({ bytes }), comment));
  }

  private showChunk(header: Uint8Array, chunk: Chunk): void {
    const { kind, offset, bytes } = chunk;
    const summary = `${kind}, offset ${offset}, ${countBytes(bytes.length)}`;
    if (kind === "unreliable") {
      this.showHeader(header, summary);
      new StreamTrace(this.output, "packets").push(bytes);
      return;
    }
    const repeated = Math.min(bytes.length, this.shown - offset);
    const isEarly = offset > this.shown;
    if (repeated > 0) this.showHeader(header, `${summary}, of which ${repeated} were shown before`);
    else this.showHeader(header, isEarly ? `${summary}, after a gap at ${this.shown}` : summary);
    if (isEarly) this.showEarly(bytes);

    this.order.nextLimit();
    if (!this.order.allows([chunk])) {
      this.output.fault("the chunk lies past the stream's end, or far past a gap");
      return;
    }
    if (isEarly && !this.order.hasRoom) return;
    const pieces = this.order.add(chunk);
    const ready = Buffer.concat(pieces);
    const own = Math.max(0, offset + bytes.length - this.shown);
    this.shown += ready.length;
    if (ready.length === 0) return;
    this.stream.push(ready.subarray(0, own));
    if (ready.length <= own) return;
    this.output.rows([`# the gap is filled, and ${countBytes(ready.length - own)} of earlier packets follow in order`]);
    this.stream.push(ready.subarray(own));
  }

  private showEarly(bytes: Uint8Array): void {
    const { showSecrets, encoding, from, passwords } = this.output;
    if (showSecrets || (this.stream.isPastGreeting && !passwords.isPossible(from)))
      this.output.rows(unknownRows(bytes, encoding === "text", showSecrets));
    else this.output.rows(["# these bytes are not shown yet, because they can be the rest of a secret"]);
  }
}

/** Shows bytes that have no known place in a stream. */
export function unknownRows(bytes: Uint8Array, asText: boolean, showSecrets: boolean): string[] {
  const mask = new SecretMask(showSecrets);
  return asText ? new TextRows(mask).push(bytes) : dumpRows(mask.lines(bytes));
}

export function explainBadDatagram(datagram: Uint8Array, encoding: string): string {
  return `a datagram of ${countBytes(datagram.length)} is not a valid ${encoding} packet, and is ignored`;
}

function dataHeaderSize(datagram: Uint8Array): number {
  if (encodingOf(datagram) === "text") return datagram.indexOf(0x0a) + 1;
  const skipTwoCounters = (start: number): number => {
    const second = start + varintSize(datagram.subarray(start));
    return second + varintSize(datagram.subarray(second));
  };
  return skipTwoCounters(skipTwoCounters(START_BYTES) + MASK_BYTES);
}

function describePacket(packet: Packet): string {
  if (packet.kind === "data") return describeData(packet);
  return `${packet.kind}, id ${packet.id}${packet.kind === "stop" ? "" : `, cookie ${packet.cookie}`}`;
}

function describeData({ number, ack, mask, received, limit }: DataPacket): string {
  return `data ${number}, ack ${ack}, mask ${mask.toString(16).padStart(8, "0")}, received ${received}, limit ${limit}`;
}
