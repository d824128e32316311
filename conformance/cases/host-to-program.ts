// Cases for what a host or gathering proxy passes from the players to its program.
import { type Case, notWebSocket, text } from "../case.ts";
import { check } from "../harness/outcomes.ts";
import { describeUpToSilence, exchange } from "../harness/replies.ts";
import type { GatheredPlayer, IntermediaryContext, RunningGatherer } from "../subjects/intermediary.ts";
import { describe, describeAll, quote } from "../wire/describe.ts";
import { chat, message, optionOf, ping, pongOf, routed, sameContent, samePair, sample } from "../wire/message.ts";
import { HOST_ESCAPES } from "../wire/text.ts";
import { faulty } from "./faulty.ts";
import { expectPassed } from "./passed.ts";

const AT_PROGRAM = "at the program";

async function expectBye({ program }: RunningGatherer, { pair }: GatheredPlayer, requirement: string): Promise<void> {
  const bye = await program.next((one) => one.name === "bye" && samePair(one, pair));
  check(
    bye?.signature === "s",
    requirement,
    `bye s with the pair ${pair.address} ${pair.port}`,
    describeUpToSilence(program, bye ? [bye] : []),
  );
}

export const hostSmokeTest: Case<IntermediaryContext> = {
  id: "basics/one-player",
  title: "A player's message reaches the program, and the program's reaches the player",
  requirements: ["ROUTE-4", "ROUTE-6"],
  async run(context) {
    const host = await context.gather();
    const ada = await host.addPlayer();
    await host.toProgram(ada, "ROUTE-2");
    await host.toPlayer(ada, "ROUTE-4");
  },
};

