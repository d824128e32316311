// Cases for what a server keeps the same in a session, and for how it and a relay deal with the counts.
import { type Case, datagram } from "../case.ts";
import { countingRule, expectReliable, expectReplay, expectSameList } from "../harness/counting.ts";
import { upToMark } from "../harness/mark.ts";
import { check, NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import type { Received } from "../harness/peer.ts";
import { collect, describeUpToSilence, sendWithBarrier } from "../harness/replies.ts";
import type { IntermediaryContext } from "../subjects/intermediary.ts";
import { greet } from "../subjects/lobby-greeting.ts";
import { expectOption, ResumableSession, UNCOUNTED_NAME } from "../subjects/resumable-session.ts";
import type { ServerContext } from "../subjects/server.ts";
import { count, describe, describeAll } from "../wire/describe.ts";
import { chat, codeOf, mentions, message, olleh, optionOf, sameContent } from "../wire/message.ts";
import { faulty } from "./faulty.ts";

/** Chats, and returns the counted messages that answer the line. A game need not answer it at all. */
async function say({ attempt }: ServerContext, session: ResumableSession): Promise<Received[]> {
  const marker = attempt.marker();
  const echoes = (): Received[] => session.counted.filter((one) => mentions(one, marker));
  await collect(session.peer, sendWithBarrier(session.peer, [chat(marker)]));
  // A game may answer on a later tick.
  if (echoes().length === 0) await attempt.pause();
  return echoes();
}

/** Sends `resumeAck` with these counts in a new session, and returns whether the server can still send everything again. */
async function resumesAfterAcks(context: ServerContext, counts: number[]): Promise<boolean> {
  const session = await ResumableSession.start(context);
  await say(context, session);
  const acks = counts.map((handled) => message("resumeAck", "i", handled));
  await session.settle(acks, [], "RESUME-18");
  const missed = session.counted;
  session.peer.breakConnection();
  const isResumed = (await session.resume(0)) !== undefined;
  if (isResumed) await expectReplay(session.peer, session.isCounted, missed, "RESUME-18");
  session.leave();
  return isResumed;
}

export const resumeCountCases: Case<ServerContext>[] = [
  {
    id: "resume/same-options",
    title: "A resumed session has the same token and the same uncounted",
    requirements: ["RESUME-17"],
    async run(context) {
      const session = await ResumableSession.start(context);
      const again = await session.breakAndResume();
      expectOption(again, "resume", optionOf(session.olleh, "resume"), "RESUME-17");
      expectSameList(again, session.olleh);
    },
  },
  {
    id: "resume/impossible-count",
    title: "It does not resume from a handled that is missing or is no count",
    requirements: ["RESUME-4"],
    async run(context) {
      for (const options of [[], ["handled=-1"], ["handled=none"]]) {
        const session = await ResumableSession.start(context);
        const peer = await context.openWith((fresh) =>
          fresh.send(context.hello([`resume=${session.token}`, ...options])),
        );
        const [first] = peer.received;
        const isResumed = first !== undefined && optionOf(first, "resumed") === "1";
        check(!isResumed, "RESUME-4", `no resumed=1 for ${options[0] ?? "no handled"}`, "resumed=1");
        peer.leave();
        session.peer.leave();
      }
    },
  },
  {
    id: "resume/impossible-ack",
    title: "It forgets nothing for a resumeAck that confirms more than it has sent",
    requirements: ["RESUME-18"],
    async run(context) {
      if (await resumesAfterAcks(context, [2 ** 30, -1])) return;
      // RESUME-2 lets a server forget a player, so it is at fault only if it keeps one that has confirmed nothing.
      if (!(await resumesAfterAcks(context, [0, 0]))) throw new NotApplicable("it does not resume from handled=0");
      throw new RetryCase(new Violation("RESUME-18", "resumed=1, as after resumeAck i 0", "a new player"));
    },
  },
  {
    id: "resume/scene-uncounted",
    title: "It does not count the keyed messages that it sends again",
    requirements: ["RESUME-6"],
    async run(context) {
      const session = await ResumableSession.start(context);
      await session.settle();
      await session.breakAndResume(0);
      const [echo] = await say(context, session);
      if (echo === undefined) throw new NotApplicable("it does not echo chat");
      const handled = session.counted.indexOf(echo) + 1;
      const due = session.counted.slice(handled).filter((one) => sameContent(one, echo)).length;
      await session.breakAndResume(handled);
      await session.settle();
      const repeats = session.counted.slice(handled).filter((one) => sameContent(one, echo));
      const expected = `the messages after number ${handled}, with no keyed message or removal counted`;
      check(repeats.length <= due, "RESUME-6", expected, `number ${handled} again: ${describe(echo)}`);
    },
  },
  {
    id: "resume/reliable",
    title: "It sends no counted message as unreliable",
    requirements: ["RESUME-16"],
    on: datagram,
    async run(context) {
      const session = await ResumableSession.start(context);
      await say(context, session);
      await context.attempt.pause();
      expectReliable(session.peer, session.isCounted);
    },
  },
  {
    id: "resume/ended",
    title: "It answers the token of a session that a takeover has ended with error ended",
    requirements: ["RESUME-13"],
    async run(context) {
      // A takeover is the only way in which the runner can make a game end a session.
      const session = await ResumableSession.start(context);
      const room = optionOf(session.olleh, "room");
      const inRoom = room === undefined ? [] : [`room=${room}`];
      const { isTakeover } = await greet(context, ...inRoom, "resume=new", `takeover=${session.token}`);
      if (!isTakeover) throw new NotApplicable("it has no takeovers, so the runner cannot make it end a session");
      const bye = await session.peer.next(({ name }) => name === "bye");
      const { peer, first } = await greet(context, ...inRoom, `resume=${session.token}`, "handled=0");
      check(codeOf(first) === "ended", "RESUME-13", "error ended", describe(first));
      const isExplained = bye === undefined || first.values[1] === (bye.values[0] ?? "");
      check(isExplained, "RESUME-13", "the reason of its bye as the explanation", describe(first));
      check(await peer.closes(), "RESUME-13", "a close", describeUpToSilence(peer, peer.received));
    },
  },
];

export const relayCountCase: Case<IntermediaryContext> = {
  id: "relay/counts",
  title: "In a session that can be resumed, a faulty message leaves the counts of the two sides equal",
  requirements: ["RESUME-24"],
  async run(context) {
    const { player, server } = await context.greetThroughRelay(["resume=new", `uncounted=${UNCOUNTED_NAME}`]);
    const [hello] = server.received;
    if (hello === undefined || optionOf(hello, "resume") === undefined) return;
    const answer = olleh(`resume=${"0f".repeat(16)}`, "window=60", `uncounted=${UNCOUNTED_NAME}`);
    server.send(answer);
    await player.next();
    for (const [from, to, isCounted] of [
      [player, server, countingRule("client", hello)],
      [server, player, countingRule("server", answer)],
    ] as const) {
      from.send(...["zstar.counted", UNCOUNTED_NAME, "pong"].map((name) => faulty(from.encoding, name)[0]));
      const passed = (await upToMark(from, (mark) => mark, to, "ROUTE-20")).filter(isCounted);
      const actual = passed.length === 0 ? "none" : `${count(passed.length, "message")}: ${describeAll(passed)}`;
      check(passed.length === 1, "RESUME-24", "one counted message in place of the faulty one that counts", actual);
    }
  },
};
