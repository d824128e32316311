// Cases for a server that must outlast its connections, however many there are and however they end (CONN-48).
import type { Carrier } from "../carriers/carrier.ts";
import type { StreamCarrier } from "../carriers/stream-carrier.ts";
import { type Case, stream } from "../case.ts";
import { NotApplicable, Unreachable, Violation } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import type { ServerContext } from "../subjects/server.ts";
import { PREAMBLE } from "../wire/binary.ts";
import { count, describe } from "../wire/describe.ts";
import { chat, message, ping } from "../wire/message.ts";
import { faulty } from "./faulty.ts";
import { answersStill } from "./other-player.ts";

/** Python's default queue of unaccepted connections holds five, and a connection that finds it full waits a second. */
const AT_ONCE = 4;
const RETRY_MS = 100;

/** One short connection: what the runner sends, and how it ends the connection once the first answer has come. */
interface Visit {
  readonly bytes: Buffer;
  readonly end: (carrier: Carrier) => void;
}

const reset = (carrier: Carrier): void => carrier.drop();
const close = (carrier: Carrier): void => carrier.release();
const abandon = (carrier: Carrier): void => (carrier as StreamCarrier).destroy();

function opening(peer: Peer, ...inputs: Parameters<Peer["send"]>): Buffer {
  const preamble = peer.encoding === "binary" ? [PREAMBLE] : [];
  return Buffer.concat([...preamble, ...inputs.map((input) => peer.encode(input))]);
}

/** Makes one visit. The answer is not parsed, since a large scene would take most of the case's time. */
async function visit(context: ServerContext, { bytes, end }: Visit): Promise<void> {
  const { attempt } = context;
  const carrier = await context.dialer.dial("");
  let isAnswered = bytes.length === 0;
  const onAnswer = (): void => {
    isAnswered = true;
    attempt.wake();
  };
  carrier.listen({ onBytes: onAnswer, onWhole: onAnswer, onBroken: onAnswer, onEnd: onAnswer });
  carrier.write(bytes, false);
  await attempt.waitFor(() => isAnswered).finally(() => end(carrier));
  if (!isAnswered) throw new Unreachable(`no answer to a new connection in ${attempt.timeoutMs / 1000} s`);
}

/** Requires that a new player is admitted. A server that limits the rate of connections gets the timeout to recover. */
async function expectAdmits(context: ServerContext, after: string): Promise<void> {
  const deadline = performance.now() + context.attempt.timeoutMs;
  for (;;) {
    const peer = await context.open();
    peer.send(context.hello());
    const first = await peer.next();
    peer.leave();
    if (first?.name === "olleh") return;
    if (performance.now() > deadline) {
      throw new Violation("CONN-48", `olleh ${after}`, first ? describe(first) : `nothing: ${peer.silence()}`);
    }
    await context.attempt.pause(RETRY_MS);
  }
}

/**
 * Makes each kind of visit `rounds` times, and requires that the server still admits a player. If time runs out first,
 * the case is not applicable, so that a pass always stands for the same number of connections.
 */
async function expectOutlasts(context: ServerContext, rounds: number, kinds: (peer: Peer) => Visit[]): Promise<void> {
  const { attempt } = context;
  const first = await context.join();
  const visits = kinds(first);
  first.leave();
  attempt.isHarmless = false;
  const total = rounds * visits.length;
  const deadline = performance.now() + attempt.timeoutMs / 2;
  let made = 0;
  let isOver = false;
  const work = async (): Promise<void> => {
    while (!isOver && made < total && performance.now() < deadline) {
      await visit(context, visits[made++ % visits.length] as Visit);
    }
  };
  const after = (): string => `after ${count(made, "connection")} had come and gone`;
  try {
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    first.note(`${count(made, "more connection")} came and went`);
    await expectAdmits(context, after());
  } catch (error) {
    throw error instanceof Unreachable ? new Violation("CONN-48", `an answer ${after()}`, error.message) : error;
  } finally {
    isOver = true;
  }
  if (made < total) {
    throw new NotApplicable(`only ${made} of ${total} connections fit in the time. A longer timeout gives it more`);
  }
}

export const wearCases: Case<ServerContext>[] = [
  {
    id: "wear/closed-while-writing",
    title: "Players that close or reset while output is on its way to them disturb nobody",
    requirements: ["CONN-48"],
    on: stream,
    async run(context) {
      const player = await context.join();
      context.attempt.isHarmless = false;
      const hello = opening(player, context.hello());
      const pings = Buffer.concat(Array(20).fill(player.encode(ping("s", "x".repeat(3000)))));
      for (const end of [reset, abandon, reset, abandon]) {
        // The first write to a closed socket succeeds. A later one fails, which kills a process that has not ignored
        // SIGPIPE. So the server must write several times, to the player that has gone and to all players.
        const askAndEnd = (carrier: Carrier): void => {
          carrier.write(pings, false);
          end(carrier);
        };
        await visit(context, { bytes: hello, end: askAndEnd });
        await answersStill(player, "CONN-48", chat("are you"), chat("still there?"));
      }
      await answersStill(player, "CONN-48");
    },
  },
  {
    id: "wear/many-players",
    title: "It still admits a player after 520 have left, vanished or been cut short",
    requirements: ["CONN-48"],
    on: stream,
    run: (context) =>
      expectOutlasts(context, 130, (peer) => {
        const hello = opening(peer, context.hello());
        const halfMessage = Buffer.concat([hello, peer.encode(ping("s", "cut short")).subarray(0, -2)]);
        return [
          { bytes: opening(peer, context.hello(), message("bye")), end: close },
          { bytes: hello, end: close },
          { bytes: hello, end: reset },
          { bytes: halfMessage, end: reset },
        ];
      }),
  },
  {
    id: "wear/many-strangers",
    title: "It still admits a player after 1,200 connections that it never admitted",
    requirements: ["CONN-48"],
    on: stream,
    run: (context) =>
      expectOutlasts(context, 300, (peer) => {
        const rejected = opening(peer, faulty(peer.encoding, "hello")[0]);
        return [
          { bytes: Buffer.alloc(0), end: close },
          { bytes: rejected, end: close },
          { bytes: Buffer.alloc(0), end: reset },
          { bytes: rejected, end: reset },
        ];
      }),
  },
];
