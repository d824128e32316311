// Cases for a hosted program.
import type { Case } from "../case.ts";
import { QUIET_MS, START_TIMEOUTS } from "../harness/attempt.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { HostedProgram, ProgramContext } from "../subjects/program.ts";
import { describeAll } from "../wire/describe.ts";
import { chat, mentions, message, samePair, sample } from "../wire/message.ts";
import { FORGERIES, foreignChannel } from "./chat.ts";
import { sendInPieces } from "./writes.ts";

const BYE = message("bye", "s", "");
/** Harmless shell and Tcl expressions. Their result, zs42007, is in no input, so it shows that one was evaluated. */
const EVALUATIONS = ["$(echo zs$((6001*7)))", "`echo zs$((6001*7))`", "zs[expr 6001*7]", "'; echo zs$((6001*7)); '"];

/** Requires that the program is still running, and handles one more player. */
async function expectSurvives(program: HostedProgram): Promise<void> {
  const { peer, child } = program;
  await program.waitForProbe(program.addProbe());
  if (peer.ending !== undefined) await peer.attempt.waitFor(() => child.ending);
  check(
    peer.ending === undefined,
    "ROUTE-27",
    "the program to keep running",
    `it ${child.ending ?? "closed its output"}`,
  );
  await expectWholeMessages(program);
}

/** Requires that the output does not stop inside a message. A program with a game loop may be inside one briefly. */
async function expectWholeMessages({ peer }: HostedProgram): Promise<void> {
  const before = peer.received.length;
  const isWhole = await peer.attempt.waitFor(
    () => peer.receiver.unfinished.length === 0 || peer.received.length > before,
  );
  check(isWhole === true, "ROUTE-24", "only whole messages", peer.silence());
}

/**
 * Starts the program with one player, and returns when it answered: while its input was open ("at once"), right after
 * the input ended ("at the end"), some time after that ("later"), or "never".
 */
async function tryOnePlayer(
  context: ProgramContext,
  timeouts: number,
): Promise<"at once" | "at the end" | "later" | "never"> {
  const program = await context.start();
  const { peer } = program;
  const probe = program.addProbe();
  await program.waitForProbe(probe, timeouts);
  check(
    peer.ending === undefined || !(await program.finish()),
    "ROUTE-27",
    "the program to keep running",
    `it ${program.child.ending}`,
  );
  if (program.hasAnswered(probe)) {
    await expectSurvives(program);
    return "at once";
  }
  const before = peer.received.length;
  const endedAt = performance.now();
  const isStuck = peer.receiver.unfinished.length > 0;
  await program.finish(before === 0 && !isStuck ? START_TIMEOUTS : 1);
  const isPrompt = performance.now() - endedAt < 2 * QUIET_MS;
  if (program.hasAnswered(probe) || (before === 0 && peer.received.length > 0)) {
    return isPrompt ? "at the end" : "later";
  }
  check(!isStuck || peer.received.length > before, "ROUTE-24", "only whole messages", peer.silence());
  if (peer.received.length === 0) throw new NotApplicable("it writes no message for a player who joins and chats");
  return "never";
}

