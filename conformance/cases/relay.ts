// Cases for a relay, which is a proxy that opens one connection to the server for each player.
import type { DatagramCarrier } from "../carriers/datagram-carrier.ts";
import { type Case, datagram } from "../case.ts";
import { upToMark } from "../harness/mark.ts";
import { check } from "../harness/outcomes.ts";
import { exchange } from "../harness/replies.ts";
import type { IntermediaryContext } from "../subjects/intermediary.ts";
import { describeAll, describePackets } from "../wire/describe.ts";
import { type Message, message, ping, pongOf, sample } from "../wire/message.ts";
import { chunksOf } from "../wire/packet.ts";
import { faulty } from "./faulty.ts";
import { expectPassed } from "./passed.ts";
import { randomPing } from "./values.ts";

const asItIs = (mark: Message): Message => mark;

export const relayOnlyCases: Case<IntermediaryContext>[] = [
  {
    id: "basics/greet-and-ping",
    title: "A greeting and a ping get through, and their answers back",
    requirements: ["ROUTE-20"],
    run: async (context) => exchange((await context.relay()).player, "ROUTE-20", [], []),
  },
  {
    id: "relay/unchanged",
    title: "Every well-formed message passes unchanged both ways, known or not",
    requirements: ["ROUTE-20"],
    async run(context) {
      const { player, server } = await context.relay();
      const unknown = Array.from({ length: 10 }, () => ({
        ...randomPing(context.attempt.random),
        name: "zstar.unknown",
      }));
      const known = [
        sample("chatMSG", "sid"),
        sample("chatMSG", "i"),
        message("meshShape", "is", 1, "box"),
        sample("tclcmd", "s"),
      ];
      for (const [from, to, where] of [
        [player, server, "at the server"],
        [server, player, "at the player"],
      ] as const) {
        from.send(...unknown, ...known);
        expectPassed("ROUTE-20", await upToMark(from, asItIs, to, "ROUTE-20"), [...unknown, ...known], where);
      }
    },
  },
  {
    id: "relay/faults",
    title: "It answers a faulty message itself, in the right order among the server's replies",
    requirements: ["ROUTE-21"],
    async run(context) {
      const { player } = await context.relay();
      const [input, code] = faulty(player.encoding);
      await exchange(
        player,
        "ROUTE-21",
        [ping("i", 1), input, ping("i", 2)],
        [pongOf(ping("i", 1)), code, pongOf(ping("i", 2))],
      );
    },
  },
  {
    id: "relay/restart",
    title: "It does not refuse a client that tries to resume while the server restarts",
    requirements: ["RESUME-14"],
    async run(context) {
      const { player, server } = await context.greetThroughRelay([`resume=${"0f".repeat(16)}`, "handled=0"]);
      server.breakConnection();
      await player.closes();
      check(player.received.length === 0, "RESUME-14", "a close with no message", describeAll(player.received));
    },
  },
  {
    id: "relay/stays-reliable",
    title: "Reliable messages stay reliable over UDP",
    requirements: ["ROUTE-22"],
    on: datagram,
    async run(context) {
      const { player, server } = await context.relay();
      for (let round = 0; round < 3; round++) {
        server.send(sample("object", "ii[3f"), sample("objectMove", "ii[3ffi"));
        await upToMark(server, asItIs, player, "ROUTE-20");
      }
      const { arrivals } = (player.carrier as DatagramCarrier).port;
      const unreliable = arrivals.filter((packet) => chunksOf(packet).some(({ kind }) => kind === "unreliable"));
      check(
        unreliable.length === 0,
        "ROUTE-22",
        "only stream chunks, unless you have configured others",
        describePackets(unreliable),
      );
    },
  },
];
