import { Violation } from "../harness/outcomes.ts";
import { type Entry, entries } from "../standard/catalogue.ts";
import { describeBytes, describePacket } from "../wire/describe.ts";
import type { Encoding } from "../wire/message.ts";
import { type Chunk, type DataPacket, endOf, FIRST_LIMIT, writePacket } from "../wire/packet.ts";
import { Splitter } from "../wire/splitter.ts";

/** What the runner has sent so far. The other side cannot acknowledge more than this, or send past `limit`. */
export interface Sent {
  readonly number: number;
  /** The length of the runner's stream in bytes, plus one if the stream has ended. */
  readonly length: number;
  readonly limit: number;
}

/** Whether a message must be sent reliably, as UDP-24 requires of connection and state messages, acks and removals. */
function belongsInStream({ name, group, key }: Entry): boolean {
  return group === "Connection" || group === "State" || name === "resumeAck" || key?.aspect === null;
}

/**
 * Checks each `data` packet that the subject sends on one connection. A network can lose, repeat and reorder packets,
 * so none of those is a violation.
 */
export class PacketMonitor {
  private readonly encoding: Encoding;
  private readonly seen = new Map<number, string>();
  private newest: DataPacket | undefined;
  /** The highest stream offset that the packets so far have reached, with reliable or unreliable chunks. */
  private reached = 0;

  constructor(encoding: Encoding) {
    this.encoding = encoding;
  }

  check(packet: DataPacket, sent: Sent): Violation[] {
    const found: [requirement: string, expected: string][] = [];
    const bytes = writePacket("binary", packet).toString("latin1");
    if (packet.number === 0 || (this.seen.get(packet.number) ?? bytes) !== bytes) {
      found.push(["UDP-12", "a new number for each packet, from 1"]);
    }
    this.seen.set(packet.number, bytes);
    if (packet.ack > sent.number) found.push(["UDP-1", `an ack of at most ${sent.number}, the last packet sent`]);
    if (packet.received > sent.length) {
      found.push(["UDP-1", `a received count of at most ${sent.length}, the length sent`]);
    }
    const limit = Math.max(FIRST_LIMIT, sent.limit);
    if (packet.chunks.some((chunk) => chunk.kind !== "unreliable" && endOf(chunk) > limit)) {
      found.push(["UDP-17", `no byte at the offset ${limit} or beyond, which is the limit`]);
    }
    if (packet.number > (this.newest?.number ?? 0)) found.push(...this.checkNewest(packet));
    return [
      ...found.map(([requirement, expected]) => new Violation(requirement, expected, describePacket(packet))),
      ...packet.chunks.filter(({ kind }) => kind === "unreliable").flatMap((chunk) => this.checkUnreliable(chunk)),
    ];
  }

  private checkNewest(packet: DataPacket): [string, string][] {
    const found: [string, string][] = [];
    const before = this.newest?.limit ?? 0;
    if (packet.limit < before) found.push(["UDP-17", `a limit of at least ${before}, as in an earlier packet`]);
    for (const chunk of packet.chunks) {
      const isUnreliable = chunk.kind === "unreliable";
      if (isUnreliable && chunk.offset < this.reached) {
        found.push(["UDP-26", `no unreliable chunk for an offset before ${this.reached}, which was sent earlier`]);
      }
      this.reached = Math.max(this.reached, isUnreliable ? chunk.offset : endOf(chunk));
    }
    this.newest = packet;
    return found;
  }

  private checkUnreliable({ bytes }: Chunk): Violation[] {
    const splitter = new Splitter(this.encoding);
    const mustBeReliable = splitter.push(bytes).flatMap(({ result }) => {
      const entry = "name" in result ? entries.get(result.name) : undefined;
      return entry !== undefined && belongsInStream(entry) ? [entry.name] : [];
    });
    const violations = mustBeReliable.map(
      (name) => new Violation("UDP-24", `${name} in the stream`, "the message in an unreliable chunk"),
    );
    if (splitter.rest.length === 0) return violations;
    const actual = `a chunk that ends in ${describeBytes(splitter.rest, this.encoding)}`;
    return [...violations, new Violation("UDP-25", "only whole messages in an unreliable chunk", actual)];
  }
}
