// Cases in which something could reach a connection that must not get it.
import { type Case, notWebSocket, text } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Input, Peer } from "../harness/peer.ts";
import type { ServerContext } from "../subjects/server.ts";
import { delimited } from "../wire/binary.ts";
import { describeAll } from "../wire/describe.ts";
import { chat, codeOf, type Message, message, optionOf } from "../wire/message.ts";
import { faulty } from "./faulty.ts";
import { answersStill, heard, joinAnother, joinTwo, openAnother, otherHello } from "./other-player.ts";
import { requireChat, sayTo } from "./passed-chat.ts";

/** Makes a server send to all of its players, in each way that the runner has: a join, a chat line and a leave. */
async function stir(context: ServerContext, player: Peer): Promise<void> {
  const visitor = await joinAnother(context);
  visitor?.leave();
  context.attempt.isHarmless = false;
  await answersStill(player, "CONN-20", chat(context.attempt.marker()));
  await context.attempt.pause(QUIET_MS / 2);
}

/** Requires that nothing has come but an error that closes the connection, which CONN-1 permits. */
function expectNothing(peer: Peer | undefined, requirement: string, expected: string): void {
  if (peer === undefined || peer.receiver.bytes === 0) return;
  const [first] = peer.received;
  const actual =
    first === undefined ? "bytes that are not a message, such as the preamble" : describeAll(peer.received);
  const isPreamble = first === undefined && peer.sent.bytes > 0 && peer.receiver.unfinished.length === 0;
  const isRefusal = first !== undefined && ["timeout", "refused"].includes(codeOf(first) ?? "");
  check(isPreamble || isRefusal, requirement, expected, actual);
}

/** Chat that a server must not act on: the requirement, what is wrong, and how the runner sends it. */
type Unhandled = readonly [requirement: string, what: string, send: (peer: Peer, line: Message) => unknown];

/** Sends each kind of unhandled chat on a connection from `open`, and requires that a listener gets none of it. */
async function expectUnheard(
  context: ServerContext,
  open: () => Promise<Peer | undefined>,
  kinds: readonly Unhandled[],
): Promise<void> {
  const [listener, speaker] = await joinTwo(context);
  await requireChat(speaker, listener);
  speaker.leave();
  const sent: [marker: string, kind: Unhandled][] = [];
  for (const kind of kinds) {
    const peer = await open();
    if (peer === undefined) continue;
    const marker = context.attempt.marker();
    sent.push([marker, kind]);
    peer.answersPings = false;
    await kind[2](peer, chat(marker));
    await peer.closes(QUIET_MS);
    peer.leave();
  }
  await sayTo(listener, listener, QUIET_MS);
  for (const [marker, [requirement, what]] of sent) {
    const leaked = heard(listener, marker);
    check(leaked.length === 0, requirement, `nothing for the other players from ${what}`, describeAll(leaked));
  }
}

/** Sends `closing`, waits until the server has closed its sending side, and sends the rest. */
async function sendAfterClose(peer: Peer, closing: Input, ...rest: Input[]): Promise<void> {
  peer.followsClose = false;
  peer.send(closing);
  await peer.closes(QUIET_MS);
  peer.send(...rest);
  await peer.attempt.pause(20);
}

