// Cases for large messages, size limits and slow readers.
import { all, binary, type Case, notWebSocket, stream, text } from "../case.ts";
import { check, NotApplicable, Violation } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { collect, describeUpToSilence, exchange, expectClose, isReply } from "../harness/replies.ts";
import { varint } from "../wire/binary.ts";
import { count, describe } from "../wire/describe.ts";
import { codeOf, type Message, message, PORTABLE_BYTES, ping, pongOf, sameContent } from "../wire/message.ts";
import { faultyFrameRows } from "./binary-forms.ts";
import { literalFrame } from "./faulty.ts";
import { type ConnectionContext, echo, type Row, table } from "./table.ts";
import { textRows } from "./text-forms.ts";

/** Builds a ping of exactly `size` bytes on the wire. Its pong has the same size. */
export function pingOfSize(peer: Pick<Peer, "encode">, size: number, ...lead: [] | [values: number[]]): Message {
  const withPadding = (length: number): Message =>
    ping(`${lead.length > 0 ? "[*i" : ""}s`, ...lead, "x".repeat(length));
  const guess = size - peer.encode(withPadding(1)).length - 16;
  return withPadding(guess + size - peer.encode(withPadding(guess)).length);
}

/**
 * Whether the subject closed in a way that hides its `too-large` error: with the WebSocket status 1009 (CAR-10), or
 * with unread input, which resets the connection (CONN-26).
 */
function hasCutOff({ ending = "", attempt }: Peer): boolean {
  const isReset = /EPIPE|ECONNRESET/.test(ending);
  if (isReset) {
    attempt.note(new Violation("CONN-26", "error too-large, and the rest to be discarded", `the connection ${ending}`));
  }
  return isReset || ending.includes("status 1009");
}

/** Tries two sizes, and returns the first that the subject refuses as too large, with the connection that it used. */
async function findRefusedSize(context: ConnectionContext): Promise<[size: number, peer: Peer]> {
  const sizes = [2 * PORTABLE_BYTES, 20 * PORTABLE_BYTES];
  for (const size of sizes) {
    const peer = await context.join();
    peer.send(message("zstar.large", "s", "x".repeat(size)), ping());
    const reply = await peer.next(isReply);
    if (reply === undefined && hasCutOff(peer)) return [size, peer];
    const expected = `a pong for the ping after a message of ${count(size, "byte")}, or error too-large`;
    check(reply !== undefined, "MSG-7", expected, describeUpToSilence(peer, []));
    if (codeOf(reply) === "too-large") return [size, peer];
    check(reply.name === "pong", "MSG-7", expected, describe(reply));
    peer.leave();
  }
  throw new NotApplicable(`it accepts a message of ${count(sizes[1] as number, "byte")}`);
}

export const limitCases: Case<ConnectionContext>[] = [
  {
    id: "limits/largest",
    title: "A message of 65,536 bytes is accepted",
    requirements: ["MSG-5"],
    async run(context) {
      const peer = await context.join();
      for (const sent of [pingOfSize(peer, PORTABLE_BYTES), pingOfSize(peer, PORTABLE_BYTES, Array(20_000).fill(7))]) {
        // The barrier goes in a separate write, because the same limit applies to a whole WebSocket message.
        peer.send(sent);
        await exchange(peer, "MSG-5", [], [pongOf(sent)]);
      }
    },
  },
  {
    id: "limits/too-large",
    title: "After too-large it closes",
    requirements: ["CONN-17", "MSG-6"],
    async run(context) {
      const [, peer] = await findRefusedSize(context);
      await expectClose(peer, "CONN-17", []);
    },
  },
  {
    id: "limits/while-arriving",
    title: "A size limit is enforced before the message ends",
    requirements: ["MSG-7"],
    async run(context) {
      const [size] = await findRefusedSize(context);
      const oneLine = message("zstar.large", "s", "x".repeat(2 * size));
      const manyLines = message("zstar.large", "[*s", Array(Math.ceil(size / 500)).fill("x".repeat(1000)));
      for (const large of [oneLine, manyLines, ...(text(context.variant) ? ["0 0 ".padEnd(2 * size, "x")] : [])]) {
        const peer = await context.join();
        peer.sendStart(peer.encode(large).subarray(0, -3));
        await expectClose(peer, "MSG-7", ["too-large"], "CONN-17").catch((error) => {
          if (!hasCutOff(peer)) throw error;
        });
      }
    },
  },
  {
    id: "limits/declared-counts",
    title: "A huge count or length with no data after it gets an error, and does no harm",
    requirements: ["MSG-8"],
    run(context) {
      const counts = [2 ** 31 - 1, 2 ** 31, 2 ** 30].map((amount): Row => {
        const name = `a count of ${amount}`;
        if (text(context.variant)) return [name, [`0 0 ping [*d\n${amount}\n1\n\n`], ["bad-count"]];
        return [name, [literalFrame("ping", "[*d", varint(amount))], ["bad-frame"]];
      });
      const rows = text(context.variant) ? textRows("MSG-8") : faultyFrameRows("MSG-8");
      return table(context, "MSG-8", [...rows, ...counts, echo("a good message after them", ping("[*d", [1]))]);
    },
  },
  {
    id: "limits/declared-length",
    title: "A frame that claims four gigabytes does no harm",
    requirements: ["MSG-8"],
    on: all(binary, notWebSocket),
    async run(context) {
      const peer = await context.join();
      peer.sendStart(Buffer.concat([varint(2 ** 32 - 1), Buffer.alloc(100)]));
      peer.halfClose();
      const { replies } = await collect(peer);
      const isRight = replies.every((reply) => ["too-large", "bad-frame"].includes(codeOf(reply) ?? ""));
      check(isRight, "MSG-8", "error too-large or bad-frame, or just a close", describeUpToSilence(peer, replies));
    },
  },
  {
    id: "limits/slow-reader",
    title: "A reader that falls 12 MB behind misses nothing, or is told that it is too slow",
    requirements: ["CONN-38"],
    on: stream,
    isSlow: true,
    async run(context) {
      const peer = await context.join();
      const pings = Array.from({ length: 200 }, (_, index) => ping("is", index, "x".repeat(60_000)));
      // A crash would look like a close for being too slow, so the health check must follow this case.
      context.attempt.isHarmless = false;
      peer.note("the runner stops reading");
      peer.carrier.setReading(false);
      peer.send(...pings);
      for (let before = Number.POSITIVE_INFINITY; peer.carrier.backlog < before; await context.attempt.pause()) {
        before = peer.carrier.backlog;
      }
      // A sender whose writes have a timeout must not go on with the next message when one runs out.
      await context.attempt.pause(3500);
      peer.note("the runner reads again");
      peer.carrier.setReading(true);
      for (const [index, sent] of pings.entries()) {
        const reply = await peer.next((one) => one.name === "pong" || codeOf(one) === "too-slow");
        // The subject may drop a slow reader before its error has been delivered.
        if (reply?.name === "error" || (reply === undefined && peer.ending !== undefined)) break;
        const actual = reply === undefined ? describeUpToSilence(peer, []) : describe(reply);
        check(
          reply !== undefined && sameContent(reply, pongOf(sent)),
          "CONN-38",
          `pong ${index}, or error too-slow`,
          actual,
        );
      }
    },
  },
];
