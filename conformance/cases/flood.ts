// Makes output queue up inside the subject, by asking for more pongs than the sockets can hold and reading none.
import { check, MalformedMessage, NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { describeUpToSilence, expectReplies } from "../harness/replies.ts";
import { count, describe } from "../wire/describe.ts";
import { codeOf, type Message, ping, pongOf, sameContent } from "../wire/message.ts";
import type { ConnectionContext } from "./table.ts";

/** On Linux, the two sockets of a connection hold a little over 4 MB at most while nobody reads. This is 5.8 MB. */
export const FLOOD_PAIRS = 96;
const SAMPLE_PAIRS = 24;
const MIN_WAIT_MS = 150;
/** The runner stays well within the two seconds for which a closing peer waits (CONN-50). */
const MAX_WAIT_MS = 1000;
const CLOSING_WAIT_MS = 2000;

/** No part of the text repeats, so a piece that is lost or sent twice always shows. The runner parses it only once. */
const LARGE = ping("s", Array.from({ length: 10_000 }, (_, at) => `${10_000 + at}`).join("-"));

const pingsOf = (pairs: number): Message[] => Array.from({ length: pairs }, (_, at) => [ping("i", at), LARGE]).flat();

const tooSlow = (): Error =>
  new NotApplicable("it reads too slowly for its output to queue up. A longer timeout gives it more time");

/**
 * Estimates how long the subject needs to answer a flood. Nothing shows that while the runner is not reading, so this
 * times a sample. It uses a connection of its own, because reading makes a socket's buffer grow.
 */
export async function timeFlood(context: ConnectionContext): Promise<number> {
  const peer = await context.join();
  peer.send(LARGE);
  await expectReplies(peer, "MSG-5", [pongOf(LARGE)]);
  const startedAt = performance.now();
  const sample = pingsOf(SAMPLE_PAIRS);
  for (const one of sample) peer.send(one);
  const isLast = ({ name, values }: Message): boolean => name === "pong" && values[0] === SAMPLE_PAIRS - 1;
  // A whole flood may take a third of the timeout.
  const last = await peer.next(isLast, ((context.attempt.timeoutMs / 3) * SAMPLE_PAIRS) / FLOOD_PAIRS);
  const estimate = ((performance.now() - startedAt) * FLOOD_PAIRS) / SAMPLE_PAIRS;
  // A subject that has sent an error or has closed fails the flood itself, with a better explanation.
  const isSlow = last === undefined && peer.ending === undefined && peer.received.every(({ name }) => name !== "error");
  peer.leave();
  if (isSlow) throw tooSlow();
  return Math.min(MIN_WAIT_MS + 3 * estimate, MAX_WAIT_MS);
}

/** The pings that were sent on a connection which the runner does not read, and the check of their pongs. */
export class Flood {
  private readonly peer: Peer;
  private readonly pings: Message[];
  private readonly startedAt = performance.now();

  constructor(peer: Peer, pairs = FLOOD_PAIRS, more: readonly Message[] = []) {
    this.peer = peer;
    this.pings = [...pingsOf(pairs), ...more];
    peer.attempt.isHarmless = false;
    peer.carrier.setReading(false);
    for (const one of pingsOf(pairs)) peer.send(one);
    if (more.length > 0) peer.send(...more);
    peer.attempt.transcript.cut();
    peer.note(`the runner has stopped reading, and has sent ${this.pings.length} pings, of which ${pairs} have 60 KB`);
  }

  /**
   * Reads again, and requires each pong in order. Returns undefined if all came, or else the number of pairs that came
   * before `error too-slow`.
   */
  async drain(requirement: string): Promise<number | undefined> {
    const { peer, pings } = this;
    // The sample came back whole, so a malformed message is one that was cut or mixed with another while it waited.
    const blameQueue = (error: unknown): never => {
      if (!(error instanceof MalformedMessage)) throw error;
      throw new Violation("CONN-38", "whole messages, though they had to wait", error.actual);
    };
    const resumedAt = performance.now();
    peer.note("the runner reads again");
    peer.carrier.setReading(true);
    for (const [index, sent] of pings.entries()) {
      const reply = await peer
        .next(({ name }) => name === "pong" || name === "error" || name === "bye")
        .catch(blameQueue);
      const isAllPortable = !peer.receiver.monitor.expectsLarge;
      const refusal =
        reply !== undefined && isAllPortable && codeOf(reply) === "too-large" ? describe(reply) : undefined;
      check(refusal === undefined, "MSG-5", "pongs for many pings of 60 KB each", refusal ?? "");
      if (reply !== undefined && codeOf(reply) === "too-slow") return Math.floor(index / 2);
      if (reply !== undefined && (reply.name === "bye" || codeOf(reply) === "refused") && requirement === "CONN-38") {
        throw new NotApplicable(`it answers a flood with ${describe(reply)}`);
      }
      if (reply !== undefined && codeOf(reply) === "refused") throw new NotApplicable("it refuses a flood");
      if (reply === undefined && peer.ending !== undefined && resumedAt - this.startedAt > CLOSING_WAIT_MS) {
        throw new RetryCase(new NotApplicable("the runner was delayed for too long to check this"));
      }
      const came = `${count(index, "pong")}, and then ${reply ? describe(reply) : describeUpToSilence(peer, [])}`;
      const isRight = reply !== undefined && sameContent(reply, pongOf(sent));
      check(isRight, requirement, `${pings.length} pongs in order, or error too-slow after some of them`, came);
      if (index < pings.length - 2 && performance.now() - resumedAt > peer.attempt.timeoutMs / 2) {
        throw tooSlow();
      }
    }
    return undefined;
  }
}
