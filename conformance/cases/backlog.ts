// Cases in which much output is waiting inside the subject, or much input has not been handled yet.
import { type Case, notWebSocket, stream } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { MalformedMessage, NotApplicable, Violation } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { exchange, expectReplies } from "../harness/replies.ts";
import { expectOlleh } from "../subjects/connector.ts";
import type { ServerContext } from "../subjects/server.ts";
import { chat, message, PORTABLE_BYTES, ping, pongOf } from "../wire/message.ts";
import { FLOOD_PAIRS, Flood, timeFlood } from "./flood.ts";
import { answersStill, joinAnother } from "./other-player.ts";
import type { ConnectionContext } from "./table.ts";

/** A burst stays below 1,000 messages, which a server that limits their rate is likely to let through at once. */
const BURST = Array.from({ length: 600 }, (_, at) => ping("i", at));

/** With these, a subject still has replies in its queue after the runner has read for 2.4 seconds. */
const LONG_FLOOD_PAIRS = 160;
const PACED_PAIRS = 60;

/**
 * A subject that stops reading while its output waits sees `bye` only when little is left to send. This finds that out
 * by sending more than the sockets hold, in messages that need no answer.
 */
async function requireReadsOn(peer: Peer): Promise<void> {
  const { carrier, attempt } = peer;
  const padding = peer.encode(message("zstar.padding", "s", "x".repeat(60_000)));
  for (let sent = 0; sent < FLOOD_PAIRS; sent++) carrier.write(padding, false);
  while (carrier.backlog > 0) {
    const before = carrier.backlog;
    const deadline = performance.now() + attempt.timeoutMs / 25;
    while (carrier.backlog === before && performance.now() < deadline) await attempt.pause(10);
    if (carrier.backlog < before) continue;
    peer.breakConnection();
    throw new NotApplicable("it stops reading while its output waits");
  }
}

/** Floods the subject, lets `end` close the connection, and requires every reply before the subject's own close. */
async function expectFlushed(
  context: ConnectionContext,
  end: (peer: Peer) => void,
  meanwhile?: () => Promise<unknown>,
): Promise<void> {
  const waitMs = await timeFlood(context);
  // A subject with a short queue says `too-slow`, and has then nothing to flush. The pongs before that error show what
  // the sockets hold, so a second flood of little more than that stays in the queue.
  for (let pairs = FLOOD_PAIRS, round = 0; round < 2; round++) {
    const peer = await context.join();
    peer.answersPings = false;
    const flood = new Flood(peer, pairs);
    end(peer);
    await context.attempt.pause(waitMs);
    await meanwhile?.();
    const taken = await flood.drain("CONN-50");
    // Whatever follows an error that closes is a fault, which the message monitor reports.
    await peer.closes(QUIET_MS);
    if (taken === undefined) return;
    pairs = taken + 3;
  }
}

/** Opens one more connection, and requires that it begins with an answer to its own greeting. */
async function expectClean(context: ServerContext): Promise<void> {
  const peer = await joinAnother(context).catch((error) => {
    if (!(error instanceof MalformedMessage || (error instanceof Violation && error.requirement === "BIN-1")))
      throw error;
    throw new Violation("CONN-47", "olleh, and nothing of the connection that was reset", error.actual);
  });
  if (peer !== undefined) await exchange(peer, "CONN-47", [], []);
}

export const backlogCases: Case<ConnectionContext>[] = [
  {
    id: "backlog/burst",
    title: "Hundreds of messages in one write are all handled, with no further input",
    requirements: ["CONN-12"],
    async run(context) {
      const peer = await context.join();
      peer.send(...BURST);
      await expectReplies(peer, "CONN-12", BURST.map(pongOf));
    },
  },
  {
    id: "backlog/paused-reader",
    title: "A reader that pauses while megabytes of replies wait gets them all, or is told that it is too slow",
    requirements: ["CONN-38", "MSG-5"],
    on: stream,
    async run(context) {
      const waitMs = await timeFlood(context);
      const flood = new Flood(await context.join(), FLOOD_PAIRS, [...BURST, ...BURST]);
      await context.attempt.pause(waitMs);
      await flood.drain("CONN-38");
    },
  },
  {
    id: "backlog/bye",
    title: "Replies that are waiting when bye arrives are sent before the close",
    requirements: ["CONN-50"],
    on: stream,
    run: (context) =>
      expectFlushed(context, (peer) => {
        peer.send(message("bye"));
        // A client may take a half-close for a broken connection, so only a server gets one after the bye.
        if (context.role === "server") peer.halfClose();
      }),
  },
];

export const serverBacklogCases: Case<ServerContext>[] = [
  {
    id: "backlog/burst-half-close",
    title: "Hundreds of messages that arrive together with a half-close are all handled",
    requirements: ["CONN-25"],
    on: notWebSocket,
    async run(context) {
      const peer = await context.openWith((opened) => {
        opened.answersPings = false;
        opened.send(context.hello(), ...BURST);
        opened.halfClose();
      });
      expectOlleh(peer, "CONN-25");
      await expectReplies(peer, "CONN-25", BURST.map(pongOf));
    },
  },
  {
    id: "backlog/half-close",
    title: "Replies that are waiting at a half-close are sent before the close",
    requirements: ["CONN-50"],
    on: stream,
    run: (context) => expectFlushed(context, (peer) => peer.halfClose()),
  },
  {
    id: "backlog/slow-close",
    title: "A closing connection stays open while its reader goes on taking the replies",
    requirements: ["CONN-50"],
    on: stream,
    async run(context) {
      const waitMs = await timeFlood(context);
      // The first round reads at full speed, and finds out cheaply whether the subject would queue this much at all.
      for (const pacedPairs of [0, PACED_PAIRS]) {
        const peer = await context.join();
        peer.answersPings = false;
        const flood = new Flood(peer, LONG_FLOOD_PAIRS);
        if (pacedPairs === 0) await requireReadsOn(peer);
        flood.closingAt = performance.now();
        peer.send(message("bye"));
        await context.attempt.pause(pacedPairs === 0 ? waitMs : QUIET_MS);
        if ((await flood.drain("CONN-50", pacedPairs)) !== undefined) {
          throw new NotApplicable("it says too-slow before its queue is long enough");
        }
      }
    },
  },
  {
    id: "backlog/closing-error",
    title: "Replies that are waiting are sent before an error that closes, and chat is not sent after it",
    requirements: ["CONN-50", "CONN-17"],
    on: stream,
    isSlow: true,
    async run(context) {
      const speak = async (): Promise<void> => {
        const speaker = await joinAnother(context);
        if (speaker !== undefined) await answersStill(speaker, "CONN-46", chat("anybody there?"));
        speaker?.leave();
      };
      // A server that has no size limit closes for the bye instead.
      const tooLarge = message("zstar.large", "s", "x".repeat(20 * PORTABLE_BYTES));
      await expectFlushed(context, (peer) => peer.send(tooLarge, message("bye")), speak);
    },
  },
  {
    id: "backlog/reset",
    title: "Replies that are waiting at a reset reach no other connection",
    requirements: ["CONN-47"],
    on: stream,
    async run(context) {
      const waitMs = await timeFlood(context);
      const peer = await context.join();
      new Flood(peer);
      await context.attempt.pause(waitMs);
      peer.breakConnection();
      // A server that keeps its queues by a socket's number meets that number again among the next connections.
      for (let later = 0; later < 4; later++) {
        await context.attempt.pause(10);
        await expectClean(context);
      }
    },
  },
];
