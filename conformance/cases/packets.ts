// Helpers for the UDP cases that control individual packets.
import { type DatagramCarrier, POLL } from "../carriers/datagram-carrier.ts";
import type { Arrival } from "../carriers/udp-port.ts";
import { check } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { exchange } from "../harness/replies.ts";
import { describePackets } from "../wire/describe.ts";
import type { Message } from "../wire/message.ts";
import { acknowledges, type Chunk, type DataPacket } from "../wire/packet.ts";
import type { ConnectionContext } from "./table.ts";

export type PacketPeer = Peer<DatagramCarrier>;

/** Joins, and waits until all the runner's bytes are acknowledged. From then on, packets go into the transcript. */
export async function joinByPackets(context: ConnectionContext): Promise<PacketPeer> {
  const peer = (await context.join()) as PacketPeer;
  await exchange(peer, "CONN-20", [], []);
  peer.answersPings = false;
  await context.attempt.waitFor(() => peer.carrier.backlog === 0);
  context.attempt.transcript.cut();
  peer.carrier.port.isLogged = true;
  return peer;
}

/** Adds a message to the stream without sending it, and returns its chunks for the case to send. */
export function hold(peer: PacketPeer, message: Message): [Chunk, ...Chunk[]] {
  peer.carrier.isManual = true;
  peer.carrier.write(peer.encode(message));
  return peer.carrier.held() as [Chunk, ...Chunk[]];
}

export function dataAmong(arrivals: readonly Arrival[]): (DataPacket & Arrival)[] {
  return arrivals.filter((packet) => packet.kind === "data");
}

/** Sends a packet with these chunks, and requires a packet that acknowledges it. */
export async function acknowledged(
  { carrier, attempt }: PacketPeer,
  requirement: string,
  chunks = [POLL],
): Promise<DataPacket> {
  const since = carrier.port.watch();
  const { number } = carrier.transmit(chunks);
  const answer = await attempt.waitFor(() => dataAmong(since()).find((packet) => acknowledges(packet, number)));
  check(answer !== undefined, requirement, `a packet that acknowledges packet ${number}`, describePackets(since()));
  return answer;
}

export function unreliable(peer: PacketPeer, offset: number, input: Message | Buffer): Chunk {
  return { kind: "unreliable", offset, bytes: peer.encode(input) };
}
