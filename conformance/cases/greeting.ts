import { type Case, text } from "../case.ts";
import { expectOlleh } from "../subjects/entrance.ts";
import type { ServerStage } from "../subjects/server.ts";
import { check, NotApplicable } from "../talk/outcomes.ts";
import type { Input, Peer } from "../talk/peer.ts";
import { exchange, expectReplies } from "../talk/replies.ts";
import { describe, describeAll, quote } from "../wire/describe.ts";
import { chat, codeOf, type Message, message, optionOf, ping, pongOf, routed } from "../wire/message.ts";
import { expectTurnedAway } from "./errors.ts";
import { faulty } from "./faulty.ts";

export const serverGate: Case<ServerStage> = {
  id: "basics/greet-and-ping",
  title: "It answers hello with olleh, and ping with pong",
  requirements: ["CONN-5", "CONN-20", "CAR-3", "CAR-5", "BIN-1"],
  async run(stage) {
    const peer = await stage.join();
    peer.send(ping());
    await expectReplies(peer, "CONN-20", [pongOf(ping())]);
  },
};

/** The gate in one round trip. */
export const signOfLife: Case<ServerStage> = {
  ...serverGate,
  run: async (stage) => void (await expectReplies(await stage.join(undefined, ping()), "CONN-20", [pongOf(ping())])),
};

/** Opens a connection with these, and requires `olleh`. */
async function opensWith(
  stage: ServerStage,
  requirement: string,
  ...inputs: Input[]
): Promise<{ peer: Peer; olleh: Message }> {
  const peer = await stage.openWith((opened) => opened.send(...inputs));
  return { peer, olleh: expectOlleh(peer, requirement) };
}

export const greetingCases: Case<ServerStage>[] = [
  {
    id: "greeting/client-first",
    title: "It sends nothing until the client has spoken",
    requirements: ["CONN-1"],
    async run(stage) {
      const peer = await stage.open();
      await stage.trial.pause();
      const isExcused =
        peer.received.length === 1 && ["timeout", "refused"].includes(codeOf(peer.received[0] as Message) ?? "");
      const actual =
        peer.received.length > 0 ? describeAll(peer.received) : "bytes that are no message, such as the preamble";
      check(peer.hearing.bytes === 0 || isExcused, "CONN-1", "nothing, since the runner has sent nothing", actual);
    },
  },
  {
    id: "greeting/version",
    title: "Its olleh holds the lower of the two versions",
    requirements: ["CONN-6"],
    async run(stage) {
      for (const options of [[], ["version=1"], ["version=0"], ["version=x"], ["version=999"]]) {
        const { peer, olleh } = await opensWith(stage, "CONN-6", stage.hello(options));
        const version = optionOf(olleh, "version") ?? "";
        const isRight = options[0] === "version=999" ? /^[1-9]\d?$/.test(version) : version === "1";
        check(isRight, "CONN-6", `version=1, in answer to ${options[0] ?? "no version"}`, describe(olleh));
        peer.leave();
      }
    },
  },
  {
    id: "greeting/options",
    title: "It ignores unknown options, and takes the last of a repeated one",
    requirements: ["CONN-7"],
    async run(stage) {
      const first = stage.trial.marker();
      const options = [`room=${first}`, "", "no equals sign", "zstar.unknown=a=b", `room=${stage.dialer.target.room}`];
      const { olleh } = await opensWith(stage, "CONN-7", stage.hello(options));
      check(optionOf(olleh, "room") !== first, "CONN-7", "the room of the last room option", describe(olleh));
    },
  },
  {
    id: "greeting/forms",
    title: "A greeting can be an olleh, and have fewer or more items",
    requirements: ["CONN-3", "CONN-14"],
    async run(stage) {
      const full = stage.hello();
      const forms = [
        ["CONN-3", { ...full, name: "olleh" }],
        ["CONN-14", message("hello", "s[*si", ...full.values, 7)],
        ["CONN-14", message("hello", "s", stage.access.name)],
        ["CONN-14", message("hello")],
      ] as const;
      for (const [requirement, form] of forms) {
        const { peer } = await opensWith(stage, requirement, form);
        await exchange(peer, requirement, [], []);
        peer.leave();
      }
    },
  },
  {
    id: "greeting/faulty",
    title: "A faulty greeting gets its error and a close, and admits nobody",
    requirements: ["CONN-3"],
    async run(stage) {
      for (const [input, code] of [
        [message("hello", "i", 7), "wrong-signature"] as const,
        faulty(stage.variant.encoding, "hello"),
      ]) {
        await expectTurnedAway(await stage.openWith((peer) => peer.send(input)), "CONN-3", code);
      }
    },
  },
  {
    id: "greeting/wrong-token",
    title: "A client that is refused is closed, and not served",
    requirements: ["CONN-17"],
    async run(stage) {
      const peer = await stage.openWith((opened) =>
        opened.send(stage.hello([`token=${stage.trial.marker()}`]), ping()),
      );
      if (peer.received[0]?.name !== "error") throw new NotApplicable("it admits a client with any token");
    },
  },
  {
    id: "greeting/anonymous",
    title: "Any other first message counts as a hello and then that message",
    requirements: ["CONN-4"],
    async run(stage) {
      const asked = await opensWith(stage, "CONN-4", ping("i", 7));
      await exchange(asked.peer, "CONN-4", [], [pongOf(ping("i", 7))]);
      asked.peer.leave();
      const [input, code] = faulty(stage.variant.encoding);
      const mistyped = await opensWith(stage, "CONN-4", input);
      await exchange(mistyped.peer, "CONN-4", [], [code]);
      mistyped.peer.leave();
      await opensWith(stage, "CONN-4", chat("hi"));
    },
  },
  {
    id: "greeting/no-wait",
    title: "Messages right behind the greeting are handled",
    requirements: ["CONN-12", "CONN-8"],
    async run(stage) {
      const { peer } = await opensWith(stage, "CONN-12", stage.hello(), ping("i", 1), ping("i", 2));
      await exchange(peer, "CONN-12", [], [pongOf(ping("i", 1)), pongOf(ping("i", 2))]);
    },
  },
  {
    id: "greeting/hand-typed",
    title: "A byte-order mark and blank lines can come before the greeting",
    requirements: ["TEXT-3"],
    on: text,
    async run(stage) {
      for (const opening of ["\ufeff", "\r\n \t\n\n", "\ufeff\r\n"]) {
        (await opensWith(stage, "TEXT-3", opening, stage.hello())).peer.leave();
      }
    },
  },
  {
    id: "greeting/pair",
    title: "A hello with another pair is a second greeting, not a second player",
    requirements: ["ROUTE-1"],
    async run(stage) {
      await exchange(await stage.join(), "ROUTE-1", [routed({ address: 5, port: 1 }, stage.hello())], ["not-allowed"]);
    },
  },
  {
    id: "greeting/name",
    title: "A player's name loses its control characters and is kept short",
    requirements: ["CONN-40"],
    async run(stage) {
      const { olleh } = await opensWith(stage, "CONN-5", stage.hello([], `a\x1b[2J\n\0\x9b${"b".repeat(4000)}`));
      const name = optionOf(olleh, "player");
      if (name === undefined) throw new NotApplicable("its olleh does not name the player");
      check(
        !/\p{Cc}/u.test(name) && name.length < 4000,
        "CONN-40",
        "a short name with no control character",
        quote(name),
      );
    },
  },
];
