// Makes output queue up inside the subject, by asking for more pongs than the sockets can hold and reading none.
import { check, MalformedMessage, NotApplicable, OutOfTime, RetryCase, Violation } from "../harness/outcomes.ts";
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
/** At this pace, a sender on Linux sees room in its socket about once a second. */
const PACE_MS = 40;
const MAX_PACE_DELAY_MS = 400;

/** No part of the text repeats, so a piece that is lost or sent twice always shows. The runner parses it only once. */
const LARGE = ping("s", Array.from({ length: 10_000 }, (_, at) => `${10_000 + at}`).join("-"));

const pingsOf = (pairs: number): Message[] => Array.from({ length: pairs }, (_, at) => [ping("i", at), LARGE]).flat();

const tooSlow = (): Error => new OutOfTime("it reads too slowly for its output to queue up");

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
  return Math.min(MIN_WAIT_MS + 1.5 * estimate, MAX_WAIT_MS);
}

/** The pings that were sent on a connection which the runner does not read, and the check of their pongs. */
export class Flood {
  /** The earliest time at which the subject can have begun to close. */
  closingAt = performance.now();
  private readonly peer: Peer;
  private readonly pings: Message[];
  /** Whether the runner has left the connection unread for so long that the subject may have given up on it. */
  private wasDelayed = false;

  constructor(peer: Peer, pairs = FLOOD_PAIRS, more: readonly Message[] = []) {
    this.peer = peer;
    this.pings = [...pingsOf(pairs), ...more];
    peer.attempt.isHarmless = false;
    peer.receiver.mayBeCut = true;
    peer.carrier.setReading(false);
    for (const one of pingsOf(pairs)) peer.send(one);
    if (more.length > 0) peer.send(...more);
    peer.attempt.transcript.cut();
    peer.note(`the runner has stopped reading, and has sent ${this.pings.length} pings, of which ${pairs} have 60 KB`);
  }

  /**
   * Reads again, and requires each pong in order. Returns undefined if all came, or else the number of pairs that came
   * before `error too-slow`. The first `pacedPairs` are read slowly but steadily.
   */
  async drain(requirement: string, pacedPairs = 0): Promise<number | undefined> {
    const { peer, pings } = this;
    const deadline = performance.now() + pacedPairs * PACE_MS + peer.attempt.timeoutMs / 2;
    peer.note(pacedPairs === 0 ? "the runner reads again" : "the runner reads again, at 1.5 MB a second");
    this.wasDelayed = performance.now() - this.closingAt > CLOSING_WAIT_MS;
    peer.carrier.setReading(true);
    const resumedAt = performance.now();
    for (const [index, sent] of pings.entries()) {
      const reply = await this.nextReply(requirement);
      if (reply !== undefined && codeOf(reply) === "too-slow") return Math.floor(index / 2);
      const came = `${count(index, "pong")}, and then ${reply ? describe(reply) : describeUpToSilence(peer, [])}`;
      const isRight = reply !== undefined && sameContent(reply, pongOf(sent));
      check(isRight, requirement, `${pings.length} pongs in order, or error too-slow after some of them`, came);
      if (index < pings.length - 2 && performance.now() > deadline) throw tooSlow();
      if (index < 2 * pacedPairs && sent === LARGE) await this.pauseUntil(resumedAt + (index / 2) * PACE_MS);
    }
    peer.receiver.mayBeCut = false;
    return undefined;
  }

  private async pauseUntil(time: number): Promise<void> {
    this.peer.carrier.setReading(false);
    await this.peer.attempt.pause(time - performance.now());
    this.wasDelayed ||= performance.now() - time > MAX_PACE_DELAY_MS;
    this.peer.carrier.setReading(true);
  }

  /** Waits for the next pong, error or `bye`, and ends the case if that shows something other than a lost pong. */
  private async nextReply(requirement: string): Promise<Message | undefined> {
    const { peer } = this;
    const reply = await peer.next(({ name }) => ["pong", "error", "bye"].includes(name)).catch(blameQueue);
    if (reply === undefined) {
      if (peer.ending === undefined || !this.wasDelayed) return undefined;
      throw new RetryCase(new OutOfTime("the runner was delayed for too long to check this"));
    }
    if (codeOf(reply) === "too-large" && !peer.receiver.monitor.expectsLarge) {
      throw new Violation("MSG-5", "pongs for many pings of 60 KB each", describe(reply));
    }
    // A server may send away a player that floods it. But its `bye` for a connection that is closing comes last.
    const isDismissal = codeOf(reply) === "refused" || (reply.name === "bye" && requirement === "CONN-38");
    if (isDismissal) throw new NotApplicable(`it answers a flood with ${describe(reply)}`);
    return reply;
  }
}

/** The sample came back whole, so a malformed message is one that was cut or mixed with another while it waited. */
function blameQueue(error: unknown): never {
  if (!(error instanceof MalformedMessage)) throw error;
  throw new Violation("CONN-38", "whole messages, though they had to wait", error.actual);
}
