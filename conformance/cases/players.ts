// Cases in which several players are served at once, and must not be confused with each other (CONN-47).
import { type Case, notWebSocket, stream } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check, NotApplicable, Violation } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { exchange, expectReplies } from "../harness/replies.ts";
import { expectOlleh } from "../subjects/connector.ts";
import type { ServerContext } from "../subjects/server.ts";
import { count, describe } from "../wire/describe.ts";
import { chat, type Message, message, optionOf, ping, pongOf } from "../wire/message.ts";
import { faulty } from "./faulty.ts";
import {
  answersStill,
  heard,
  isDismissed,
  joinAnother,
  joinMore,
  joinTwo,
  openAnother,
  otherHello,
} from "./other-player.ts";
import { requireChat, sayTo } from "./passed-chat.ts";

const greetingOption = (peer: Peer, key: string): string | undefined => optionOf(peer.received[0] as Message, key);

/** Requires that a line reaches the listener once. `why` completes "the chat line to reach a player ...". */
async function expectHeard(speaker: Peer, listener: Peer, why: string): Promise<void> {
  const marker = await sayTo(speaker, listener, undefined, "CONN-48");
  if (isDismissed(speaker) || isDismissed(listener)) throw new NotApplicable("the game has sent a player away");
  check(marker !== undefined, "CONN-48", `the chat line to reach a player ${why}`, `nothing: ${listener.silence()}`);
}

export const playerCases: Case<ServerContext>[] = [
  {
    id: "players/own-replies",
    title: "Players whose messages arrive in turns each get their own replies",
    requirements: ["CONN-47"],
    async run(context) {
      const two = await joinTwo(context);
      const peers = [...two, ...(await joinMore(context, 4))];
      const [input, code] = faulty(context.variant.encoding);
      const pingOf = (at: number): Message => ping("is", at, `from player ${at + 1} `.repeat(at + 1));
      for (const [at, peer] of peers.entries()) peer.sendStart(peer.encode(pingOf(at)).subarray(0, -8));
      await context.attempt.pause(30);
      for (const [at, peer] of [...peers.entries()].reverse()) peer.send(peer.encode(pingOf(at)).subarray(-8));
      two[0].send(input);
      for (const [at, peer] of peers.entries()) {
        await exchange(peer, "CONN-47", [], [pongOf(pingOf(at)), ...(at === 0 ? [code] : [])]);
      }
      await exchange(two[0], "CONN-47", [], []);
    },
  },
  {
    id: "players/both-encodings",
    title: "A player in text and a player in binary each get everything in their own encoding",
    requirements: ["CONN-47", "MSG-1"],
    on: stream,
    async run(context) {
      const first = await context.join();
      const second = await openAnother(context, first.encoding === "text" ? "binary" : "text");
      second?.send(otherHello(context));
      const answer = await second?.next();
      if (second === undefined || answer?.name !== "olleh" || optionOf(answer, "takeover") === "1") {
        throw new NotApplicable("it admits no second player in the other encoding");
      }
      for (const peer of [first, second, first]) {
        await answersStill(peer, "CONN-47", chat(`from a player in ${peer.encoding}`));
      }
      await answersStill(second, "CONN-47");
    },
  },
  {
    id: "players/at-once",
    title: "Players that send at the same time each get their own replies",
    requirements: ["CONN-47"],
    async run(context) {
      const peers = [...(await joinTwo(context)), ...(await joinMore(context, 2))];
      const pings = peers.map((_, at) => ping("s", `player ${at + 1}.`.repeat(1000 + at)));
      for (let round = 0; round < 20; round++) {
        for (const [at, peer] of peers.entries()) peer.send(pings[at] as Message);
      }
      for (const [at, peer] of peers.entries()) {
        await expectReplies(peer, "CONN-47", Array(20).fill(pongOf(pings[at] as Message)));
      }
    },
  },
  {
    id: "players/fresh-start",
    title: "A new connection inherits nothing from one that has ended",
    requirements: ["CONN-47"],
    on: notWebSocket,
    async run(context) {
      const endings = [(peer: Peer) => peer.breakConnection(), (peer: Peer) => peer.halfClose()];
      for (const end of endings) {
        const old = await context.join();
        await exchange(old, "CONN-20", [], []);
        old.sendStart(ping("i", 1), old.encode(ping("ss", "left", "over")).subarray(0, -3));
        await old.next(({ name }) => name === "pong");
        end(old);
        await old.closes(QUIET_MS);
        await context.attempt.pause(20);
        const fresh = await context.openWith((peer) => peer.send(context.hello()));
        expectOlleh(fresh, "CONN-47");
        await exchange(fresh, "CONN-47", [], []);
        fresh.leave();
      }
    },
  },
  {
    id: "players/ids",
    title: "Players in one room have different ids, also after one has left",
    requirements: ["CONN-47"],
    async run(context) {
      const [first, second] = await joinTwo(context);
      if (greetingOption(first, "id") === undefined) throw new NotApplicable("its olleh gives no id");
      const expectDifferent = (one: Peer, other: Peer): void => {
        const isSame = ["id", "room"].every((key) => greetingOption(one, key) === greetingOption(other, key));
        if (!isSame || one.ending !== undefined) return;
        throw new Violation("CONN-47", "an id that no other player has", describe(other.received[0] as Message));
      };
      expectDifferent(first, second);
      first.send(message("bye"));
      await first.closes();
      for (const later of await joinMore(context, 2)) expectDifferent(second, later);
    },
  },
  {
    id: "players/leaving",
    title: "When players leave or vanish, the others stay and still get chat",
    requirements: ["CONN-48"],
    async run(context) {
      const [oldest, speaker] = await joinTwo(context);
      const [vanishing, listener] = await joinMore(context, 2);
      // The newest has the name of the oldest, which shows up a server that keeps its players by name.
      await requireChat(speaker, oldest);
      const newest = await joinAnother(context, context.hello());
      if (listener === undefined) throw new NotApplicable("it admits fewer than four players");
      await requireChat(speaker, listener);
      // The line is sent before the server can know of the break, so that it finds the break while it passes the line on.
      vanishing?.breakConnection();
      await expectHeard(speaker, listener, "while another vanishes");
      for (const [leaving, staying] of [
        [newest, oldest],
        [oldest, listener],
      ] as const) {
        leaving?.send(message("bye"));
        await leaving?.closes();
        await expectHeard(
          speaker,
          isDismissed(staying) ? listener : staying,
          leaving === newest ? "after another with the same name has left" : "after another has left",
        );
      }
      await expectHeard(listener, speaker, "after others have left");
    },
  },
  {
    id: "players/chat-order",
    title: "Chat reaches another player once, and in order",
    requirements: ["CONN-27", "CONN-12"],
    async run(context) {
      const [speaker, listener] = await joinTwo(context);
      await requireChat(speaker, listener);
      const marker = context.attempt.marker();
      speaker.send(...["one", "two", "three"].map((word) => chat(`${marker} ${word}`)));
      await sayTo(speaker, listener, QUIET_MS);
      // A game may limit the rate of chat, so a missing line is no fault.
      const order = heard(listener, marker).map(
        ({ values }) => /one|two|three/.exec(String(values[0]).split(marker)[1] ?? "")?.[0],
      );
      const actual = `${count(order.length, "line")}: ${order.join(", ")}`;
      check(new Set(order).size === order.length, "CONN-27", "each chat line once", actual);
      const sent = ["one", "two", "three"].filter((word) => order.includes(word));
      check(order.join() === sent.join(), "CONN-12", "the chat lines in the order one, two, three", actual);
    },
  },
];
