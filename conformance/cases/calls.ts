// Cases for calls. The runner knows none of a game's own calls, so it uses `describe`, and names that no game has.
import type { Case } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { describeUpToSilence, exchange, expectBefore, sendWithBarrier } from "../harness/replies.ts";
import { vectors } from "../standard/vectors.ts";
import type { ClientContext } from "../subjects/client.ts";
import { expectOlleh } from "../subjects/connector.ts";
import { ResumableSession } from "../subjects/resumable-session.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describe, describeAll, quote } from "../wire/describe.ts";
import { type Message, message, olleh, optionOf } from "../wire/message.ts";

export const NO_SUCH_CALL = "zstar.no-such-call";
/** Names that find something in a careless server's table of calls. */
export const UNKNOWN_NAMES = [NO_SUCH_CALL, "constructor", "__proto__", "toString", ""];

export const call = (id: number, name: string, input = "null"): Message => message("call", "iss", id, name, input);
export const isAnswer = ({ name }: Message): boolean => name === "result" || name === "refusal";
export const offersCalls = (peer: Peer): boolean => optionOf(expectOlleh(peer), "calls") === "1";

/** Waits for a number of answers, whatever their ids are. */
export async function nextAnswers(peer: Peer, total: number, requirement: string): Promise<Message[]> {
  const answers: Message[] = [];
  while (answers.length < total) {
    const answer = await peer.next(isAnswer);
    check(answer !== undefined, requirement, "an answer to each call", describeUpToSilence(peer, answers));
    answers.push(answer);
  }
  return answers;
}

/** Requires one answer for each of these ids, in any order. */
export function expectIds(answers: readonly Message[], ids: readonly number[], requirement: string): void {
  const sorted = (list: readonly unknown[]): string => list.map(String).sort().join(", ");
  const isSame = sorted(answers.map(({ values }) => values[0])) === sorted(ids);
  check(isSame, requirement, `one answer for each of the ids ${ids.join(", ")}`, describeAll(answers));
}

export function expectRefusal(answer: Message, code: string, requirement: string, cause: string): void {
  const isRefused = answer.name === "refusal" && answer.values[1] === code;
  check(isRefused, requirement, `the refusal ${code} for ${cause}`, describe(answer));
}

export function parseResult(result: Message, requirement: string): unknown {
  try {
    return JSON.parse(result.values[1] as string);
  } catch {
    check(false, requirement, "JSON in the result", describe(result));
  }
}

async function joinToCall(context: ServerContext): Promise<Peer> {
  const peer = await context.join();
  if (!offersCalls(peer)) throw new NotApplicable("it offers no calls", "calls");
  return peer;
}

async function answerTo(peer: Peer, sent: Message): Promise<Message> {
  peer.send(sent);
  const answers = await nextAnswers(peer, 1, "CALL-3");
  expectIds(answers, [sent.values[0] as number], "CALL-3");
  return answers[0] as Message;
}

