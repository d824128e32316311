// Cases for what a client does when its session cannot go on, and for what it must not carry into the next one.
import type { Case } from "../case.ts";
import { check, NotApplicable, Violation } from "../harness/outcomes.ts";
import { collect, describeUpToSilence, sendWithBarrier } from "../harness/replies.ts";
import type { ClientContext } from "../subjects/client.ts";
import { expectOption, UNCOUNTED_NAME } from "../subjects/resumable-session.ts";
import { count, describe, describeAll } from "../wire/describe.ts";
import { type Message, message, optionOf } from "../wire/message.ts";
import { ClientSession, TOKEN } from "./client-session.ts";

const NEXT_TOKEN = "k3J9-vQ2_mX7pL0aZ5cR8wYe.bWFpbg";
const NEXT_UNCOUNTED = "zstar.other";
const NEXT_OPTIONS = [`resume=${NEXT_TOKEN}`, "window=60", "id=2", `uncounted=${NEXT_UNCOUNTED}`];

/** Answers a greeting that has a token with a new session. A client need not stay as a new player. */
export async function startAnew(session: ClientSession, options = NEXT_OPTIONS): Promise<void> {
  const { peer } = session;
  const { isComplete } = await collect(peer, sendWithBarrier(peer, [session.begin(options)]));
  // The second ping shows that the client has not begun to close since it answered the first.
  const hasStayed = isComplete && (await collect(peer, sendWithBarrier(peer, []))).isComplete;
  if (hasStayed) return;
  check(peer.ending !== undefined, "CONN-20", "a pong in the new session", describeUpToSilence(peer, []));
  throw new NotApplicable("it leaves when it cannot resume");
}

/** Requires that the client does not come back with the token of the first session. */
async function expectTokenDropped(session: ClientSession, requirement: string): Promise<void> {
  const hello = await session.watchForAttempt();
  if (hello === undefined || optionOf(hello, "resume") !== TOKEN) return;
  throw new Violation(requirement, "no greeting with the token of the session that has ended", describe(hello));
}

/** Sends a last message, and closes in good order, so that the client is sure to get the message. */
async function closeWith({ peer }: ClientSession, last: Message): Promise<void> {
  peer.send(last);
  peer.halfClose();
  await peer.closes();
}

export const endingCases: Case<ClientContext>[] = [
  {
    id: "resume/new-session",
    title: "After a refused resume it starts its counts again, and drops its old token and messages",
    requirements: ["RESUME-22"],
    async run(context) {
      const session = await ClientSession.start(context);
      await session.provoke(6);
      await session.expectCount("RESUME-8", session.counted.length >> 1);
      await session.breakOff();
      // Only `resumed=1` resumes, even beside a count from which the client could go on.
      await startAnew(session, [...NEXT_OPTIONS, "resumed=0", `handled=${session.counted.length}`]);
      // One request can be a new one, since a client can ask for a snapshot at any time (STATE-6).
      const actual = `stateResend ${count(session.requests, "time")}`;
      check(session.requests <= 1, "RESUME-22", "no message of the old session", actual);
      await session.settle([message(UNCOUNTED_NAME), message(UNCOUNTED_NAME), message(NEXT_UNCOUNTED)]);
      await session.expectCount("RESUME-22");
      await session.provoke(2);
      const hello = await session.reconnect();
      if (hello === undefined || optionOf(hello, "resume") === "new") return;
      expectOption(hello, "resume", NEXT_TOKEN, "RESUME-22");
      expectOption(hello, "handled", String(session.sent), "RESUME-22");
      await session.resume(session.counted.length >> 1, "RESUME-22");
    },
  },
  {
    id: "resume/no-new-token",
    title: "After a new session that has no token, it does not offer the old one",
    requirements: ["RESUME-22"],
    async run(context) {
      const session = await ClientSession.start(context);
      await session.breakOff();
      await startAnew(session, []);
      await expectTokenDropped(session, "RESUME-22");
    },
  },
  {
    id: "resume/impossible-count",
    title: "It does not go on with a session if the server's count is too high or missing",
    requirements: ["RESUME-21"],
    async run(context) {
      for (const options of [[`handled=${2 ** 20}`], []]) {
        const session = await ClientSession.start(context);
        await session.provoke(2);
        await session.breakOff();
        const { peer } = session;
        peer.send(session.resumed(...options));
        await peer.next(session.isCounted);
        const sent = peer.received.filter(session.isCounted);
        check(sent.length === 0, "RESUME-21", "no counted message", describeAll(sent));
        check(peer.ending !== undefined, "RESUME-21", "a close", "it is still open");
        await context.launched?.stop();
      }
    },
  },
  {
    id: "resume/ended",
    title: "If the server answers its token with error ended, it does not connect again",
    requirements: ["RESUME-15"],
    async run(context) {
      const session = await ClientSession.start(context);
      await session.breakOff();
      await closeWith(session, message("error", "ss", "ended", "the game is over"));
      check((await session.watchForAttempt()) === undefined, "RESUME-15", "no further attempt", "another connection");
    },
  },
  {
    id: "resume/after-bye",
    title: "It does not try to resume a session that has ended with bye",
    requirements: ["RESUME-23"],
    async run(context) {
      const session = await ClientSession.start(context);
      await closeWith(session, message("bye", "s", "the test is over"));
      await expectTokenDropped(session, "RESUME-23");
    },
  },
];
