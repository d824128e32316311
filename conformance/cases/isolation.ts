// Cases in which some connections stall, while others must still be served at once (CONN-46).
import { all, type Case, notWebSocket, stream, text } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check, RetryCase, Unreachable, Violation } from "../harness/outcomes.ts";
import type { Input, Peer } from "../harness/peer.ts";
import { describeUpToSilence, exchange, sendWithBarrier } from "../harness/replies.ts";
import type { ServerContext } from "../subjects/server.ts";
import { PREAMBLE } from "../wire/binary.ts";
import { count } from "../wire/describe.ts";
import { chat, codeOf, message, ping, sameContent } from "../wire/message.ts";
import { faulty } from "./faulty.ts";
import { Flood, timeFlood } from "./flood.ts";
import { heard, isDismissed, joinMore, joinTwo, openAnother, otherHello } from "./other-player.ts";
import { sayTo } from "./passed-chat.ts";
import { opening, type Visit, Visits } from "./visits.ts";

/** If the server waits a little for each stalled connection, this many make the waits add up to a long one. */
const STALLED = 4;
/** The server gets this long to see the stalled connections before the runner asks on another. */
const NOTICE_MS = 30;
/** These are more than a pool of threads, or a queue that is limited by its length, is likely to hold. */
const CROWD = 70;
const CHAT_LINES = 300;
const BUSY_MESSAGES = 300_000;

/** A player that behaves well. It measures how long the server takes to answer, with and without stalled connections. */
class Witness {
  private readonly context: ServerContext;
  private readonly peer: Peer;
  private readonly limitMs: number;

  private constructor(context: ServerContext, peer: Peer, usualMs: number) {
    this.context = context;
    this.peer = peer;
    this.limitMs = Math.max(context.attempt.timeoutMs / 6, 10 * usualMs);
  }

  static async of(context: ServerContext, peer: Peer): Promise<Witness> {
    const startedAt = performance.now();
    await exchange(peer, "CONN-20", [], []);
    return new Witness(context, peer, performance.now() - startedAt);
  }

  /** Requires a quick pong, and then a quick answer to a new connection. `cause` completes "while ...". */
  async expectServed(cause: string, ...inputs: Input[]): Promise<void> {
    const { context, peer, limitMs } = this;
    await context.attempt.pause(NOTICE_MS);
    const pong = sendWithBarrier(peer, inputs);
    const answer = await peer.next((one) => sameContent(one, pong), limitMs);
    if (answer === undefined && !isDismissed(peer)) throw this.heldUp(peer, `a pong while ${cause}`);
    const newcomer = await openAnother(context);
    if (newcomer === undefined) return;
    newcomer.send(otherHello(context));
    await newcomer.next(undefined, limitMs);
    if (newcomer.received.length === 0 && newcomer.ending === undefined) {
      throw this.heldUp(newcomer, `olleh or a refusal on a new connection while ${cause}`);
    }
    newcomer.leave();
  }

  /** One late answer can be caused by a busy machine, so the case fails only if the answer is late every time. */
  private heldUp(peer: Peer, expected: string): RetryCase {
    const waited = `no answer for ${(this.limitMs / 1000).toFixed(1)} s`;
    return new RetryCase(new Violation("CONN-46", expected, peer.ending ? describeUpToSilence(peer, []) : waited));
  }
}

/** Joins as a witness and as several other players, and lets `stall` do something with each of the others. */
function stalledPlayers(cause: string, stall: (peer: Peer, index: number) => void): Case<ServerContext>["run"] {
  return async (context) => {
    const [first, second] = await joinTwo(context);
    // The witness is not the oldest connection, because a server may look at its connections in order.
    const stalled = [first, ...(await joinMore(context, STALLED - 1))];
    const witness = await Witness.of(context, second);
    stalled.forEach(stall);
    await witness.expectServed(cause);
  };
}

/** Opens several connections beside a witness, and lets `stall` start each without finishing a greeting. */
function stalledArrivals(cause: string, stall: (peer: Peer, hello: Buffer) => void): Case<ServerContext>["run"] {
  return async (context) => {
    const witness = await Witness.of(context, await context.join());
    for (let opened = 0; opened < STALLED; opened++) {
      const peer = await openAnother(context);
      if (peer !== undefined) stall(peer, peer.encode(otherHello(context)));
    }
    await witness.expectServed(cause);
  };
}

