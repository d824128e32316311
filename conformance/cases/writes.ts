// Cases in which messages are split across writes, or merged into one write.
import { binary, type Case, text } from "../case.ts";
import type { Peer } from "../harness/peer.ts";
import { expectReplies } from "../harness/replies.ts";
import { ping, pongOf } from "../wire/message.ts";
import type { ConnectionContext } from "./table.ts";
import { randomPing } from "./values.ts";

const AWKWARD = ping("s[2il", "é你🙂", [-30, 300], 2n ** 53n + 1n);

/** Sends the bytes in separate writes, with a pause after each. On a WebSocket they are fragments of one message. */
export async function sendInPieces(peer: Peer, bytes: Buffer, nextSize: () => number): Promise<void> {
  for (let at = 0; at < bytes.length; ) {
    const piece = bytes.subarray(at, at + nextSize());
    at += piece.length;
    if (at < bytes.length) peer.sendStart(piece);
    else peer.send(piece);
    await peer.attempt.pause(1);
  }
}

function writeCases(encoding: string, requirement: string, on: typeof text): Case<ConnectionContext>[] {
  return [
    {
      id: `${encoding}/byte-by-byte`,
      title: "A message that comes a byte at a time is handled when its last byte arrives",
      requirements: [requirement],
      on,
      async run(context) {
        const peer = await context.join();
        const bytes = peer.encode(AWKWARD);
        const typed = on === text ? Buffer.from(bytes.toString().replace(/\n$/, "\r\n")) : bytes;
        await sendInPieces(peer, typed, () => 1);
        await expectReplies(peer, requirement, [pongOf(AWKWARD)]);
      },
    },
    {
      id: `${encoding}/cut-anywhere`,
      title: "Messages are found however the stream is cut and merged",
      requirements: [requirement],
      on,
      async run(context) {
        const { random } = context.attempt;
        const peer = await context.join();
        const pings = [
          ...Array.from({ length: 5 }, () => randomPing(random)),
          ...Array.from({ length: 40 }, (_, n) => ping("i", n)),
        ];
        await sendInPieces(
          peer,
          Buffer.concat(pings.map((one) => peer.encode(one))),
          () => 1 + Math.floor(random() * 120),
        );
        await expectReplies(peer, requirement, pings.map(pongOf));
      },
    },
  ];
}

export const splitCases = [...writeCases("text", "TEXT-4", text), ...writeCases("binary", "BIN-9", binary)];
