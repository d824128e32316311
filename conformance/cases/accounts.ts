// Cases for takeovers. No greeting says whether a server has them, so each case first needs one that works.
import type { Case } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check, NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { describeUpToSilence, exchange, explainEnding } from "../harness/replies.ts";
import { isPatchMessage } from "../state/replica.ts";
import { type Answer, greet, quit } from "../subjects/lobby-greeting.ts";
import { expectOption, ResumableSession } from "../subjects/resumable-session.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describe, describeAll } from "../wire/describe.ts";
import { chat, type Message, mentions, message, optionOf } from "../wire/message.ts";
import { call, isAnswer, NO_SUCH_CALL, nextAnswers, offersCalls } from "./calls.ts";
import { keyOf } from "./resume.ts";
import { alter } from "./tokens.ts";

/** Greets in the room of a session, which a login may have chosen, and asks for a resume token. */
function comeAgain(context: ServerContext, { olleh }: ResumableSession, ...options: string[]): Promise<Answer> {
  const room = optionOf(olleh, "room");
  return greet(context, ...(room === undefined ? [] : [`room=${room}`]), "resume=new", ...options);
}

/** Takes over the player of a session by its token. The case is not applicable if the server does not let it. */
async function takeOver(context: ServerContext, session: ResumableSession): Promise<Answer> {
  const answer = await comeAgain(context, session, `takeover=${session.token}`);
  if (!answer.isTakeover) throw new NotApplicable("it has no takeovers", "accounts");
  return answer;
}

function tokenOf({ first }: Answer): string {
  const token = optionOf(first, "resume");
  if (token === undefined) throw new NotApplicable("it gives no resume token after a takeover");
  return token;
}

/**
 * Breaks the connection of a takeover, and requires another takeover for a greeting with these options. A server can
 * forget a player at a break (RESUME-2), so it is at fault only if the player can still resume.
 */
async function expectTakeoverAfterBreak(
  context: ServerContext,
  session: ResumableSession,
  holder: Answer,
  requirement: string,
  ...options: string[]
): Promise<void> {
  holder.peer.breakConnection();
  const next = await comeAgain(context, session, ...options);
  if (next.isTakeover) return expectOption(next.first, "id", optionOf(holder.first, "id"), "ACCOUNT-4");
  const { first } = await comeAgain(context, session, `resume=${tokenOf(holder)}`, "handled=0");
  if (optionOf(first, "resumed") !== "1") throw new NotApplicable("it forgets a player right after a break");
  throw new Violation(requirement, "olleh with takeover=1, since it keeps the player", describe(next.first));
}

/** Applies a keyed message or a removal to a scene, which holds one message for each id of each family. */
function draw(scene: Map<string, Message>, one: Message): void {
  const key = keyOf(one);
  if (key?.aspect === null) scene.delete(key.entity);
  else if (key !== undefined) scene.set(key.entity, one);
}

/** Requires that the new client hears of everything that the old one got on joining, and that it still had at the end. */
async function expectScene(old: Peer, peer: Peer): Promise<void> {
  const owed = new Map<string, Message>();
  const joinedAt = old.received.findIndex(({ name }) => name === "pong");
  for (const [at, one] of old.received.entries()) {
    if (at < joinedAt || keyOf(one)?.aspect === null) draw(owed, one);
  }
  peer.rewind();
  // A budget can spread a scene over time, so the runner waits for as long as parts of it keep coming.
  while (owed.size > 0) {
    if (await peer.next((one) => owed.delete(keyOf(one)?.entity ?? ""), QUIET_MS)) continue;
    // The game may have removed something at the moment of the takeover, but hardly in every attempt.
    const expected = `the player's scene, with ${describeAll([...owed.values()])}`;
    throw new RetryCase(new Violation("ACCOUNT-4", expected, "a scene without that"));
  }
}

async function expectSnapshot(old: Peer, peer: Peer): Promise<void> {
  if (!old.received.some(isPatchMessage)) return;
  const first = await peer.rewind().next(isPatchMessage);
  if (first?.name === "stateReset") return;
  const actual = first === undefined ? describeUpToSilence(peer, []) : describe(first);
  throw explainEnding(peer, new Violation("ACCOUNT-4", "a snapshot, which starts with stateReset", actual));
}

