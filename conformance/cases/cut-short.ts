// Cases in which the input ends inside a message. What the server owes then depends on the message's name, and on how
// much of it has come.
import { all, binary, type Case, notWebSocket, stream, text } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check } from "../harness/outcomes.ts";
import type { Input, Peer } from "../harness/peer.ts";
import { describeUpToSilence, expectClose, isReply } from "../harness/replies.ts";
import { expectOlleh } from "../subjects/connector.ts";
import type { ServerContext } from "../subjects/server.ts";
import { PREAMBLE } from "../wire/binary.ts";
import { describeAll } from "../wire/describe.ts";
import { codeOf, type Message, message, ping } from "../wire/message.ts";
import { checkPlace, nextPlace } from "./errors.ts";

function endWith(peer: Peer, input: Input): void {
  peer.answersPings = false;
  peer.sendStart(input);
  peer.halfClose();
}

const withoutLastByte = (peer: Peer, whole: Message): Buffer => peer.encode(whole).subarray(0, -1);

/**
 * Returns the replies that have come by the close, or after a short wait. A host stays open for seconds after a
 * half-close (ROUTE-14), so only the `closing` cases wait for the close itself.
 */
async function lastReplies(peer: Peer): Promise<Message[]> {
  await peer.closes(QUIET_MS);
  return peer.received.filter(isReply);
}

async function expectNoReply(peer: Peer, requirement: string): Promise<void> {
  const replies = await lastReplies(peer);
  check(replies.length === 0, requirement, "no reply", describeAll(replies));
}

/** Ends the input inside a message, and requires one error that gives the place of the fault. */
async function expectReported(context: ServerContext, requirement: string, start: Input, code: string): Promise<void> {
  const peer = await context.join();
  const offset = nextPlace(peer);
  endWith(peer, start);
  await peer.next(isReply);
  const replies = await lastReplies(peer);
  check(replies.map(codeOf).join() === code, requirement, `error ${code}`, describeUpToSilence(peer, replies));
  // In text, the place of a missing line is the end of the input.
  checkPlace(peer, replies[0] as Message, text(context.variant) ? nextPlace(peer) : offset);
}

export const cutShortCases: Case<ServerContext>[] = [
  {
    id: "cut-short/first-message",
    title: "A greeting that is cut short admits nobody, and any other first message still counts as a hello",
    requirements: ["CONN-3", "CONN-4"],
    on: notWebSocket,
    async run(context) {
      const other = await context.open();
      endWith(other, withoutLastByte(other, ping("s", "cut short")));
      await other.next();
      // A server need not report a message that is cut short (TEXT-22, BIN-13), and it then has nothing to send.
      if (other.received.length > 0) expectOlleh(other, "CONN-4");
      other.leave();
      const greeter = await context.open();
      endWith(greeter, withoutLastByte(greeter, context.hello(["zstar.unknown=1"])));
      await greeter.closes();
      const isAdmitted = greeter.received.some(({ name }) => name === "olleh");
      check(!isAdmitted, "CONN-3", "an error or just a close, and no olleh", describeAll(greeter.received));
    },
  },
  {
    id: "cut-short/error",
    title: "An error that is cut short is not answered",
    requirements: ["CONN-18"],
    on: notWebSocket,
    async run(context) {
      const peer = await context.join();
      endWith(peer, withoutLastByte(peer, message("error", "ss", "internal", "only a test")));
      await expectNoReply(peer, "CONN-18");
    },
  },
  {
    id: "cut-short/last-line",
    title: "A last line with no LF starts a message, unless it is blank",
    requirements: ["TEXT-22", "TEXT-3", "TEXT-19"],
    on: all(text, notWebSocket),
    async run(context) {
      const peer = await context.join();
      endWith(peer, " \t");
      await expectNoReply(peer, "TEXT-3");
      for (const start of ["0", "0 0 ping ii\n1\n"]) await expectReported(context, "TEXT-22", start, "bad-count");
    },
  },
  {
    id: "cut-short/frame-start",
    title: "Input that ends inside the preamble, inside a length or directly after one is a fault",
    requirements: ["BIN-13", "BIN-14"],
    on: all(binary, stream),
    async run(context) {
      for (const start of [0x80, 0x01]) await expectReported(context, "BIN-13", Buffer.of(start), "bad-frame");
      for (const length of [1, PREAMBLE.length - 1]) {
        const peer = await context.open();
        peer.needsPreamble = false;
        endWith(peer, PREAMBLE.subarray(0, length));
        await expectClose(peer, "BIN-13", ["bad-frame"], "CONN-25");
      }
    },
  },
];
