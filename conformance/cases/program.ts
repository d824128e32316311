import type { Case } from "../case.ts";
import type { Hosted, ProgramStage } from "../subjects/program.ts";
import { check, NotApplicable } from "../talk/outcomes.ts";
import { describeAll } from "../wire/describe.ts";
import { chat, mentions, message, type Pair, samePair, sample } from "../wire/message.ts";
import { FORGERIES, foreignChannel } from "./chat.ts";
import { sendInPieces } from "./writes.ts";

const BYE = message("bye", "s", "");
/** Harmless. Its result, which appears in no input, shows that a shell or Tcl has evaluated a player's text. */
const EVALUATIONS = ["$(echo zs$((6001*7)))", "`echo zs$((6001*7))`", "zs[expr 6001*7]", "'; echo zs$((6001*7)); '"];

/** A program with one player, who has spoken. */
async function startWithPlayer(stage: ProgramStage, pair?: Pair): Promise<[Hosted, Pair]> {
  const program = await stage.start();
  const player = program.seat("ada", pair);
  program.say(player, chat("hi"));
  await program.settle();
  return [program, player];
}

/** Requires that the program is still there, and does not fail on what it has yet to read. */
async function expectSurvives(stage: ProgramStage, program: Hosted): Promise<void> {
  const { peer, child } = program;
  await stage.trial.pause();
  if (peer.ending !== undefined) await stage.trial.waitFor(() => child.ending);
  check(peer.ending === undefined, "ROUTE-27", "the program to go on", `it ${child.ending ?? "closed its output"}`);
  if (!(await program.finish())) return;
  check(peer.isBetweenMessages, "ROUTE-24", "only whole messages", peer.silence());
  if (child.process.exitCode === 0) return;
  // A shell loop can end with any status, so only a different one tells of a failure.
  const untroubled = await stage.start();
  await untroubled.finish();
  check(child.ending === untroubled.child.ending, "ROUTE-27", "the program to go on", `it ${child.ending}`);
}

export const hostedCases: Case<ProgramStage>[] = [
  {
    id: "basics/one-player",
    title: "It takes a player, and writes only good messages",
    requirements: ["ROUTE-24", "ROUTE-25", "ROUTE-27"],
    async run(stage) {
      const [program] = await startWithPlayer(stage);
      await expectSurvives(stage, program);
    },
  },
  {
    id: "program/flush",
    title: "It writes its messages out without waiting for more input",
    requirements: ["ROUTE-26"],
    async run(stage) {
      const [program] = await startWithPlayer(stage);
      const { received } = program.peer;
      if (await stage.trial.waitFor(() => received.length > 0, program.peer.heardBytes > 0 ? undefined : 0)) return;
      await program.finish();
      if (received.length === 0) throw new NotApplicable("it writes nothing for a player who comes and chats");
      check(
        false,
        "ROUTE-26",
        "its messages at once",
        "its messages only when its input ended; flush after each message",
      );
    },
  },
  {
    id: "program/hostile-text",
    title: "Players' names and chat stay text",
    requirements: ["ROUTE-24", "ROUTE-27"],
    async run(stage) {
      const [program, ada] = await startWithPlayer(stage);
      const names = [...EVALUATIONS, "%s%n", "-n", "*", "é你🙂", "0"];
      for (const name of names) program.say(program.seat(name), chat("hi"), BYE);
      program.say(
        ada,
        ...[...FORGERIES, ...names, "a\0b\u2028c", "08", "9".repeat(30), "x".repeat(60_000)].map((line) => chat(line)),
      );
      await expectSurvives(stage, program);
      const forged = program.peer.received.filter((one) => one.name === "zstar.forged" || mentions(one, "zs42007"));
      check(forged.length === 0, "ROUTE-24", "a player's text as text", describeAll(forged));
    },
  },
  {
    id: "program/unknown-messages",
    title: "It goes on after messages that it does not know",
    requirements: ["ROUTE-27"],
    async run(stage) {
      const [program, ada] = await startWithPlayer(stage);
      const unknown = ["", "i", "ilfdsb[3f[*s", "[300i"].map((signature) => sample("zstar.unknown", signature));
      const disguised = message("zstar.unknown", "ss", "0 0 hello s[*s", " ");
      program.say(ada, ...unknown, disguised, message("pong"), message("error", "ss", "internal", "only a test"));
      await expectSurvives(stage, program);
    },
  },
  {
    id: "program/split-input",
    title: "It goes on when a message comes a byte at a time",
    requirements: ["ROUTE-27"],
    async run(stage) {
      const [program, ada] = await startWithPlayer(stage);
      await sendInPieces(program.peer, program.peer.encode({ ...chat("é你🙂"), ...ada }), () => 1);
      await expectSurvives(stage, program);
    },
  },
  {
    id: "program/controls",
    title: "It takes each of its controls at both ends of its range",
    requirements: ["ROUTE-27"],
    async run(stage) {
      const [program, ada] = await startWithPlayer(stage);
      const defined = program.peer.received.filter(({ name }) => name === "controlDef");
      if (defined.length === 0) throw new NotApplicable("it defines no control");
      for (const { values } of defined) {
        const [id, min, max] = values.slice(2) as [number, number, number];
        program.say(ada, ...[Math.max(min, max), min].map((value) => message("control", "ii", id, value)));
      }
      await expectSurvives(stage, program);
    },
  },
  {
    id: "program/comings-and-goings",
    title: "It goes on as players come and go, also when all have left",
    requirements: ["ROUTE-27"],
    async run(stage) {
      const [program, ada] = await startWithPlayer(stage);
      const namesakes = Array.from({ length: 20 }, () => program.seat("ada"));
      for (const player of [ada, ...namesakes.toReversed()]) program.say(player, BYE);
      program.say(program.seat("bob"), chat("anyone?"));
      await expectSurvives(stage, program);
    },
  },
  {
    id: "program/foreign-channel",
    title: "Chat for a channel that its sender is not in goes nowhere",
    requirements: ["CONN-28"],
    async run(stage) {
      const [program, ada] = await startWithPlayer(stage);
      const marker = stage.trial.marker();
      program.seat("bob");
      program.say(ada, chat(marker, foreignChannel(program.peer.received)));
      await stage.trial.pause();
      await program.finish();
      const leaked = program.peer.received.filter((one) => mentions(one, marker) && !samePair(one, ada));
      check(leaked.length === 0, "CONN-28", "nothing, since the sender is not in that channel", describeAll(leaked));
    },
  },
  {
    id: "program/pairs",
    title: "It writes a player's pair back as it came",
    requirements: ["ROUTE-29"],
    async run(stage) {
      const [program, ada] = await startWithPlayer(stage, { address: 2 ** 32 - 1, port: 65_535 });
      const strays = program.peer.received.filter((one) => one.address !== 0 && !samePair(one, ada));
      check(strays.length === 0, "ROUTE-29", `the pair ${ada.address} ${ada.port}`, describeAll(strays.slice(0, 1)));
    },
  },
  {
    id: "program/end-of-input",
    title: "It exits when its input ends",
    requirements: ["ROUTE-28"],
    async run(stage) {
      const [program, ada] = await startWithPlayer(stage);
      program.say(ada, BYE);
      check(await program.finish(), "ROUTE-28", "an exit", `none in ${stage.trial.timeoutMs / 1000} s`);
    },
  },
];
