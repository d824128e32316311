// What the cases that work packet by packet share.
import { type DatagramLink, POLL } from "../link/datagram-link.ts";
import type { Arrival } from "../link/udp-port.ts";
import { check } from "../talk/outcomes.ts";
import type { Peer } from "../talk/peer.ts";
import { exchange } from "../talk/replies.ts";
import { describePackets } from "../wire/describe.ts";
import type { Message } from "../wire/message.ts";
import { acknowledges, type Chunk, type DataPacket } from "../wire/packet.ts";
import type { Talk } from "./table.ts";

export type PacketPeer = Peer<DatagramLink>;

/** An open connection with nothing under way, whose packets go into the transcript. */
export async function joinByPackets(stage: Talk): Promise<PacketPeer> {
  const peer = (await stage.join()) as PacketPeer;
  await exchange(peer, "CONN-20", [], []);
  peer.answersPings = false;
  await stage.trial.waitFor(() => peer.link.backlog === 0);
  stage.trial.transcript.cut();
  peer.link.port.isLogged = true;
  return peer;
}

/** Puts a message into the stream, and gives its chunks to the case to send. */
export function hold(peer: PacketPeer, message: Message): [Chunk, ...Chunk[]] {
  peer.link.isManual = true;
  peer.link.write(peer.encode(message));
  return peer.link.held() as [Chunk, ...Chunk[]];
}

export function dataAmong(arrivals: readonly Arrival[]): (DataPacket & Arrival)[] {
  return arrivals.filter((packet) => packet.kind === "data");
}

/** Sends a packet with these chunks, and requires one that acknowledges it. */
export async function acknowledged(
  { link, trial }: PacketPeer,
  requirement: string,
  chunks = [POLL],
): Promise<DataPacket> {
  const since = link.port.watch();
  const { number } = link.transmit(chunks);
  const answer = await trial.waitFor(() => dataAmong(since()).find((packet) => acknowledges(packet, number)));
  check(answer !== undefined, requirement, `a packet that acknowledges packet ${number}`, describePackets(since()));
  return answer;
}

export function unreliable(peer: PacketPeer, offset: number, input: Message | Buffer): Chunk {
  return { kind: "unreliable", offset, bytes: peer.encode(input) };
}
