// Cases for how a server handles chat and controls.
import type { Case } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { exchange } from "../harness/replies.ts";
import type { ServerContext } from "../subjects/server.ts";
import { count, describe, describeAll } from "../wire/describe.ts";
import { chat, codeOf, type Message, mentions, message, PORTABLE_BYTES } from "../wire/message.ts";
import { NO_SUCH_CONTROL } from "./handling.ts";
import { answersStill, heard, joinAnother } from "./other-player.ts";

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
  const before = speaker.received.length;
  for (const input of inputs) speaker.send(input);
  await answersStill(speaker, "CONN-20");
  // A host's pong can come before its program's replies (ROUTE-14), so the runner waits unless each line has its answer.
  const echoes = speaker.received.slice(before).filter(({ name }) => name === "chatMSG");
  if (echoes.length < Math.max(inputs.length, 1)) await speaker.attempt.pause();
  if (listener !== undefined) await answersStill(listener, "CONN-20");
}

export const chatCases: Case<ServerContext>[] = [
  {
    id: "chat/echo",
    title: "Chat that is passed on reaches its sender too",
    requirements: ["CONN-27"],
    async run(context) {
      const marker = context.attempt.marker();
      const speaker = await context.join();
      const listener = await joinAnother(context);
      await play(speaker, [chat(marker)], listener);
      if (heard(speaker, marker).length > 0) return;
      const isFailure = (one: Message): boolean => codeOf(one) === "internal";
      // A game may fail at any time, so its failure counts only if another line causes it again.
      const fails =
        speaker.received.some(isFailure) && (await answersStill(speaker, "CONN-20", chat("hi"))).some(isFailure);
      check(!fails, "CONN-27", "the chat line to be passed on, or taken as a command", "error internal");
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
      const listener = await joinAnother(context);
      await exchange(speaker, "CONN-20", [], []);
      const channel = foreignChannel(speaker.received);
      // The others are no channels at all, but become channel 0 if they are cut to 16 bits or taken as unsigned.
      const channels = [channel, 65_536, -1, -(2 ** 31)];
      await play(
        speaker,
        channels.map((id) => chat(marker, id)),
        listener,
      );
      // A game that treats chat as commands may quote the line back to its sender.
      const leaked = [
        ...heard(listener, marker),
        ...heard(speaker, marker).filter(({ values }) => channels.includes(values[1] as number)),
      ];
      check(
        leaked.length === 0,
        "CONN-28",
        `nothing, since the sender is in none of the channels ${channels.join(", ")}`,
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
      // A game may fail at any time, so its failure counts only if it comes with each long line and with no short one.
      const failsOn = async (length: number): Promise<boolean> =>
        (await answersStill(speaker, "CONN-20", chat("x".repeat(length)))).some((one) => codeOf(one) === "internal");
      const hasFailed = speaker.received.some((one) => codeOf(one) === "internal");
      const isBroken = hasFailed && !(await failsOn(1)) && (await failsOn(room));
      check(!isBroken, "CONN-39", "the chat line to be split, shortened or refused", "error internal");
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
