// Cases for rules that must hold however the input falls into reads. Most cuts follow a ping in the same write. Its pong
// proves that the subject has read up to the cut, so no cut is lost because two writes merged.
import { all, binary, type Case, notWebSocket, stream, text } from "../case.ts";
import type { Input, Peer } from "../harness/peer.ts";
import { exchange, expectClose, expectReplies, type Reply } from "../harness/replies.ts";
import { expectOlleh } from "../subjects/connector.ts";
import type { ServerContext } from "../subjects/server.ts";
import { PREAMBLE, writeFrame } from "../wire/binary.ts";
import { message, PORTABLE_BYTES, ping, pongOf } from "../wire/message.ts";
import { writeText } from "../wire/text.ts";
import { expectRejected } from "./errors.ts";
import { faulty, literalFrame } from "./faulty.ts";
import { pingOfSize } from "./limits.ts";
import type { ConnectionContext } from "./table.ts";

/** Some input in two parts, and the replies to it. */
type Cut = readonly [requirement: string, before: Input, after: Input, replies: Reply[]];

/** Before the greeting no ping can show what was read, so the runner waits this long between the parts. */
const GAP_MS = 30;

async function expectAcrossCuts(peer: Peer, cuts: readonly Cut[]): Promise<void> {
  let rest: Cut = ["CONN-20", "", "", []];
  for (const [index, cut] of cuts.entries()) {
    peer.sendStart(rest[2], ping("i", index), cut[1]);
    await expectReplies(peer, rest[0], [...rest[3], pongOf(ping("i", index))]);
    rest = cut;
  }
  peer.send(rest[2]);
  await exchange(peer, rest[0], [], rest[3]);
}

const pongWith = (value: string): Reply[] => [pongOf(ping("s", value))];

function cutAt(requirement: string, bytes: Buffer, at: number, replies: Reply[]): Cut {
  return [requirement, bytes.subarray(0, at), bytes.subarray(at), replies];
}

const EMOJI = Buffer.from("0 0 ping s\n🙂\n\n");

const TEXT_CUTS: Cut[] = [
  ["TEXT-1", "0 0 ping s\r\nhi\r", "\n\r\n", pongWith("hi")],
  ["TEXT-1", "0 0 ping s\r\nhi\r\n\r", "\n", pongWith("hi")],
  ["TEXT-1", "0 0 ping s\na\r", "b\n\n", pongWith("a\rb")],
  ["TEXT-2", "0 0 ping s\nhi\n", "\n", pongWith("hi")],
  ["TEXT-2", "0 0 ping s", "\nhi\n\n", pongWith("hi")],
  ["TEXT-2", "0 0 ping s\n", " \n\n", pongWith(" ")],
  ["TEXT-9", "0 0 ping s\na ", " b\n\n", pongWith("a  b")],
  ["TEXT-9", "0 0 ping s\n", "\ufeffhi\n\n", pongWith("\ufeffhi")],
  ["TEXT-9", "0 0 ping s\n", "GET / HTTP/1.1\n\n", pongWith("GET / HTTP/1.1")],
  cutAt("TEXT-9", EMOJI, -3, pongWith("🙂")),
  ["TEXT-3", "", "\ufeff0 0 ping\n\n", ["bad-header"]],
  ["TEXT-3", "", Buffer.from("\xfaz*1\n\n", "latin1"), ["bad-header"]],
  ["TEXT-17", "0 0 ping i\nx\n", "0 0 ping\n\n", ["bad-value"]],
  ["TEXT-17", "no header here, sorry\n", "0 0 ping\n\n", ["bad-header"]],
  ["TEXT-17", "0 0 ping i\n1\n", "2\n\n", ["bad-count"]],
];

function binaryCuts(): Cut[] {
  const long = ping("s", "é".repeat(100));
  const frame = writeFrame(long);
  const withPreamble = ping("b", PREAMBLE);
  const [bad, code] = faulty("binary");
  return [
    ...[1, 2, 3, -1].map((at) => cutAt("BIN-9", frame, at, [pongOf(long)])),
    cutAt("BIN-9", writeFrame(withPreamble), -PREAMBLE.length, [pongOf(withPreamble)]),
    cutAt("BIN-10", bad, 2, [code]),
    cutAt("BIN-10", bad, -1, [code]),
  ];
}

/** Opens a connection, and sends its first bytes in two writes. Any preamble is a part of those bytes. */
function openInParts(context: ServerContext, bytes: Buffer, at: number): Promise<Peer> {
  return context.openWith((peer) => {
    peer.needsPreamble = false;
    peer.sendStart(bytes.subarray(0, at));
    // If the pause fails, so does the wait for the first answer, which reports the error.
    context.attempt.pause(GAP_MS).then(
      () => peer.send(bytes.subarray(at)),
      () => {},
    );
  });
}

