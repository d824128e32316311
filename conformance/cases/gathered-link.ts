// Cases for a server that accepts a gathered link, on which one connection carries many players.
import type { Case } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { describeUpToSilence } from "../harness/replies.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describe, describeAll } from "../wire/describe.ts";
import {
  chat,
  isGreeting,
  type Message,
  message,
  optionOf,
  type Pair,
  ping,
  routed,
  samePair,
} from "../wire/message.ts";

const ADA: Pair = { address: 7, port: 1 };
const BOB: Pair = { address: 7, port: 2 };

async function gather(context: ServerContext): Promise<Peer> {
  const { gatherToken } = context.settings;
  if (gatherToken === undefined) throw new NotApplicable("no token for a gathered link was given (--gather-token)");
  const link = await context.open("sessions");
  link.send(message("hello", "s[*s", context.settings.name, ["gather=1", `token=${gatherToken}`]));
  const first = await link.next();
  if (first?.name === "olleh" && optionOf(first, "gather") === "sessions") return link;
  throw new NotApplicable(`it does not say gather=sessions, but ${first === undefined ? "nothing" : describe(first)}`);
}

async function expectFor(
  link: Peer,
  pair: Pair,
  name: string,
  matches: (message: Message) => boolean,
): Promise<Message> {
  const found = await link.next((one) => samePair(one, pair) && matches(one));
  check(
    found !== undefined,
    "ROUTE-17",
    `${name} with the pair ${pair.address} ${pair.port}`,
    describeUpToSilence(link, []),
  );
  return found;
}

async function admit(context: ServerContext, link: Peer, pair: Pair): Promise<void> {
  link.send(routed(pair, context.hello([], `${context.settings.name}-${pair.port}`)));
  const answer = await expectFor(link, pair, "olleh or error", () => true);
  if (answer.name === "error") throw new NotApplicable(`it answers ${describe(answer)}`);
  check(isGreeting(answer), "ROUTE-17", "olleh or error, as the player's first message", describe(answer));
  link.send(routed(pair, ping("i", pair.port)));
  await expectFor(link, pair, "a pong", ({ name, values }) => name === "pong" && values[0] === pair.port);
}

export const sessionCases: Case<ServerContext>[] = [
  {
    id: "gathered/uninvited",
    title: "It accepts no gathered link without a token",
    requirements: ["ROUTE-15"],
    async run(context) {
      const peer = await context.open("sessions");
      peer.send(message("hello", "s[*s", context.settings.name, ["gather=1"]));
      const first = await peer.next();
      if (first === undefined && peer.ending !== undefined) {
        throw new NotApplicable("it closes the connection with no answer");
      }
      check(first !== undefined, "CONN-5", "olleh or error", describeUpToSilence(peer, []));
      if (first.name === "error") {
        check(
          await peer.closes(),
          "CONN-5",
          "a close after the error",
          describeUpToSilence(peer, peer.received.slice(1)),
        );
        return;
      }
      check(optionOf(first, "gather") === undefined, "ROUTE-15", "error refused", describe(first));
      throw new NotApplicable("it does not know gathered links, and ignores the option");
    },
  },
  {
    id: "gathered/sessions",
    title: "On a gathered link it greets and answers each pair separately",
    requirements: ["ROUTE-17"],
    async run(context) {
      const link = await gather(context);
      for (const pair of [ADA, BOB]) await admit(context, link, pair);
    },
  },
  {
    id: "gathered/absent-player",
    title: "On a gathered link it drops the messages of a pair that has not greeted",
    requirements: ["ROUTE-3"],
    async run(context) {
      const link = await gather(context);
      link.send(routed(BOB, ping()), routed(BOB, chat("boo")));
      await admit(context, link, ADA);
      const answers = link.received.filter((one) => samePair(one, BOB) || one.name === "error");
      check(answers.length === 0, "ROUTE-3", "no answer", describeAll(answers));
    },
  },
];