export const isolationCases: Case<ServerContext>[] = [
  {
    id: "isolation/idle",
    title: "An idle player holds up nobody",
    requirements: ["CONN-46"],
    async run(context) {
      const witness = await Witness.of(context, await context.join());
      await witness.expectServed("another player is idle");
      await joinMore(context, STALLED);
      await witness.expectServed("other players are idle");
    },
  },
  {
    id: "isolation/silent",
    title: "A connection that sends nothing holds up nobody",
    requirements: ["CONN-46"],
    run: stalledArrivals("other connections have sent nothing", () => {}),
  },
  {
    id: "isolation/mid-greeting",
    title: "A connection that stops in the middle of its greeting holds up nobody",
    requirements: ["CONN-46"],
    async run(context) {
      let opened = 0;
      await stalledArrivals("other connections are in the middle of a greeting", (peer, hello) => {
        if (opened++ % 2 === 0) peer.sendStart(hello.subarray(0, -1));
        else sendFirstBytes(peer, hello);
      })(context);
    },
  },
  {
    id: "isolation/mid-message",
    title: "A player that stops in the middle of a message holds up nobody",
    requirements: ["CONN-46"],
    run: stalledPlayers("other players are in the middle of a message", (peer, index) => {
      const bytes = peer.encode(ping("[*s", ["x".repeat(200), "y"]));
      // The cuts are before the last byte, in the header or the length, in a value, and after the header.
      peer.sendStart(bytes.subarray(0, [-1, 1, 100, bytes.indexOf("[*s") + 4][index]));
    }),
  },
  {
    id: "isolation/closing",
    title: "A connection whose client does not close after bye holds up nobody",
    requirements: ["CONN-46"],
    on: notWebSocket,
    run: stalledPlayers("other connections stay open after their bye", (peer) => {
      peer.followsClose = false;
      peer.answersPings = false;
      peer.send(message("bye"));
    }),
  },
  {
    id: "isolation/rejected",
    title: "A connection that stays open after an error that closes holds up nobody",
    requirements: ["CONN-46"],
    on: notWebSocket,
    async run(context) {
      let opened = 0;
      await stalledArrivals("other connections stay open after an error that closes", (peer) => {
        peer.followsClose = false;
        peer.send(text(context.variant) && opened++ % 2 === 0 ? "no header\n" : faulty(peer.encoding, "hello")[0]);
      })(context);
    },
  },
  {
    id: "isolation/costly-values",
    title: "A long value that is faulty only at its end holds up nobody",
    requirements: ["CONN-46"],
    on: all(text, stream),
    async run(context) {
      const [peer, other] = await joinTwo(context);
      const witness = await Witness.of(context, other);
      // A regular expression that can match the same digits in two ways takes seconds to refuse each of these.
      const values = { f: "1", d: " ", i: "0", b: "AAAA", s: '"a' };
      for (const [scalar, unit] of Object.entries(values)) {
        peer.send(`0 0 ping ${scalar}\n${unit.repeat(60_000 / unit.length)}!\n\n`);
      }
      await witness.expectServed("the server reads long faulty numbers and strings").catch(async (error) => {
        // Another try is possible only when the server has finished with these values.
        const isDone = await other.next(({ name }) => name === "pong");
        throw error instanceof RetryCase && isDone === undefined ? error.ifRepeated : error;
      });
    },
  },
  {
    id: "isolation/busy",
    title: "A player that sends without pause holds up nobody",
    requirements: ["CONN-46"],
    on: stream,
    async run(context) {
      const [busy, other] = await joinTwo(context);
      const witness = await Witness.of(context, other);
      busy.answersPings = false;
      const one = busy.encode(message("zstar.busy"));
      busy.carrier.write(Buffer.alloc(BUSY_MESSAGES * one.length, one), false);
      busy.note(`the runner sends ${count(BUSY_MESSAGES, "message")} that need no answer`);
      await witness.expectServed("another player sends without pause").finally(() => busy.breakConnection());
    },
  },
  {
    id: "isolation/crowd",
    title: "Each of 70 players that stay is admitted or refused, and none is left waiting",
    requirements: ["CONN-46"],
    on: stream,
    async run(context) {
      const player = await context.join();
      const visits = new Visits();
      const stay = (): Visit => ({ bytes: opening(player, otherHello(context)), onAnswer() {} });
      player.leave();
      await visits.make(context, CROWD, stay).catch((error) => {
        if (!(error instanceof Unreachable)) throw error;
        throw new Violation("CONN-46", `olleh or a refusal for each of ${visits.made} players`, error.message);
      });
      visits.requireAll(CROWD);
    },
  },
  {
    id: "isolation/not-reading",
    title: "A player that does not read holds up nobody, even when chat is sent to it or it closes",
    requirements: ["CONN-46", "CONN-38", "CONN-50"],
    on: stream,
    async run(context) {
      const { attempt } = context;
      const waitMs = await timeFlood(context);
      const [deaf, other] = await joinTwo(context);
      const witness = await Witness.of(context, other);
      const hearsChat = (await sayTo(other, deaf, QUIET_MS)) !== undefined;
      deaf.answersPings = false;
      const flood = new Flood(deaf);
      await attempt.pause(waitMs);
      const marker = attempt.marker();
      const lines = Array.from({ length: hearsChat ? CHAT_LINES : 1 }, (_, at) => chat(`${marker} ${at}`));
      await witness.expectServed("another player does not read", ...lines);
      const passedOn = heard(other, marker).length;
      deaf.sendStart(deaf.encode(ping("s", "cut short")).subarray(0, -2));
      deaf.halfClose();
      await witness.expectServed("another player does not read, and has closed its sending side");
      // A thread that writes chat straight to the socket puts it inside a pong that another thread is writing.
      await flood.drain("CONN-50");
      if (!hearsChat) return;
      await attempt.waitFor(() => deaf.ending !== undefined || heard(deaf, marker).length >= passedOn);
      if (deaf.received.some((one) => codeOf(one) === "too-slow") || isDismissed(deaf)) return;
      const arrived = heard(deaf, marker).length;
      const expected = `the ${passedOn} chat lines that their sender got, or error too-slow`;
      check(arrived >= passedOn, "CONN-38", expected, `only ${count(arrived, "line")}`);
    },
  },
];

/** Sends two bytes. In binary on a stream, those are a part of the preamble. */
function sendFirstBytes(peer: Peer, hello: Buffer): void {
  const opening = peer.needsPreamble ? PREAMBLE : hello;
  peer.needsPreamble = false;
  peer.sendStart(opening.subarray(0, 2));
}