export const accountCases: Case<ServerContext>[] = [
  {
    id: "accounts/same-player",
    title: "A client that takes a player over gets its id, its room, its scene and a snapshot",
    requirements: ["ACCOUNT-4"],
    async run(context) {
      const session = await ResumableSession.start(context);
      await exchange(session.peer, "CONN-20", [], []);
      const { peer, first } = await takeOver(context, session);
      for (const key of ["id", "room"]) expectOption(first, key, optionOf(session.olleh, key), "ACCOUNT-4");
      expectOption(first, "resumed", undefined, "ACCOUNT-4");
      await exchange(peer, "CONN-20", [], []);
      await expectSnapshot(session.peer, peer);
      // The old connection's last removals may still be on their way.
      await session.peer.closes();
      await expectScene(session.peer, peer);
    },
  },
  {
    id: "accounts/old-session",
    title: "A takeover ends the old session with bye, and for good",
    requirements: ["ACCOUNT-5"],
    async run(context) {
      const session = await ResumableSession.start(context);
      const old = session.peer;
      old.followsClose = false;
      // The runner acknowledges nothing, so the server still keeps this answer when the takeover comes.
      if (offersCalls(old)) {
        old.send(call(1, NO_SUCH_CALL));
        await nextAnswers(old, 1, "CALL-3");
      }
      const { peer } = await takeOver(context, session);
      const marker = context.attempt.marker();
      old.send(chat(marker));
      const bye = await old.next(({ name }) => name === "bye");
      check(bye !== undefined, "ACCOUNT-5", "bye on the old connection", `none: ${old.silence()}`);
      await exchange(peer, "CONN-20", [], []);
      const echoes = peer.received.filter((one) => mentions(one, marker));
      check(echoes.length === 0, "ACCOUNT-5", "no effect of the old connection's chat", describeAll(echoes));
      const answers = offersCalls(old) ? peer.received.filter(isAnswer) : [];
      check(answers.length === 0, "ACCOUNT-5", "no answer to the old session's call", describeAll(answers));
      const { first } = await comeAgain(context, session, `resume=${session.token}`, "handled=0");
      check(optionOf(first, "resumed") !== "1", "ACCOUNT-5", "no resume of the old session", describe(first));
    },
  },
  {
    id: "accounts/tokens",
    title: "Only a player's current resume token takes it over, also after a break",
    requirements: ["ACCOUNT-3", "ACCOUNT-2"],
    async run(context) {
      const session = await ResumableSession.start(context);
      const holder = await takeOver(context, session);
      await exchange(holder.peer, "ACCOUNT-5", [message("resumeAck", "i", 0)], []);
      const plain = await comeAgain(context, session);
      if (plain.isTakeover) throw new NotApplicable("the runner's account takes the player over, with any token");
      await quit(plain.peer);
      for (const token of [alter(tokenOf(holder)), session.token]) {
        const { peer, first, isAdmitted, isTakeover } = await comeAgain(context, session, `takeover=${token}`);
        const expected = `the same as with no takeover: ${describe(plain.first)}`;
        check(!isTakeover, "ACCOUNT-3", expected, describe(first));
        // A room can fill up or lock at any moment, but hardly at this one in every attempt.
        if (plain.isAdmitted && !isAdmitted) throw new RetryCase(new Violation("ACCOUNT-3", expected, describe(first)));
        await quit(peer);
        await exchange(holder.peer, "ACCOUNT-3", [], []);
      }
      await expectTakeoverAfterBreak(context, session, holder, "ACCOUNT-2", `takeover=${tokenOf(holder)}`);
    },
  },
  {
    id: "accounts/same-account",
    title: "An account gets its player back, but not by reconnecting, and no other account gets it",
    requirements: ["ACCOUNT-1", "ACCOUNT-6", "ACCOUNT-3"],
    async run(context) {
      if (optionOf(context.hello(), "token") === undefined) throw new NotApplicable("the runner has no token");
      const left = await ResumableSession.start(context);
      await quit(left.peer);
      const session = await ResumableSession.start(context);
      const holder = await comeAgain(context, session);
      if (!holder.isTakeover) throw new NotApplicable("a second greeting with the token takes no player over");
      for (const { token } of [session, left]) {
        const stale = await comeAgain(context, session, `resume=${token}`, "handled=0");
        check(!stale.isAdmitted, "ACCOUNT-6", "a refusal, since that session has ended", describe(stale.first));
      }

      const otherToken = `token=${context.attempt.marker()}`;
      const stranger = await comeAgain(context, session, otherToken);
      if (stranger.isTakeover) throw new NotApplicable("its login does not take the account from the token");
      await quit(stranger.peer);
      const thief = await comeAgain(context, session, otherToken, `takeover=${tokenOf(holder)}`);
      check(!thief.isTakeover, "ACCOUNT-3", "no takeover with another account's token", describe(thief.first));
      await quit(thief.peer);
      await expectTakeoverAfterBreak(context, session, holder, "ACCOUNT-1");
    },
  },
];