export const toProgramCases: Case<IntermediaryContext>[] = [
  {
    id: "players/pairs",
    title: "Each player has a pair of its own, which cannot be forged and is not reused",
    requirements: ["ROUTE-2"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      const bob = await host.addPlayer();
      ada.player.send(routed(bob.pair, chat("I am bob")));
      expectPassed("ROUTE-2", await host.toProgram(ada, "ROUTE-2"), [routed(ada.pair, chat("I am bob"))], AT_PROGRAM);
      bob.player.leave();
      await expectBye(host, bob, "ROUTE-7");
      const pairs = [ada, bob, await host.addPlayer()].map(({ pair }) => `${pair.address} ${pair.port}`);
      const areGood = new Set(pairs).size === 3 && !pairs.some((pair) => pair.startsWith("0 "));
      check(areGood, "ROUTE-2", "three different pairs, with no address 0", pairs.join(", "));
    },
  },
  {
    id: "players/hello",
    title: "The program gets a full hello, with a plain name and a true address",
    requirements: ["ROUTE-6"],
    async run(context) {
      const host = await context.gather();
      for (const name of ["", ' "a\\b\n ']) {
        const { hello } = await host.addPlayer(host.connector.hello(["address=192.0.2.1", "zstar.option=kept"], name));
        const isPlain = hello.signature === "s[*s" && /^(?! )[^\\"\p{Cc}]+(?<! )$/u.test(String(hello.values[0]));
        check(isPlain, "ROUTE-6", "hello s[*s, with a name that needs no quotes", describe(hello));
        const hasOptions = optionOf(hello, "address") !== "192.0.2.1" && optionOf(hello, "zstar.option") === "kept";
        check(hasOptions, "ROUTE-6", "the player's options, except the address that it claims", describe(hello));
      }
    },
  },
  {
    id: "players/bye",
    title: "The program gets exactly one bye, however a player leaves",
    requirements: ["ROUTE-7"],
    async run(context) {
      const host = await context.gather();
      const polite = await host.addPlayer();
      const vanishing = await host.addPlayer();
      const ejected = await host.addPlayer();
      const staying = await host.addPlayer();
      polite.player.send(message("bye"), message("bye"), chat("too late"));
      await expectBye(host, polite, "ROUTE-7");
      vanishing.player.carrier.drop();
      await expectBye(host, vanishing, "ROUTE-7");
      host.program.send(routed(ejected.pair, message("bye")));
      await expectBye(host, ejected, "ROUTE-7");
      for (const { player } of [polite, ejected]) player.leave();
      await context.attempt.pause();
      await host.toProgram(staying, "ROUTE-7");
      for (const { pair } of [polite, vanishing, ejected]) {
        const heard = host.program.received.filter((one) => samePair(one, pair));
        check(heard.length === 2, "ROUTE-7", "a hello, a bye and nothing more", describeAll(heard));
      }
    },
  },
  {
    id: "players/answered-by-host",
    title: "The host answers pings and faults itself, and passes pongs and errors on",
    requirements: ["ROUTE-5"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      const [input, code] = faulty(ada.player.encoding);
      const passed = [sample("pong", "i"), message("error", "ss", "internal", "only a test")];
      const answered = [ping(), input, message("hello"), sample("object", "ii[3f"), sample("chatMSG", "i")];
      host.program.answersPings = false;
      await exchange(
        ada.player,
        "ROUTE-5",
        [...answered, ...passed],
        [pongOf(ping()), code, "not-allowed", "not-allowed", "wrong-signature"],
      );
      await host.toProgram(ada, "ROUTE-5");
      const heard = host.program.received.filter((one) => samePair(one, ada.pair)).slice(1, -1);
      expectPassed(
        "ROUTE-5",
        heard,
        passed.map((one) => routed(ada.pair, one)),
        AT_PROGRAM,
      );
    },
  },
  {
    id: "players/rewritten",
    title: "The program reads canonical messages, with no extra items",
    requirements: ["ROUTE-9"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      const typed = text(context.variant)
        ? " 0 0  zstar.typed if \r\n+07\r\n.50\r\n\r\n"
        : message("zstar.typed", "if", 7, 0.5);
      ada.player.send(message("chatMSG", "sis", "hi", 0, "extra"), typed);
      const actual = (await host.toProgram(ada, "ROUTE-9")).map(({ bytes }) => bytes.toString()).join("");
      const { address, port } = ada.pair;
      const expected = `${address} ${port} chatMSG si\nhi\n0\n\n${address} ${port} zstar.typed if\n7\n0.5\n\n`;
      check(actual === expected, "ROUTE-9", quote(expected), quote(actual));
    },
  },
  {
    id: "players/controls",
    title: "The program reads only controls that it defined for that player, within their range",
    requirements: ["CONN-30", "ROUTE-9"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      const bob = await host.addPlayer();
      const define = (id: number) => message("controlDef", "ssiiii", "zstar.test", "", id, -2, 3, 1);
      const control = (id: number, value: number) => message("control", "ii", id, value);
      host.program.send(define(1), routed(bob.pair, define(2)), define(3), message("controlRemove", "i", 3));
      await host.toPlayer(ada, "ROUTE-4");
      ada.player.send(control(1, 99), control(2, 1), control(3, 1), control(4, 1), control(1, -99), control(1, 1));
      const expected = [control(1, 3), control(1, -2), control(1, 1)].map((one) => routed(ada.pair, one));
      expectPassed("CONN-30", await host.toProgram(ada, "CONN-30"), expected, AT_PROGRAM);
    },
  },
  {
    id: "players/escapes",
    title: "The program reads no raw backslash, control character or line separator",
    requirements: ["ROUTE-10"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      for (const line of ["a\\nb", "a\nb\tc", "a\x7fb\x85", "a\u2028b\u2029"]) {
        ada.player.send(chat(line));
        const [heard] = await host.toProgram(ada, "ROUTE-10");
        const written = heard?.bytes.toString().split("\n")[1] ?? "";
        const isSafe = written.replace(/\\u[0-9a-f]{4}/gi, "").search(HOST_ESCAPES) < 0;
        check(
          heard !== undefined && sameContent(heard, chat(line)) && isSafe,
          "ROUTE-10",
          `${quote(line)} with only \\uXXXX escapes`,
          `the line ${quote(written)}`,
        );
      }
    },
  },
  {
    id: "players/half-close",
    title: "A player that closes its sending side is gone for the program, and still gets its replies",
    requirements: ["ROUTE-14"],
    on: notWebSocket,
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      ada.player.halfClose();
      await expectBye(host, ada, "ROUTE-14");
      await host.toPlayer(ada, "ROUTE-14");
      host.program.send(routed(ada.pair, message("bye")));
      check(await ada.player.closes(), "ROUTE-14", "a close after the program's bye", ada.player.silence());
    },
  },
];
