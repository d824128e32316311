// Cases for how a host or gathering proxy delivers its program's messages to the players.
import type { Case } from "../case.ts";
import { check } from "../harness/outcomes.ts";
import { describeUpToSilence } from "../harness/replies.ts";
import type { IntermediaryContext } from "../subjects/intermediary.ts";
import { chat, type Message, message, routed, sameContent, sample } from "../wire/message.ts";
import { expectPassed } from "./passed.ts";

const object = (id: number, x = 0): Message => message("object", "ii[3f", id, 1, [x, 0, 0]);
const toChannel = (channel: number, inner: Message): Message => routed({ address: 0, port: channel }, inner);

/** Makes the program send these messages to everyone, and returns what a player who joins later receives. */
async function sceneAfter(context: IntermediaryContext, ...messages: Message[]): Promise<Message[]> {
  const host = await context.gather();
  const early = await host.addPlayer();
  host.program.send(...messages);
  await host.toPlayer(early, "ROUTE-4");
  return host.toPlayer(await host.addPlayer(), "ROUTE-4");
}

export const toPlayerCases: Case<IntermediaryContext>[] = [
  {
    id: "delivery/pairs",
    title: "The program's messages reach the players that their pairs name, and invalid ones reach nobody",
    requirements: ["ROUTE-4"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      const bob = await host.addPlayer();
      const bad = [
        "0 0 chatMSG si\nhi\nx\n\n",
        sample("control", "ii"),
        sample("object", "s"),
        routed(ada.pair, sample("olleh", "s[*s")),
      ];
      host.program.send(
        chat("all"),
        ...bad,
        routed(ada.pair, chat("ada")),
        routed(bob.pair, chat("bob")),
        chat("all again"),
      );
      expectPassed(
        "ROUTE-4",
        await host.toPlayer(ada, "ROUTE-4"),
        ["all", "ada", "all again"].map((line) => chat(line)),
        "at the first player",
      );
      expectPassed(
        "ROUTE-4",
        await host.toPlayer(bob, "ROUTE-4"),
        ["all", "bob", "all again"].map((line) => chat(line)),
        "at the second player",
      );
    },
  },
  {
    id: "delivery/absent-player",
    title: "A message for a player who is not there is dropped with no error",
    requirements: ["ROUTE-3"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      host.program.send(routed({ address: (ada.pair.address % 1000) + 1000, port: 7 }, chat("boo")));
      expectPassed("ROUTE-3", await host.toPlayer(ada, "ROUTE-3"), [], "at the player");
      expectPassed("ROUTE-3", await host.toProgram(ada, "ROUTE-3"), [], "at the program");
    },
  },
  {
    id: "delivery/defaults",
    title: "A player gets a catalogue message with its defaults, and without extra items",
    requirements: ["ROUTE-9"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      host.program.send(message("meshShape", "is", 1, "box"), message("objectRemove", "is", 1, "extra"));
      const expected = [message("meshShape", "is[3f", 1, "box", [1, 1, 1]), message("objectRemove", "i", 1)];
      expectPassed("ROUTE-9", await host.toPlayer(ada, "ROUTE-9"), expected, "at the player");
    },
  },
  {
    id: "delivery/ejection",
    title: "The program's bye, or an error that closes, is delivered and disconnects the player",
    requirements: ["ROUTE-8"],
    async run(context) {
      const host = await context.gather();
      for (const last of [message("bye", "s", "go"), message("error", "ss", "refused", "go")]) {
        const { player, pair } = await host.addPlayer();
        host.program.send(routed(pair, last));
        const isTold = (await player.next((one) => sameContent(one, last))) !== undefined;
        check(
          isTold && (await player.closes()),
          "ROUTE-8",
          `${last.name}, and a close`,
          describeUpToSilence(player, player.received.slice(1)),
        );
      }
    },
  },
  {
    id: "delivery/slow-player",
    title: "A player that reads nothing delays neither the program nor the others",
    requirements: ["ROUTE-13"],
    async run(context) {
      const host = await context.gather();
      const slow = await host.addPlayer();
      const quick = await host.addPlayer();
      slow.player.carrier.setReading(false);
      host.program.send(...Array(250).fill(routed(slow.pair, chat("x".repeat(60_000)))));
      for (
        let before = Number.POSITIVE_INFINITY;
        host.program.carrier.backlog < before;
        await context.attempt.pause()
      ) {
        before = host.program.carrier.backlog;
      }
      await host.toPlayer(quick, "ROUTE-13");
      slow.player.carrier.drop();
    },
  },
  {
    id: "scene/late-joiner",
    title: "A late joiner gets the keyed messages for everyone, and none that were for others",
    requirements: ["ROUTE-11", "SCENE-4"],
    async run(context) {
      const host = await context.gather();
      const early = await host.addPlayer();
      host.program.send(object(1), chat("not kept"), routed(early.pair, object(2)), toChannel(5, object(3)), object(4));
      await host.toPlayer(early, "ROUTE-4");
      expectPassed(
        "ROUTE-11",
        await host.toPlayer(await host.addPlayer(), "ROUTE-4"),
        [object(1), object(4)],
        "at the late joiner",
      );
    },
  },
  {
    id: "scene/replacement",
    title: "A newer message replaces a stored one with the same key, even under another name",
    requirements: ["SCENE-1"],
    async run(context) {
      const move = message("objectMove", "ii[3ffi", 1, 1, [9, 0, 0], 1, 0);
      const scene = await sceneAfter(context, object(1), object(2), object(2, 5), move);
      expectPassed("SCENE-1", scene, [object(2, 5), move], "at a late joiner");
    },
  },
  {
    id: "scene/removal",
    title: "A removal erases every stored aspect of its id",
    requirements: ["SCENE-2"],
    async run(context) {
      const removals = [1, 404].map((id) => message("objectRemove", "i", id));
      const scene = await sceneAfter(context, object(1), sample("objectRotation", "i[3f"), object(2), ...removals);
      expectPassed("SCENE-2", scene, [object(2)], "at a late joiner");
    },
  },
  {
    id: "scene/channels",
    title: "channelJoin and channelLeave decide who gets a channel's messages and scene",
    requirements: ["ROUTE-12", "SCENE-6"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      const bob = await host.addPlayer();
      const join = message("channelJoin", "is", 5, "red");
      const leave = message("channelLeave", "i", 5);
      host.program.send(toChannel(5, object(1)), routed(ada.pair, join), toChannel(5, chat("in", 5)));
      expectPassed("ROUTE-12", await host.toPlayer(ada, "ROUTE-12"), [join, object(1), chat("in", 5)], "at the member");
      host.program.send(routed(ada.pair, leave), toChannel(5, chat("out", 5)));
      const afterLeaving = (await host.toPlayer(ada, "ROUTE-12")).filter(({ name }) => name !== "objectRemove");
      expectPassed("ROUTE-12", afterLeaving, [leave], "at the player who left it");
      expectPassed("ROUTE-12", await host.toPlayer(bob, "ROUTE-12"), [], "at another player");
    },
  },
];
