// Cases for how a server resumes a player after a broken connection.
import type { Case } from "../case.ts";
import { expectAck, expectReplay } from "../harness/counting.ts";
import { check, NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { collect, explainEnding, sendWithBarrier } from "../harness/replies.ts";
import { entries } from "../standard/catalogue.ts";
import { expectOlleh } from "../subjects/connector.ts";
import { expectOption, ResumableSession, UNCOUNTED_NAME } from "../subjects/resumable-session.ts";
import type { ServerContext } from "../subjects/server.ts";
import { count, describe, describeAll } from "../wire/describe.ts";
import { chat, type Message, mentions, message, optionOf, sameContent } from "../wire/message.ts";
import { faulty } from "./faulty.ts";
import { resumeCountCases } from "./resume-counts.ts";
import { alter, findWeakness } from "./tokens.ts";

/** A message that no game knows, so its only effect is to raise the count of handled messages. */
const COUNTED = message("zstar.counted");
const TOKENS = 4;
const ACK_MS = 1000;

/** Returns a message's key, or undefined if it is not a keyed message. The aspect of a removal is null. */
export function keyOf({ name, values }: Message): { entity: string; aspect: string | null } | undefined {
  const { key, fields = [] } = entries.get(name) ?? {};
  if (!key) return undefined;
  const id = typeof key.id === "number" ? key.id : values[fields.findIndex((field) => field.name === key.id)];
  return { entity: `${key.family} ${id}`, aspect: key.aspect };
}

/** Requires, for each missed keyed message, a message with the same key or a removal of it. The values may be newer. */
async function expectScene(peer: Peer, missed: readonly Message[]): Promise<void> {
  const owed = new Map<string, Map<string | null, Message>>();
  for (const one of missed) {
    const key = keyOf(one);
    if (key !== undefined) owed.set(key.entity, (owed.get(key.entity) ?? new Map()).set(key.aspect, one));
  }
  await peer.rewind().next((one) => {
    const { entity = "", aspect = null } = keyOf(one) ?? {};
    owed.get(entity)?.delete(aspect);
    if (aspect === null || owed.get(entity)?.size === 0) owed.delete(entity);
    return owed.size === 0;
  });
  if (owed.size === 0) return;
  const lacking = [...owed.values()].flatMap((aspects) => [...aspects.values()]);
  const expected = `these messages again, or newer ones with the same keys: ${describeAll(lacking)}`;
  throw explainEnding(peer, new Violation("RESUME-6", expected, `none of them: ${peer.silence()}`));
}

export const resumeCases: Case<ServerContext>[] = [
  {
    id: "resume/unasked",
    title: "It gives no token to a client that has not asked for one",
    requirements: ["RESUME-1"],
    async run(context) {
      if (optionOf(context.hello(), "resume") !== undefined) throw new NotApplicable("your options ask for a token");
      const peer = await context.join();
      expectOption(expectOlleh(peer), "resume", undefined, "RESUME-1");
      peer.leave();
      // The check above proves nothing if the server never gives tokens. This call then makes the case not applicable.
      await ResumableSession.start(context);
    },
  },
  {
    id: "resume/tokens",
    title: "Its resume tokens are long, and differ widely from each other",
    requirements: ["RESUME-1"],
    async run(context) {
      const tokens: string[] = [];
      while (tokens.length < TOKENS) {
        const { token, peer } = await ResumableSession.start(context);
        tokens.push(token);
        peer.leave();
      }
      const weakness = findWeakness(tokens);
      check(weakness === undefined, "RESUME-1", "128 random bits in each token", weakness ?? "");
    },
  },
  {
    id: "resume/break",
    title: "After a break, and after a close with no bye, the same player can resume",
    requirements: ["RESUME-3"],
    async run(context) {
      const session = await ResumableSession.start(context);
      for (const way of ["a break", "a close"]) {
        const { peer } = session;
        await session.settle();
        if (way === "a break") {
          peer.breakConnection();
          // Let the server notice the break. Otherwise this would test the same thing as resume/takeover.
          await context.attempt.pause();
        } else {
          peer.halfClose();
          await peer.closes();
          if (peer.received.some(({ name }) => name === "bye")) return;
        }
        if (await session.resume()) continue;
        throw new NotApplicable(`it forgets a player right after ${way}; check that RESUME-2 lets your game do so`);
      }
      await session.settle();
    },
  },
  {
    id: "resume/takeover",
    title: "Resuming a session closes its old connection",
    requirements: ["RESUME-3"],
    async run(context) {
      const session = await ResumableSession.start(context);
      const old = session.peer;
      old.followsClose = false;
      await session.settle();
      if (!(await session.resume())) {
        // A game may remove a player at any moment, but hardly at this one in every attempt, so the case is retried.
        throw new RetryCase(
          new Violation("RESUME-3", "resumed=1 for a player that is still connected", "a new player"),
        );
      }
      old.send(COUNTED);
      check(await old.closes(), "RESUME-3", "a close of the first connection", "it is still open");
      await session.settle();
      session.peer.note("the message on the first connection came too late to be handled");
      expectOption(await session.breakAndResume(), "handled", "0", "RESUME-3");
    },
  },
  {
    id: "resume/handled",
    title: "It counts unknown and faulty messages, but none that is exempt, over all connections",
    requirements: ["RESUME-3"],
    async run(context) {
      const session = await ResumableSession.start(context);
      const exempt = [
        message(UNCOUNTED_NAME),
        message("resumeAck", "i", 0),
        message("timeAsk", "d", 1),
        message("pong"),
      ];
      await session.settle([COUNTED, ...exempt, COUNTED]);
      expectOption(await session.breakAndResume(), "handled", "2", "RESUME-3");
      const [input, code] = faulty(context.variant.encoding, COUNTED.name);
      await session.settle([input], [code]);
      expectOption(await session.breakAndResume(), "handled", "3", "RESUME-3");
    },
  },
  {
    id: "resume/unknown-token",
    title: "A token that it has not given, or a count that it has not reached, makes a new player",
    requirements: ["RESUME-4"],
    async run(context) {
      const session = await ResumableSession.start(context);
      session.peer.leave();
      const unknown = alter(session.token);
      const peer = await session.offer(unknown, 0);
      const [first] = peer.received;
      if (first?.name !== "olleh") {
        // The server may be refusing everyone. This call then makes the case not applicable.
        await ResumableSession.start(context);
        throw new RetryCase(new Violation("RESUME-4", "olleh", first === undefined ? peer.silence() : describe(first)));
      }
      check(optionOf(first, "resumed") !== "1", "RESUME-4", "olleh without resumed=1", describe(first));
      check(
        optionOf(first, "resume") !== unknown,
        "RESUME-4",
        "a new token that the server has generated",
        "the runner's token",
      );
      peer.leave();
      const kept = await ResumableSession.start(context);
      const [answer] = (await kept.offer(kept.token, 2 ** 30)).received;
      const isResumed = answer !== undefined && optionOf(answer, "resumed") === "1";
      check(!isResumed, "RESUME-4", "no resumed=1, since it has not sent that many messages", "resumed=1");
    },
  },
  {
    id: "resume/replay",
    title: "It sends again exactly the counted messages that were missed",
    requirements: ["RESUME-5"],
    async run(context) {
      const session = await ResumableSession.start(context);
      const marker = context.attempt.marker();
      const lines = [1, 2, 3].map((line) => chat(`${marker}-${line}`));
      await collect(session.peer, sendWithBarrier(session.peer, lines));
      // A game may answer on a later tick.
      await context.attempt.pause();
      const sent = session.counted;
      if (sent.length === 0) throw new NotApplicable("it has sent no counted message");
      const echoes = sent.filter((one) => mentions(one, marker));
      // Resume in the middle of the echoed lines. They all differ, so a gap or a repeat is easy to see.
      const middle = echoes.length > 1 ? sent.indexOf(echoes[1] as never) : sent.length >> 1;
      for (const handled of [middle, sent.length]) {
        await session.breakAndResume(handled);
        await expectReplay(session.peer, session.isCounted, sent.slice(handled));
        await session.settle();
        const repeats = session.counted.slice(sent.length).filter((one) => echoes.some((old) => sameContent(one, old)));
        check(repeats.length === 0, "RESUME-5", "each message once", `a repeat of ${describeAll(repeats)}`);
      }
    },
  },
  {
    id: "resume/scene",
    title: "It sends again the keyed messages and removals that were missed",
    requirements: ["RESUME-6"],
    async run(context) {
      const session = await ResumableSession.start(context);
      await session.settle();
      const { received } = session.peer;
      const firstKeyed = received.findIndex((one) => keyOf(one) !== undefined);
      if (firstKeyed < 0) throw new NotApplicable(`its first ${count(received.length, "message")} hold no scene`);
      await session.breakAndResume(received.slice(0, firstKeyed).filter(session.isCounted).length);
      await expectScene(session.peer, received);
    },
  },
  ...resumeCountCases,
  {
    id: "resume/acks",
    title: "It acknowledges what it has handled",
    requirements: ["RESUME-7"],
    isSlow: true,
    async run(context) {
      const session = await ResumableSession.start(context);
      await session.settle([COUNTED, message(UNCOUNTED_NAME), COUNTED]);
      await expectAck(session.peer, "RESUME-7", 2, ACK_MS + context.attempt.timeoutMs);
    },
  },
];