export const hostedCases: Case<ProgramContext>[] = [
  {
    id: "basics/one-player",
    title: "It accepts a player, and writes valid messages without waiting for more input",
    requirements: ["ROUTE-24", "ROUTE-25", "ROUTE-26", "ROUTE-27"],
    async run(context) {
      context.traits.answers = true;
      let when = await tryOnePlayer(context, 1);
      // The program may only have been slow to start, so try again with more time.
      if (when === "later") when = await tryOnePlayer(context, START_TIMEOUTS);
      context.traits.answers = when === "at once";
      const actual = "its messages only when its input ended; flush after each message";
      check(when === "at once" || when === "never", "ROUTE-26", "its messages at once", actual);
    },
  },
  {
    id: "program/hostile-text",
    title: "Players' names and chat stay text",
    requirements: ["ROUTE-24", "ROUTE-27"],
    async run(context) {
      const [program, ada] = await context.startWithPlayer();
      const names = [...EVALUATIONS, "%s%n", "-n", "*", "é你🙂", "0"];
      for (const name of names) program.sendAs(program.addPlayer(name), chat("hi"), BYE);
      program.sendAs(
        ada,
        ...[...FORGERIES, ...names, "a\0b\u2028c", "08", "9".repeat(30), "x".repeat(60_000)].map((line) => chat(line)),
      );
      await expectSurvives(program);
      const forged = program.peer.received.filter((one) => one.name === "zstar.forged" || mentions(one, "zs42007"));
      check(forged.length === 0, "ROUTE-24", "a player's text to be quoted, and not evaluated", describeAll(forged));
    },
  },
  {
    id: "program/unknown-messages",
    title: "It keeps running after messages that it does not know",
    requirements: ["ROUTE-27"],
    async run(context) {
      const [program, ada] = await context.startWithPlayer();
      const unknown = ["", "i", "ilfdsb[3f[*s", "[300i"].map((signature) => sample("zstar.unknown", signature));
      const disguised = message("zstar.unknown", "ss", "0 0 hello s[*s", " ");
      program.sendAs(ada, ...unknown, disguised, message("pong"), message("error", "ss", "internal", "only a test"));
      await expectSurvives(program);
    },
  },
  {
    id: "program/split-input",
    title: "It keeps running when a message comes a byte at a time",
    requirements: ["ROUTE-27"],
    async run(context) {
      const [program, ada] = await context.startWithPlayer();
      await sendInPieces(program.peer, program.peer.encode({ ...chat("é你🙂"), ...ada }), () => 1);
      await expectSurvives(program);
    },
  },
  {
    id: "program/controls",
    title: "It accepts each of its controls at both ends of its range",
    requirements: ["ROUTE-27"],
    async run(context) {
      const [program, ada] = await context.startWithPlayer();
      await context.attempt.pause();
      const defined = program.peer.received.filter(({ name }) => name === "controlDef");
      if (defined.length === 0) throw new NotApplicable("it defines no control");
      for (const { values } of defined) {
        const [id, min, max] = values.slice(2) as [number, number, number];
        program.sendAs(ada, ...[Math.max(min, max), min].map((value) => message("control", "ii", id, value)));
      }
      await expectSurvives(program);
    },
  },
  {
    id: "program/comings-and-goings",
    title: "It keeps running as players come and go, also when all have left",
    requirements: ["ROUTE-27"],
    async run(context) {
      const [program, ada] = await context.startWithPlayer();
      const namesakes = Array.from({ length: 20 }, () => program.addPlayer("ada"));
      for (const player of [ada, ...namesakes.toReversed()]) program.sendAs(player, BYE);
      program.sendAs(program.addPlayer("bob"), chat("anyone?"));
      await expectSurvives(program);
    },
  },
  {
    id: "program/foreign-channel",
    title: "Chat for a channel that its sender is not in goes nowhere",
    requirements: ["CONN-28"],
    async run(context) {
      const [program, ada] = await context.startWithPlayer();
      const marker = context.attempt.marker();
      program.addPlayer("bob");
      program.sendAs(ada, chat(marker, foreignChannel(program.peer.received)));
      await expectSurvives(program);
      const leaked = program.peer.received.filter((one) => mentions(one, marker) && !samePair(one, ada));
      check(leaked.length === 0, "CONN-28", "nothing, since the sender is not in that channel", describeAll(leaked));
    },
  },
  {
    id: "program/pairs",
    title: "It writes a player's pair back as it came",
    requirements: ["ROUTE-29"],
    async run(context) {
      const [program, ada] = await context.startWithPlayer({ address: 2 ** 32 - 1, port: 65_535 });
      await context.attempt.pause();
      const unexpected = program.peer.received.filter((one) => one.address !== 0 && !samePair(one, ada));
      check(
        unexpected.length === 0,
        "ROUTE-29",
        `the pair ${ada.address} ${ada.port}`,
        describeAll(unexpected.slice(0, 1)),
      );
    },
  },
  {
    id: "program/end-of-input",
    title: "It exits when its input ends",
    requirements: ["ROUTE-28"],
    async run(context) {
      const [program, ada] = await context.startWithPlayer();
      program.sendAs(ada, BYE);
      check(await program.finish(), "ROUTE-28", "an exit", `none in ${context.attempt.timeoutMs / 1000} s`);
    },
  },
];
