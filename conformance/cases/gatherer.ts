// Cases for a gathering proxy's link to its server. Such a proxy also runs all the cases for a host.
import type { Case } from "../case.ts";
import { check } from "../harness/outcomes.ts";
import { describeUpToSilence, exchange, isReply } from "../harness/replies.ts";
import type { IntermediaryContext } from "../subjects/intermediary.ts";
import { count, describe, describeAll } from "../wire/describe.ts";
import { chat, message, PORTABLE_BYTES, ping, pongOf, routed, sameContent } from "../wire/message.ts";
import { expectPassed } from "./passed.ts";

export const linkCases: Case<IntermediaryContext>[] = [
  {
    id: "link/own-messages",
    title: "A ping or an error with the pair 0 0 is for the proxy, not for its players",
    requirements: ["ROUTE-16"],
    async run(context) {
      const proxy = await context.gather();
      const ada = await proxy.addPlayer();
      await exchange(proxy.program, "ROUTE-16", [message("error", "ss", "internal", "only a test")], []);
      await proxy.toPlayer(ada, "ROUTE-16");
      expectPassed("ROUTE-16", ada.player.received.slice(1, -1), [], "at the player");
    },
  },
  {
    id: "link/limit",
    title: "It sends the server no message that is larger than the server's limit",
    requirements: ["ROUTE-16"],
    async run(context) {
      const proxy = await context.gather(["gather=1", `limit=${PORTABLE_BYTES}`]);
      const ada = await proxy.addPlayer();
      const bob = await proxy.addPlayer();
      // This message is within the size limit, but exceeds it once the proxy has added the pair and escaped the tabs.
      ada.player.send(chat("\t".repeat(PORTABLE_BYTES / 4)), ping());
      await ada.player.next(isReply);
      const large = (await proxy.toProgram(bob, "ROUTE-16")).find(({ bytes }) => bytes.length > PORTABLE_BYTES);
      check(large === undefined, "ROUTE-16", "at most 65,536 bytes", count(large?.bytes.length ?? 0, "byte"));
    },
  },
  {
    id: "link/sessions",
    title: "With gather=sessions, players get the server's own olleh and pong",
    requirements: ["ROUTE-18"],
    async run(context) {
      const { program: server, connector } = await context.gather(["gather=sessions"]);
      const player = await connector.open();
      server.answersPings = false;
      player.send(connector.hello([], 'a"b'));
      const hello = await server.next(({ name }) => name === "hello");
      check(
        hello?.values[0] === 'a"b',
        "ROUTE-18",
        "the player's name as it came",
        describeUpToSilence(server, hello ? [hello] : []),
      );
      const olleh = message("olleh", "s[*s", "the server", ["version=1", "room=cellar"]);
      server.send(routed(hello, olleh));
      const first = await player.next();
      check(
        first !== undefined && sameContent(first, olleh),
        "ROUTE-18",
        describe(olleh),
        describeAll(player.received),
      );
      player.send(ping("i", 1));
      const asked = await server.next(({ name, address }) => name === "ping" && address !== 0);
      check(
        asked !== undefined,
        "ROUTE-18",
        "a ping with the player's pair, before the proxy answers the player's ping",
        describeUpToSilence(server, []),
      );
      server.send(routed(asked, chat("a reply")), routed(asked, pongOf(asked)));
      await player.next(isReply);
      expectPassed("ROUTE-18", player.received.slice(1), [chat("a reply"), pongOf(ping("i", 1))], "at the player");
    },
  },
  {
    id: "link/end",
    title: "When the link ends, its players are disconnected",
    requirements: ["ROUTE-19"],
    async run(context) {
      const proxy = await context.gather();
      const { player } = await proxy.addPlayer();
      proxy.program.carrier.drop();
      check(await player.closes(), "ROUTE-19", "a close", describeUpToSilence(player, player.received.slice(1)));
    },
  },
];
