// Cases for how a client counts messages, and goes on with its session after a broken connection.
import type { Acceptor } from "../carriers/acceptor.ts";
import { all, type Case, datagram, stream, text } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { expectAck, expectReliable, expectSameList } from "../harness/counting.ts";
import { check, NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import { type Input, Peer } from "../harness/peer.ts";
import type { Reply } from "../harness/replies.ts";
import type { ClientContext } from "../subjects/client.ts";
import { expectOption, UNCOUNTED_NAME } from "../subjects/resumable-session.ts";
import { delimited } from "../wire/binary.ts";
import { count, describe, describeAll } from "../wire/describe.ts";
import { chat, type Encoding, type Message, message, optionOf, sample } from "../wire/message.ts";
import { endingCases } from "./client-resume-endings.ts";
import { resumedStateCases } from "./client-resume-state.ts";
import { ack, ClientSession, OPTIONS, TOKEN } from "./client-session.ts";
import { faulty } from "./faulty.ts";

export { OPTIONS };

const ATTEMPTS = 6;
const WATCH_MS = 8000;
/** The case with many breaks makes this many, or fewer if the client's waits have taken `BREAKS_MS`. */
const BREAKS = 12;
const BREAKS_MS = 2000;
const COUNTED = message("zstar.counted");
const SCENE = [sample("sky", "[3f"), message("objectRemove", "i", 1)];
const LISTED = ["zstar.first", UNCOUNTED_NAME, "zstar.last"];

/** Breaks the connection, and returns the client's next connection and greeting. A client need not reconnect. */
export async function breakOff(
  { attempt, variant }: ClientContext,
  { acceptor, peer }: { readonly acceptor: Acceptor; readonly peer: Peer },
): Promise<[Peer, Message]> {
  peer.breakConnection();
  acceptor.awaitOpen();
  const carrier = await attempt.waitFor(() => acceptor.carriers[1]);
  if (carrier === undefined) throw new NotApplicable("it does not connect again", "resume");
  const next = new Peer(attempt, carrier, variant.encoding, "client", "connection 2");
  const hello = await next.next();
  if (hello === undefined || optionOf(hello, "resume") !== TOKEN)
    throw new NotApplicable("it does not ask to resume", "resume");
  return [next, hello];
}

/** Drops each new connection, and returns how many milliseconds the client waited before each one. */
async function timeAttempts({ attempt }: ClientContext, { acceptor, peer }: ClientSession): Promise<number[]> {
  const waits: number[] = [];
  peer.breakConnection();
  const deadline = performance.now() + WATCH_MS;
  while (waits.length < ATTEMPTS) {
    const since = performance.now();
    const carrier = await attempt.waitFor(() => acceptor.carriers[waits.length + 1], deadline - since);
    if (carrier === undefined) break;
    waits.push(Math.round(performance.now() - since));
    carrier.drop();
  }
  return waits;
}

/** The kinds of message whose counting is easy to get wrong. `ClientSession` knows which of them count. */
function countingSteps(encoding: Encoding): [name: string, inputs: Input[], replies: Reply[]][] {
  const nameless = encoding === "text" ? "?\n\n" : delimited(Buffer.of(0x80));
  return [
    ["messages that belong to the connection", [message("timeNow", "dd", 0, 0), message("error", "ss", "x", "x")], []],
    ["each name of uncounted", LISTED.map((name) => message(name)), []],
    ["names that resemble those", ["zstar.las", "zstar.firsts", "zstar.Last"].map((name) => message(name)), []],
    ["a wrong signature", [sample("chatMSG", "i")], ["wrong-signature"]],
    ["a wrong direction", [sample("control", "ii")], ["not-allowed"]],
    ["a keyed message with a wrong signature", [sample("sky", "s")], ["wrong-signature"]],
    ["a faulty message with no name", [nameless], [encoding === "text" ? "bad-header" : "bad-frame"]],
    ["many messages in one write", Array(2500).fill(COUNTED), []],
  ];
}

/** Requires what each greeting with a token must repeat from the `first` one, or raise from the `previous` one. */
function expectConsistent(hello: Message, previous: Message, first: Message): void {
  expectSameList(hello, first);
  if (optionOf(first, "room") !== undefined) expectOption(hello, "room", optionOf(first, "room"), "CAR-2");
  const attempt = optionOf(hello, "attempt");
  const before = Number(optionOf(previous, "attempt") ?? 0);
  check(attempt === undefined || Number(attempt) > before, "RESUME-10", `an attempt above ${before}`, describe(hello));
}

export const clientResumeCases: Case<ClientContext>[] = [
  {
    id: "resume/answers",
    title: "If it has a token, it answers resumeAck with its count of the counted messages",
    requirements: ["RESUME-8"],
    async run(context) {
      const { peer } = await ClientSession.start(context);
      peer.send(chat("hi"), ...SCENE, message(UNCOUNTED_NAME), message("pong"), COUNTED, ack(0));
      await expectAck(peer, "RESUME-8", 3);
      peer.send(faulty(peer.encoding, COUNTED.name)[0], ack(0));
      await expectAck(peer, "RESUME-8", 5);
    },
  },
  {
    id: "resume/counting",
    title: "If it has a token, a message's name alone decides whether it counts",
    requirements: ["RESUME-8"],
    async run(context) {
      const session = await ClientSession.start(context, [...OPTIONS, `uncounted=${LISTED.join()}`]);
      for (const [name, inputs, replies] of countingSteps(context.variant.encoding)) {
        session.peer.note(`the next step has ${name}`);
        await session.settle(inputs, "CONN-15", replies);
        await session.expectCount("RESUME-8");
      }
    },
  },
  {
    id: "resume/resending",
    title: "If it resumes, it gives its handled count, waits for olleh, and resends only what was missed",
    requirements: ["RESUME-5"],
    async run(context) {
      const session = await ClientSession.start(context);
      await session.provoke(40);
      const { length } = session.counted;
      // The second connection breaks before the runner has confirmed anything, so the same messages are due again.
      for (const handled of [Math.min(1, length), length >> 1]) {
        expectOption(await session.breakOff(), "handled", String(session.sent), "RESUME-5");
        const early = await session.peer.next(session.isCounted, QUIET_MS / 2);
        check(early === undefined, "RESUME-5", "no counted message before olleh", describeAll(early ? [early] : []));
        await session.resume(handled);
      }
    },
  },
  {
    id: "resume/confirming",
    title: "It forgets only what resumeAck confirms, and ignores a count that is old or too high",
    requirements: ["RESUME-18", "RESUME-5"],
    async run(context) {
      const session = await ClientSession.start(context);
      await session.provoke(6);
      const half = session.counted.length >> 1;
      for (const confirmed of [half >> 1, half, half]) await session.expectCount("RESUME-8", confirmed);
      await session.breakOff();
      await session.resume(half);
      for (const impossible of [half >> 1, 2 ** 20, -1]) await session.expectCount("RESUME-18", impossible);
      await session.breakOff();
      await session.resume(half, "RESUME-18");
    },
  },
  {
    id: "resume/cut-short",
    title: "It neither counts nor keeps a message that a break or a close cuts short",
    requirements: ["RESUME-19"],
    async run(context) {
      const session = await ClientSession.start(context);
      for (const way of ["a break", "a close"]) {
        const { peer } = session;
        await session.settle([COUNTED]);
        peer.sendStart(peer.encode(chat(`cut short by ${way}`)).subarray(0, -8));
        // A reset destroys what the client has not read yet, and the case would then prove nothing.
        await context.attempt.pause(QUIET_MS / 4);
        if (way === "a close") {
          peer.halfClose();
          await peer.closes(QUIET_MS);
          if (peer.received.some(({ name }) => name === "bye")) return;
        }
        expectOption(await session.breakOff(), "handled", String(session.sent), "RESUME-19");
        await session.resume(undefined, "RESUME-19");
      }
    },
  },
  {
    id: "resume/many-breaks",
    title: "Its token, its count and its options last through many breaks and unanswered attempts",
    requirements: ["RESUME-20", "RESUME-17", "RESUME-25", "RESUME-10", "RESUME-6"],
    async run(context) {
      const session = await ClientSession.start(context, [...OPTIONS, "room=cellar"], "cellar");
      const first = session.hello;
      const deadline = performance.now() + BREAKS_MS;
      // The client's first wait is within the timeout, but its later ones can be longer (RESUME-9).
      const patienceMs = 4 * context.attempt.timeoutMs;
      for (let breaks = 0; breaks < BREAKS && (breaks < 3 || performance.now() < deadline); breaks++) {
        const previous = session.hello;
        const hello = breaks === 0 ? await session.breakOff() : await session.reconnect(patienceMs);
        const actual = hello === undefined ? "no connection" : describe(hello);
        const isResuming = hello !== undefined && optionOf(hello, "resume") === TOKEN;
        check(isResuming, "RESUME-25", `a greeting with its token after break ${breaks + 1}`, actual);
        expectOption(hello, "handled", String(session.sent), "RESUME-20");
        expectConsistent(hello, previous, first);
        // The second attempt gets no answer.
        if (breaks === 1) continue;
        await session.resume();
        await session.settle(SCENE);
        await session.expectCount(breaks === 0 ? "RESUME-6" : "RESUME-20");
      }
    },
  },
  {
    id: "resume/reliable",
    title: "If it has a token, it sends no counted message as unreliable",
    requirements: ["RESUME-16"],
    on: datagram,
    async run(context) {
      const session = await ClientSession.start(context);
      await session.settle([message("controlDef", "ssiiii", "generic.thrust", "go", 1, -1, 1, 1)]);
      await context.attempt.pause();
      expectReliable(session.peer, session.isCounted);
    },
  },
  ...resumedStateCases,
  ...endingCases,
  {
    id: "resume/waiting",
    title: "If it connects again, it waits longer after attempts that fail",
    requirements: ["RESUME-9"],
    on: all(text, stream),
    isSlow: true,
    async run(context) {
      const waits = await timeAttempts(context, await ClientSession.start(context));
      if (waits.length < 4) {
        throw new NotApplicable(`it makes ${count(waits.length, "attempt")} in ${WATCH_MS / 1000} s`);
      }
      const later = waits.slice(2).sort((one, other) => one - other);
      if ((later[later.length >> 1] as number) > 1.1 * Math.min(...waits.slice(0, 2)) + 10) return;
      // Random delays can look like this by chance, but not in every attempt, so the case is retried.
      throw new RetryCase(new Violation("RESUME-9", "waits that grow", `waits of ${waits.join(", ")} ms`));
    },
  },
];