/** Joins, and returns the result of `describe`. It is the only call that the runner can make with no effect. */
async function joinAndDescribe(context: ServerContext): Promise<[Peer, Message]> {
  const peer = await joinToCall(context);
  const answer = await answerTo(peer, call(1, "describe"));
  if (answer.name !== "result") throw new NotApplicable("it refuses describe");
  return [peer, answer];
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const serverCallCases: Case<ServerContext>[] = [
  {
    id: "calls/one-answer",
    title: "Each call gets one answer with its id, whatever the id is",
    requirements: ["CALL-3"],
    async run(context) {
      const peer = await joinToCall(context);
      const ids = [0, -1, 2 ** 31 - 1, -(2 ** 31), 5, 5];
      peer.send(...ids.map((id, at) => call(id, at % 2 === 0 ? "describe" : NO_SUCH_CALL)));
      await nextAnswers(peer, ids.length, "CALL-3");
      await exchange(peer, "CONN-20", [], []);
      expectIds(peer.received.filter(isAnswer), ids, "CALL-3");
    },
  },
  {
    id: "calls/signature",
    title: "A call can leave out its input or have extra items, and any other signature is an error",
    requirements: ["CALL-1"],
    async run(context) {
      const peer = await joinToCall(context);
      await exchange(peer, "CALL-1", [message("call", "ss", "1", "describe")], ["wrong-signature"]);
      await answerTo(peer, message("call", "is", 2, "describe"));
      await answerTo(peer, message("call", "issi", 3, "describe", "null", 0));
      expectIds(peer.received.filter(isAnswer), [2, 3], "CALL-1");
    },
  },
  {
    id: "calls/unknown-name",
    title: "A call that it does not know is refused with unknown-call",
    requirements: ["CALL-6"],
    async run(context) {
      const peer = await joinToCall(context);
      for (const [id, name] of UNKNOWN_NAMES.entries())
        expectRefusal(await answerTo(peer, call(id, name)), "unknown-call", "CALL-6", `the name ${quote(name)}`);
    },
  },
  {
    id: "calls/bad-input",
    title: "An input that is not JSON is refused with invalid-input, and deep JSON does no harm",
    requirements: ["CALL-7"],
    async run(context) {
      const [peer] = await joinAndDescribe(context);
      for (const [id, { input, verdict }] of vectors("calls").entries()) {
        const answer = await answerTo(peer, call(id, "describe", input));
        if (verdict === "refuse") expectRefusal(answer, "invalid-input", "CALL-7", `the input ${quote(input)}`);
      }
      expectRefusal(await answerTo(peer, call(0, "describe", "[".repeat(30_000))), "invalid-input", "CALL-7", "[[[...");
    },
  },
  {
    id: "calls/describe",
    title: "describe gives the game's name, messages, calls, controls and state",
    requirements: ["CALL-4", "CALL-5", "CALL-11"],
    async run(context) {
      const [, answer] = await joinAndDescribe(context);
      const game = parseResult(answer, "CALL-4");
      check(isObject(game), "CALL-11", "an object", describe(answer));
      const { name, messages, calls, controls, state } = game;
      const isWhole = typeof name === "string" && isObject(messages) && isObject(calls) && isObject(controls);
      check(isWhole, "CALL-11", "a name, and objects for messages, calls and controls", describe(answer));
      const hasType = state === null || (isObject(state) && typeof state.type === "string");
      check(hasType, "CALL-11", "a state that is null or has a type", describe(answer));
      const dotless = Object.keys(calls).filter((own) => !own.includes("."));
      check(dotless.length === 0, "CALL-5", "a dot in the name of each call", dotless.map(quote).join(", "));
    },
  },
  {
    id: "calls/resume",
    title: "An answer that a break has lost comes again, and only once",
    requirements: ["CALL-10"],
    async run(context) {
      const session = await ResumableSession.start(context);
      if (!offersCalls(session.peer)) throw new NotApplicable("it offers no calls", "calls");
      const handled = session.counted.length;
      await answerTo(session.peer, call(1, NO_SUCH_CALL));
      session.peer.breakConnection();
      if ((await session.resume(handled)) === undefined) throw new NotApplicable("it does not resume");
      const { peer } = session;
      check(offersCalls(peer), "CALL-10", "calls=1 in the olleh of a resume too", describe(expectOlleh(peer)));
      await expectBefore(peer, sendWithBarrier(peer, []), "CONN-20", []);
      expectIds(peer.received.filter(isAnswer), [1], "CALL-10");
    },
  },
];

export const clientCallCases: Case<ClientContext>[] = [
  {
    id: "calls/stray-answer",
    title: "It ignores an answer to a call that it has not made",
    requirements: ["CALL-9"],
    async run(context) {
      const peer = await context.join(olleh("calls=1"));
      const strays = [message("result", "is", -7, "{}"), message("refusal", "iss", -7, "internal", "only a test")];
      await exchange(peer, "CALL-9", strays, []);
    },
  },
  {
    id: "calls/not-offered",
    title: "It makes no call to a server that offers none",
    requirements: ["CALL-2"],
    async run(context) {
      const peer = await context.join();
      await exchange(peer, "CONN-20", [], []);
      const calls = peer.received.filter(({ name, signature }) => name === "call" && signature.startsWith("is"));
      check(calls.length === 0, "CALL-2", "no call", describeAll(calls));
    },
  },
];
