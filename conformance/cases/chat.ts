// Cases for how a server handles chat and controls.
import type { Case } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { collect, describeUpToSilence, exchange, sendWithBarrier } from "../harness/replies.ts";
import type { ServerContext } from "../subjects/server.ts";
import { count, describe, describeAll } from "../wire/describe.ts";
import { chat, codeOf, type Message, mentions, message, optionOf, PORTABLE_BYTES } from "../wire/message.ts";
import { NO_SUCH_CONTROL } from "./handling.ts";

/** Chat lines that inject a message if the subject fails to quote them, or unescapes them. */
export const FORGERIES = [
  "x\n0\n\n0 0 zstar.forged\n\n",
  "x\\n0\\n\\n0 0 zstar.forged\\n\\n",
  '"x',
  "\r",
  "",
  " ",
  "%s%n%%bye",
];

/** Returns a channel that the player has not been told that it is in. */
export function foreignChannel(received: readonly Message[]): number {
  const joined = received.filter(({ name }) => name === "channelJoin").map(({ values }) => values[0]);
  return [31_337, 31_338, 31_339].find((channel) => !joined.includes(channel)) ?? 31_340;
}

/** Sends messages that a game may answer in any way, and waits for their effects. */
async function play(speaker: Peer, inputs: Message[], listener?: Peer): Promise<void> {
  speaker.attempt.isHarmless = false;
  for (const input of inputs) speaker.send(input);
  await answersStill(speaker, "CONN-20");
  // A host's pong can come before its program's replies (ROUTE-14).
  await speaker.attempt.pause();
  if (listener !== undefined) await answersStill(listener, "CONN-20");
}

/**
 * Requires that the subject still answers, and returns the errors before its pong. A game may treat any line or control
 * as "quit", so `bye` or `refused` is accepted too.
 */
async function answersStill(peer: Peer, requirement: string): Promise<Message[]> {
  const { replies, isComplete } = await collect(peer, sendWithBarrier(peer, []));
  const isDisconnected = peer.received.some((one) => one.name === "bye" || codeOf(one) === "refused");
  check(
    isComplete || isDisconnected,
    requirement,
    `a pong for the runner's "barrier" ping`,
    describeUpToSilence(peer, replies),
  );
  return replies;
}

/** Joins as a second player. Returns undefined if that fails, since a server need not admit two players at once. */
async function joinIfRoom(context: ServerContext): Promise<Peer | undefined> {
  const peer = await context.open();
  peer.send(context.hello([], `${context.settings.name}-2`));
  const first = await peer.next(undefined, context.attempt.timeoutMs / 5);
  if (first?.name !== "olleh") return undefined;
  if (optionOf(first, "takeover") === "1") throw new NotApplicable("the runner's account can have only one player");
  return peer;
}

const heard = (peer: Peer | undefined, marker: string): Message[] =>
  peer?.received.filter((one) => one.name === "chatMSG" && mentions(one, marker)) ?? [];

export const chatCases: Case<ServerContext>[] = [
  {
    id: "chat/echo",
    title: "Chat that is passed on reaches its sender too",
    requirements: ["CONN-27"],
    async run(context) {
      const marker = context.attempt.marker();
      const speaker = await context.join();
      const listener = await joinIfRoom(context);
      await play(speaker, [chat(marker)], listener);
      if (heard(speaker, marker).length > 0) return;
      if (heard(listener, marker).length === 0) throw new NotApplicable("it does not pass chat on");
      check(
        (await speaker.next((one) => mentions(one, marker))) !== undefined,
        "CONN-27",
        "the chat line to reach its sender too",
        "it reached only another player",
      );
    },
  },
  {
    id: "chat/foreign-channel",
    title: "Chat for a channel that its sender is not in goes nowhere",
    requirements: ["CONN-28"],
    async run(context) {
      const marker = context.attempt.marker();
      const speaker = await context.join();
      const listener = await joinIfRoom(context);
      await exchange(speaker, "CONN-20", [], []);
      const channel = foreignChannel(speaker.received);
      await play(speaker, [chat(marker, channel)], listener);
      // A game that treats chat as commands may quote the line back to its sender.
      const leaked = [
        ...heard(listener, marker),
        ...heard(speaker, marker).filter(({ values }) => values[1] === channel),
      ];
      check(
        leaked.length === 0,
        "CONN-28",
        `nothing, since the sender is not in channel ${channel}`,
        describeAll(leaked),
      );
    },
  },
  {
    id: "chat/forgery",
    title: "No name or chat line makes it send a broken or forged message",
    requirements: ["MSG-1", "CONN-20"],
    async run(context) {
      const speaker = await context.join();
      await play(
        speaker,
        FORGERIES.map((line) => chat(line)),
      );
      const named = await context.open();
      named.send(context.hello([], `"${FORGERIES[0]}`));
      await named.next(undefined, context.attempt.timeoutMs / 5);
      await play(speaker, []);
      const forged = [...speaker.received, ...named.received].filter(({ name }) => name === "zstar.forged");
      check(forged.length === 0, "MSG-1", "the player's text as one string", describeAll(forged));
    },
  },
  {
    id: "chat/long-line",
    title: "The longest chat line is passed on within 65,536 bytes",
    requirements: ["CONN-39"],
    async run(context) {
      const speaker = await context.join();
      const room = PORTABLE_BYTES - speaker.encode(chat("x".repeat(20_000))).length + 20_000;
      await play(speaker, [chat("x".repeat(room))]);
      const large = speaker.received.find(({ bytes }) => bytes.length > PORTABLE_BYTES);
      const actual = large && `${count(large.bytes.length, "byte")}: ${describe(large)}`;
      check(actual === undefined, "CONN-39", "the chat line to be split, shortened or refused", actual ?? "");
    },
  },
  {
    id: "controls/any-value",
    title: "An undefined control is ignored, and a value out of range is no fault",
    requirements: ["CONN-30"],
    async run(context) {
      const peer = await context.join();
      await exchange(
        peer,
        "CONN-30",
        [message("control", "ii", NO_SUCH_CONTROL, 1), message("control", "ii", 2 ** 31 - 1, 1)],
        [],
      );
      const ids = peer.received.filter(({ name }) => name === "controlDef").map(({ values }) => values[2] as number);
      const extremes = ids.flatMap((id) =>
        [2 ** 31 - 1, -(2 ** 31), 0].map((value) => message("control", "ii", id, value)),
      );
      peer.send(...extremes);
      context.attempt.isHarmless = false;
      // A game may refuse a control, for example from a spectator, so only errors about the message's form count.
      const faults = (await answersStill(peer, "CONN-30")).filter((one) => /^(bad|wrong)-/.test(codeOf(one) ?? ""));
      check(faults.length === 0, "CONN-30", "the values to be clamped", describeAll(faults));
    },
  },
];