export const leakCases: Case<ServerContext>[] = [
  {
    id: "leaks/before-greeting",
    title: "A connection that has not greeted gets nothing of what the players do",
    requirements: ["CONN-1", "CONN-5"],
    async run(context) {
      const player = await context.join();
      const silent = await openAnother(context);
      const halfway = await openAnother(context);
      halfway?.sendStart(halfway.encode(otherHello(context)).subarray(0, -1));
      await stir(context, player);
      expectNothing(silent, "CONN-1", "nothing, since the runner has sent nothing on this connection");
      expectNothing(halfway, "CONN-5", "nothing before the end of the greeting");
      // A server may have kept the players' messages for this connection, and send them ahead of its olleh.
      silent?.send(otherHello(context));
      const first = await silent?.next();
      const isRight = first === undefined || first.name === "olleh" || first.name === "error";
      check(isRight, "CONN-5", "olleh as the first message", describeAll(silent?.received ?? []));
    },
  },
  {
    id: "leaks/after-closing",
    title: "A connection that is closing gets nothing of what the players do",
    requirements: ["CONN-3", "CONN-24"],
    on: notWebSocket,
    async run(context) {
      const [player, left] = await joinTwo(context);
      const rejected = await openAnother(context);
      const closing = rejected === undefined ? [left] : [left, rejected];
      for (const peer of closing) {
        peer.followsClose = false;
        peer.answersPings = false;
      }
      left.send(message("bye"));
      rejected?.send(faulty(context.variant.encoding, "hello")[0]);
      for (const peer of closing) await peer.closes(QUIET_MS);
      const marker = context.attempt.marker();
      await answersStill(player, "CONN-20", chat(marker));
      await context.attempt.waitFor(() => closing.every(({ ending }) => ending !== undefined), QUIET_MS);
      const leaked = heard(rejected, marker);
      check(leaked.length === 0, "CONN-3", "no chat for a client whose greeting was faulty", describeAll(leaked));
    },
  },
  {
    id: "leaks/from-players",
    title: "Chat that is faulty, cut short or sent after bye reaches nobody",
    requirements: ["CONN-14", "CONN-15", "CONN-24", "TEXT-21", "BIN-12"],
    on: notWebSocket,
    run: (context) =>
      expectUnheard(context, () => joinAnother(context), [
        ["CONN-24", "chat after bye", (peer, line) => peer.send(message("bye"), line)],
        ["CONN-24", "chat in a later read than bye", (peer, line) => sendAfterClose(peer, message("bye"), line)],
        [
          "CONN-14",
          "chat with a wrong signature",
          (peer, { values }) => peer.send(message("chatMSG", "sl", values[0] as string, 0n), message("bye")),
        ],
        ["CONN-15", "faulty chat", (peer, line) => peer.send(withSurplus(peer, line), message("bye"))],
        [
          text(context.variant) ? "TEXT-21" : "BIN-12",
          "chat that the end of the connection cuts short",
          (peer, line) => {
            peer.sendStart(peer.encode(line).subarray(0, -1));
            peer.halfClose();
          },
        ],
      ]),
  },
  {
    id: "leaks/from-strangers",
    title: "Chat from a connection that is being closed for its first message reaches nobody",
    requirements: ["CONN-3"],
    run: (context) =>
      expectUnheard(context, () => openAnother(context), [
        [
          "CONN-3",
          "a client that greets again after a faulty greeting",
          (peer, line) => sendAfterClose(peer, faulty(peer.encoding, "hello")[0], otherHello(context), line),
        ],
        [
          "CONN-3",
          "a client whose greeting was faulty",
          (peer, line) => peer.send(faulty(peer.encoding, "hello")[0], line),
        ],
        [
          "CONN-3",
          "a client whose greeting had a wrong signature",
          (peer, line) => peer.send(message("hello", "i", 7), line),
        ],
      ]),
  },
  {
    id: "leaks/other-room",
    title: "Chat stays in its room",
    requirements: ["CONN-27"],
    async run(context) {
      const speaker = await context.join();
      const outsider = await joinAnother(context, otherHello(context, ["room=zstar-conform"]));
      const [here, there] = [speaker, outsider].map((peer) => peer && optionOf(peer.received[0] as Message, "room"));
      if (outsider === undefined || here === there) throw new NotApplicable("it puts the runner in no other room");
      const marker = await sayTo(speaker, outsider, QUIET_MS / 2);
      const leaked = marker === undefined ? [] : heard(outsider, marker);
      check(leaked.length === 0, "CONN-27", "no chat from another room", describeAll(leaked));
    },
  },
];

/** Encodes a short message with one value too many, so that its fault comes after all of its good values. */
function withSurplus(peer: Peer, line: Message): Buffer {
  const bytes = peer.encode(line);
  if (peer.encoding === "text") return Buffer.concat([bytes.subarray(0, -1), Buffer.from("0\n\n")]);
  return delimited(Buffer.concat([bytes.subarray(1), Buffer.of(0)]));
}
