// Cases for how a client resumes after a broken connection.
import { Acceptor } from "../carriers/acceptor.ts";
import { all, type Case, stream, text } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { countingRule, expectAck, expectReplay, type IsCounted } from "../harness/counting.ts";
import { check, NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import { Peer } from "../harness/peer.ts";
import { exchange } from "../harness/replies.ts";
import type { ClientContext } from "../subjects/client.ts";
import { expectOption, UNCOUNTED_NAME } from "../subjects/resumable-session.ts";
import { count, describeAll } from "../wire/describe.ts";
import { chat, type Message, message, olleh, optionOf, sample } from "../wire/message.ts";
import { FAULTY_PATCH, isResend, SNAPSHOT } from "./client-state.ts";
import { faulty } from "./faulty.ts";

const TOKEN = "0f1e2d3c4b5a69788796a5b4c3d2e1f0";
export const OPTIONS = [`resume=${TOKEN}`, "window=60", "id=1", `uncounted=${UNCOUNTED_NAME}`];
const ATTEMPTS = 6;
const WATCH_MS = 8000;
/** How long the runner waits for an attempt that should not come. */
const NO_ATTEMPT_MS = 600;

interface AdmittedClient {
  readonly acceptor: Acceptor;
  readonly peer: Peer;
  readonly isCounted: IsCounted;
}

/** Admits a client that asks for a resume token, and gives it one. */
async function admit(context: ClientContext): Promise<AdmittedClient> {
  const acceptor = await Acceptor.open(context.attempt, context.variant);
  const peer = await context.open(acceptor);
  const hello = await peer.next();
  if (hello === undefined || optionOf(hello, "resume") === undefined) {
    throw new NotApplicable("it does not ask for a resume token");
  }
  await exchange(peer, "CONN-20", [olleh(...OPTIONS)], []);
  return { acceptor, peer, isCounted: countingRule("client", hello) };
}

/** Breaks the connection, and returns the client's next connection and greeting. A client need not reconnect. */
export async function breakOff(
  { attempt, variant }: ClientContext,
  { acceptor, peer }: Omit<AdmittedClient, "isCounted">,
): Promise<[Peer, Message]> {
  peer.breakConnection();
  acceptor.awaitOpen();
  const carrier = await attempt.waitFor(() => acceptor.carriers[1]);
  if (carrier === undefined) throw new NotApplicable("it does not connect again");
  const next = new Peer(attempt, carrier, variant.encoding, "client", "connection 2");
  const hello = await next.next();
  if (hello === undefined || optionOf(hello, "resume") !== TOKEN) throw new NotApplicable("it does not ask to resume");
  return [next, hello];
}

/** Drops each new connection, and returns how many milliseconds the client waited before each one. */
async function timeAttempts({ attempt }: ClientContext, { acceptor, peer }: AdmittedClient): Promise<number[]> {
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

export const clientResumeCases: Case<ClientContext>[] = [
  {
    id: "resume/answers",
    title: "If it has a token, it answers resumeAck with its count of the counted messages",
    requirements: ["RESUME-8"],
    async run(context) {
      const { peer } = await admit(context);
      const ack = message("resumeAck", "i", 0);
      const exempt = [sample("sky", "[3f"), message("objectRemove", "i", 1), message(UNCOUNTED_NAME), message("pong")];
      peer.send(chat("hi"), ...exempt, message("zstar.counted"), ack);
      await expectAck(peer, "RESUME-8", 3);
      peer.send(faulty(peer.encoding, "zstar.counted")[0], ack);
      await expectAck(peer, "RESUME-8", 5);
    },
  },
  {
    id: "resume/resending",
    title: "If it resumes, it gives its handled count, waits for olleh, and resends only what was missed",
    requirements: ["RESUME-5"],
    async run(context) {
      const client = await admit(context);
      const { peer, isCounted } = client;
      // A client with no user sends a counted message only after a faulty patch. The last snapshot stops its requests.
      const patches = [SNAPSHOT, FAULTY_PATCH, SNAPSHOT, FAULTY_PATCH, SNAPSHOT];
      for (const patch of patches) await exchange(peer, "STATE-4", patch, []);
      const [next, hello] = await breakOff(context, client);
      expectOption(hello, "handled", String(patches.flat().length), "RESUME-5");
      await next.next(isCounted, QUIET_MS);
      const early = next.received.filter(isCounted);
      check(early.length === 0, "RESUME-5", "no counted message before olleh", describeAll(early));
      const sent = peer.received.filter(isCounted);
      const handled = sent.length >> 1;
      next.send(olleh(...OPTIONS, "resumed=1", `handled=${handled}`));
      await expectReplay(next, isCounted, sent.slice(handled));
      await exchange(next, "CONN-20", [], []);
      const due = sent.slice(handled).filter(isResend).length;
      const found = next.received.filter(isResend).length;
      check(found === due, "RESUME-5", `stateResend ${count(due, "time")}, as it was missed`, count(found, "time"));
    },
  },
  {
    id: "resume/ended",
    title: "If the server answers its token with error ended, it does not connect again",
    requirements: ["RESUME-15"],
    async run(context) {
      const client = await admit(context);
      const [next] = await breakOff(context, client);
      client.acceptor.awaitOpen();
      next.send(message("error", "ss", "ended", "the game is over"));
      next.halfClose();
      const again = await context.attempt.waitFor(() => client.acceptor.carriers[2], NO_ATTEMPT_MS);
      check(again === undefined, "RESUME-15", "no further attempt", "another connection");
    },
  },
  {
    id: "resume/waiting",
    title: "If it connects again, it waits longer after attempts that fail",
    requirements: ["RESUME-9"],
    on: all(text, stream),
    isSlow: true,
    async run(context) {
      const waits = await timeAttempts(context, await admit(context));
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
