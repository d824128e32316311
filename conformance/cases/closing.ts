// Cases for ending a connection: `bye`, half-closes, broken connections and shutdown.
import type { StreamCarrier } from "../carriers/stream-carrier.ts";
import { all, binary, type Case, notWebSocket, stream, text } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import { collect, describeUpToSilence, exchange, expectClose, isReply } from "../harness/replies.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describeAll } from "../wire/describe.ts";
import { codeOf, message, ping, pongOf } from "../wire/message.ts";
import { faulty } from "./faulty.ts";
import type { ConnectionContext } from "./table.ts";

function cutShortCase(id: string, must: string, should: string, code: string, on: typeof text): Case<ServerContext> {
  return {
    id,
    title: "A message that the end of the connection cuts short is not handled",
    requirements: [must, should],
    on: all(on, notWebSocket),
    async run(context) {
      const peer = await context.join();
      peer.sendStart(peer.encode(ping("s", "cut short")).subarray(0, -1));
      peer.halfClose();
      const replies = (await collect(peer)).replies.filter(isReply);
      check(!replies.some(({ name }) => name === "pong"), must, "no pong", describeAll(replies));
      check(replies.map(codeOf).join() === code, should, `error ${code}`, describeUpToSilence(peer, replies));
    },
  };
}

export const closingCases: Case<ConnectionContext>[] = [
  {
    id: "closing/bye",
    title: "After bye it sends the earlier replies, handles nothing later, and closes",
    requirements: ["CONN-24", "CONN-23"],
    async run(context) {
      for (const bye of [message("bye", "s", "the test is over"), message("bye")]) {
        const peer = await context.join();
        peer.answersPings = false;
        peer.send(ping("i", 1), bye, ping("i", 2));
        await expectClose(peer, "CONN-24", [pongOf(ping("i", 1))]);
      }
    },
  },
];

export const serverClosingCases: Case<ServerContext>[] = [
  {
    id: "closing/half-close",
    title: "A client that closes its sending side still gets its replies",
    requirements: ["CONN-25"],
    on: notWebSocket,
    async run(context) {
      const peer = await context.join();
      const [input, code] = faulty(peer.encoding);
      const large = ping("s", "x".repeat(30_000));
      peer.send(ping(), input, large);
      peer.halfClose();
      await expectClose(peer, "CONN-25", [pongOf(ping()), code, pongOf(large)]);
    },
  },
  cutShortCase("closing/text-cut-short", "TEXT-21", "TEXT-22", "bad-count", text),
  cutShortCase("closing/frame-cut-short", "BIN-12", "BIN-13", "bad-frame", binary),
  {
    id: "closing/vanishing",
    title: "Clients that vanish at any point do not disturb the next",
    requirements: ["CONN-48"],
    async run(context) {
      context.attempt.isHarmless = false;
      (await context.open()).carrier.drop();
      const greeting = await context.open();
      greeting.sendStart(greeting.encode(context.hello()).subarray(0, 3));
      greeting.carrier.drop();
      const asking = await context.join();
      asking.send(...Array(50).fill(ping("s", "x".repeat(1000))));
      asking.carrier.drop();
      await exchange(await context.join(), "CONN-48", [], []);
    },
  },
  {
    id: "closing/linger",
    title: "While it closes, it keeps reading",
    requirements: ["CONN-26"],
    on: stream,
    async run(context) {
      const peer = await context.join();
      const carrier = peer.carrier as StreamCarrier;
      peer.followsClose = false;
      peer.send(message("bye"));
      await peer.closes();
      const closedAt = performance.now();
      // The first write to a closed socket causes a reset, but only a later write reports it.
      for (let writes = 0; writes < 3 && carrier.failure === undefined; writes++) {
        peer.send(ping());
        await context.attempt.pause(30);
      }
      if (performance.now() - closedAt > 900) {
        throw new NotApplicable("the runner was delayed for too long to check this");
      }
      check(
        carrier.failure === undefined,
        "CONN-26",
        "input to be discarded for a second",
        `a reset (${carrier.failure})`,
      );
    },
  },
];

export const shutdownCase: Case<ServerContext> = {
  id: "closing/shutdown",
  title: "It says bye to its players when it is stopped",
  requirements: ["CONN-22", "CONN-23"],
  async run(context) {
    if (context.shutDown === undefined) throw new NotApplicable("the runner has not started this server");
    const peer = await context.join();
    await exchange(peer, "CONN-20", [], []);
    peer.note("the server is asked to stop");
    const stopped = context.shutDown();
    // Over UDP the runner gets no signal when the process exits, so it also waits for the stop itself.
    let isStopped = false;
    void stopped
      .then(() => context.attempt.pause())
      .catch(() => {})
      .then(() => {
        isStopped = true;
        context.attempt.wake();
      });
    await context.attempt.waitFor(() => peer.ending !== undefined || isStopped);
    const actual = peer.ending === undefined ? "nothing" : `nothing: the connection ${peer.ending}`;
    peer.leave();
    await stopped;
    check(
      peer.received.some(({ name }) => name === "bye"),
      "CONN-22",
      "bye",
      actual,
    );
  },
};