async function expectAdmittedInParts(context: ServerContext, rule: string, bytes: Buffer, at: number): Promise<void> {
  const peer = await openInParts(context, bytes, at);
  expectOlleh(peer, rule);
  await context.attempt.waitFor(() => peer.sent.bytes >= bytes.length);
  await exchange(peer, rule, [], []);
  peer.leave();
}

export const readCases: Case<ConnectionContext>[] = [
  {
    id: "reads/text-cuts",
    title: "Line ends, characters and faults are read alike when a read ends inside them",
    requirements: ["TEXT-4", "TEXT-1", "TEXT-2", "TEXT-3", "TEXT-9", "TEXT-17"],
    on: all(text, notWebSocket),
    run: async (context) => expectAcrossCuts(await context.join(), TEXT_CUTS),
  },
  {
    id: "reads/frame-cuts",
    title: "Lengths, values and faults are read alike when a read ends inside them",
    requirements: ["BIN-9", "BIN-10"],
    on: all(binary, notWebSocket),
    run: async (context) => expectAcrossCuts(await context.join(), binaryCuts()),
  },
  {
    id: "reads/limit-per-message",
    title: "The size limit applies to one message, and not to a read, a buffer or a connection",
    requirements: ["MSG-5"],
    on: notWebSocket,
    async run(context) {
      const peer = await context.join();
      const largest = pingOfSize(peer, PORTABLE_BYTES);
      const bytes = peer.encode(largest);
      const nearlyWhole = cutAt("MSG-5", bytes, -1, [pongOf(largest)]);
      // The last byte of each message arrives together with nearly all of the next.
      await expectAcrossCuts(peer, [nearlyWhole, nearlyWhole]);
      await exchange(peer, "MSG-5", [largest, largest, largest], Array(3).fill(pongOf(largest)));
      const [bad, code] = text(context.variant)
        ? [`0 0 ping is\nx\n${"x".repeat(60_000)}\n\n`, "bad-value"]
        : [literalFrame("ping", "", Buffer.alloc(60_000)), "bad-frame"];
      await exchange(peer, "MSG-5", [bad, largest], [code, pongOf(largest)]);
      if (!text(context.variant)) return;
      const withCrlf = pingOfSize(peer, PORTABLE_BYTES - 3);
      await exchange(peer, "MSG-5", [peer.encode(withCrlf).toString().replaceAll("\n", "\r\n")], [pongOf(withCrlf)]);
      const blanks = `${" ".repeat(999)}\n`.repeat(70);
      await exchange(peer, "MSG-5", [blanks, largest], [pongOf(largest)]);
    },
  },
  {
    id: "reads/after-bye",
    title: "A message that comes in a later read than bye is not handled",
    requirements: ["CONN-24"],
    on: stream,
    async run(context) {
      const peer = await context.join();
      peer.answersPings = false;
      peer.followsClose = false;
      peer.send(ping("i", 1), message("bye"));
      await expectReplies(peer, "CONN-24", [pongOf(ping("i", 1))]);
      peer.send(ping("i", 2));
      await expectClose(peer, "CONN-24", []);
    },
  },
];

export const serverReadCases: Case<ServerContext>[] = [
  {
    id: "reads/text-opening",
    title: "A byte-order mark, a greeting and a bad first line are read alike when they come in two reads",
    requirements: ["TEXT-3", "TEXT-4", "CONN-16"],
    on: all(text, notWebSocket),
    async run(context) {
      const hello = writeText(context.hello());
      await expectAdmittedInParts(context, "TEXT-3", Buffer.concat([Buffer.from("\ufeff"), hello]), 2);
      await expectAdmittedInParts(context, "TEXT-4", hello, 3);
      await expectAdmittedInParts(context, "TEXT-3", Buffer.concat([Buffer.from("\r\n"), hello]), 1);
      for (const [line, at] of [
        ["hello\n", 3],
        ["\n \nhello\n", 3],
      ] as const) {
        await expectRejected(await openInParts(context, Buffer.from(line), at), "CONN-16", "bad-header");
      }
    },
  },
  {
    id: "reads/binary-opening",
    title: "The preamble is read and checked when it comes in two reads",
    requirements: ["BIN-9", "BIN-2"],
    on: all(binary, notWebSocket),
    async run(context) {
      const hello = writeFrame(context.hello());
      for (const at of [1, 4, 5]) await expectAdmittedInParts(context, "BIN-9", Buffer.concat([PREAMBLE, hello]), at);
      const wrong = Buffer.concat([PREAMBLE.subarray(0, -1), Buffer.from("\r"), hello]);
      await expectRejected(await openInParts(context, wrong, 3), "BIN-2", "bad-frame");
    },
  },
];
