// Cases for a server's replicated state. `PatchMonitor` checks every patch, so some cases only cause patches.
import type { Case } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check, NotApplicable, Violation } from "../harness/outcomes.ts";
import type { Peer, Received } from "../harness/peer.ts";
import { exchange, explainEnding } from "../harness/replies.ts";
import { PatchMonitor } from "../state/patch-monitor.ts";
import { isPatchMessage } from "../state/replica.ts";
import { findDifference } from "../state/walks.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describe } from "../wire/describe.ts";
import { type Message, message } from "../wire/message.ts";

/** STATE-7 lets a server wait for "a few seconds". */
const RESEND_WAIT_MS = 5000;
const SUM_WAIT_MS = 5000;
/** How far `timeNow` may be before the last patch's time. A patch may carry the time of a tick that is not yet due. */
const AHEAD_MS = 1000;
/** How far a patch's time may lag. Patches can be delayed, so this detects only a clock with another origin or unit. */
const BEHIND_MS = 60_000;

const isEnd = ({ name }: Message): boolean => name === "stateEnd";

/** Joins, and waits for a complete snapshot. The case is not applicable if no snapshot begins before the first pong. */
async function joinWithState(context: ServerContext): Promise<Peer> {
  const peer = await context.join();
  await exchange(peer, "CONN-20", [], []);
  if (!peer.received.some(isPatchMessage)) throw new NotApplicable("it sends no state before its first pong", "state");
  await expectNext(peer.rewind(), "STATE-1", "stateEnd");
  return peer;
}

async function expectNext(peer: Peer, requirement: string, name: string, milliseconds?: number): Promise<Received> {
  const found = await peer.next((one) => one.name === name, milliseconds);
  if (found !== undefined) return found;
  const actual =
    milliseconds === undefined || peer.ending ? `none: ${peer.silence()}` : `none in ${milliseconds / 1000} s`;
  throw explainEnding(peer, new Violation(requirement, name, actual));
}

/** Makes the case not applicable if the state was too large for `PatchMonitor`, since its patches were not checked. */
function requireFollowed({ receiver }: Peer): void {
  if (receiver.monitor.patchMonitors?.direct?.isTooLarge) {
    throw new NotApplicable("its state is too large for the runner to check");
  }
}

/** Asks for a snapshot, and describes how it differs from the state that the earlier patches built. */
async function resend(peer: Peer): Promise<string | undefined> {
  await peer.next(() => false, 0);
  peer.send(message("stateResend"));
  const reset = await expectNext(peer, "STATE-7", "stateReset", RESEND_WAIT_MS + peer.attempt.timeoutMs);
  const end = await expectNext(peer, "STATE-7", "stateEnd");
  const from = peer.received.indexOf(reset);
  const to = peer.received.indexOf(end);
  const earlier = PatchMonitor.after(peer.received.slice(0, from));
  const later = PatchMonitor.after(peer.received.slice(from, to + 1));
  return earlier.replica && later.replica && !earlier.isInsidePatch
    ? findDifference(earlier.replica, later.replica)
    : undefined;
}

export const stateCases: Case<ServerContext>[] = [
  {
    id: "state/patches",
    title: "Its snapshot and its patches are valid and minimal, while another player joins and leaves",
    requirements: ["STATE-1", "STATE-2", "STATE-5"],
    async run(context) {
      const peer = await joinWithState(context);
      const other = await context.open();
      // It does not matter whether the server admits this second player.
      other.send(context.hello([], `${context.settings.name}-2`));
      await context.attempt.pause();
      other.leave();
      await context.attempt.pause();
      requireFollowed(peer);
    },
  },
  {
    id: "state/checksums",
    title: "Its checksums match the state that its patches describe",
    requirements: ["STATE-5"],
    isSlow: true,
    async run(context) {
      const peer = await joinWithState(context);
      const sum = await peer.next(({ name }) => name === "stateSum", SUM_WAIT_MS);
      if (sum === undefined) throw new NotApplicable(`it sends no stateSum in ${SUM_WAIT_MS / 1000} s`);
      await expectNext(peer, "STATE-1", "stateEnd");
      requireFollowed(peer);
    },
  },
  {
    id: "state/resend",
    title: "It answers stateResend with a snapshot of what its patches have described",
    requirements: ["STATE-7", "STATE-8"],
    async run(context) {
      const peer = await joinWithState(context);
      // The first snapshot may be one that the server sent by itself instead of some patches, so a difference must
      // repeat.
      const difference = (await resend(peer)) && (await resend(peer));
      check(
        difference === undefined,
        "STATE-8",
        "a snapshot equal to the state after the last patch",
        `a snapshot where ${difference}`,
      );
    },
  },
  {
    id: "state/clock",
    title: "It answers timeAsk with the time on the clock of its patches",
    requirements: ["STATE-9"],
    async run(context) {
      const startedAt = performance.now();
      const peer = await joinWithState(context);
      const earlier = Number(peer.received.findLast(isEnd)?.values[0]);
      // This number does not fit a float32, so it shows whether the server keeps all 64 bits.
      const mark = 2 ** 40 + context.attempt.random();
      peer.send(message("timeAsk", "d", mark));
      const answer = await expectNext(peer, "STATE-9", "timeNow");
      const time = Number(answer.values[1]);
      check(answer.values[0] === mark, "STATE-9", `timeNow with the mark ${mark}`, describe(answer));
      check(
        time >= earlier - AHEAD_MS,
        "STATE-9",
        `a time of at least ${earlier}, the time of an earlier patch`,
        describe(answer),
      );
      // The time of an unchanging state may be old, so only a new patch can be compared with the clock.
      const fresh = await peer.next((one) => isEnd(one) && one.values[0] !== earlier, QUIET_MS);
      if (fresh === undefined) return;
      const isNear = time <= Number(fresh.values[0]) + performance.now() - startedAt + BEHIND_MS;
      check(isNear, "STATE-9", `a time near ${fresh.values[0]}, the time of the next patch`, describe(answer));
    },
  },
];
