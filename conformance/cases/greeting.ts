// Cases for how a server handles the start of a connection.
import { type Case, text } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Input, Peer } from "../harness/peer.ts";
import { exchange, expectReplies } from "../harness/replies.ts";
import { expectOlleh } from "../subjects/connector.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describe, describeAll, quote } from "../wire/describe.ts";
import { chat, codeOf, type Message, message, optionOf, ping, pongOf, routed } from "../wire/message.ts";
import { expectRejected } from "./errors.ts";
import { faulty } from "./faulty.ts";

export const serverSmokeTest: Case<ServerContext> = {
  id: "basics/greet-and-ping",
  title: "It answers hello with olleh, and ping with pong",
  requirements: ["CONN-5", "CONN-20", "CAR-3", "CAR-5", "BIN-1"],
  async run(context) {
    const peer = await context.join();
    peer.send(ping());
    await expectReplies(peer, "CONN-20", [pongOf(ping())]);
  },
};

/** The smoke test in a single round trip. `TestRun` uses it to check that the server survived a case. */
export const healthCheck: Case<ServerContext> = {
  ...serverSmokeTest,
  async run(context) {
    const peer = await context.join(undefined, ping());
    await expectReplies(peer, "CONN-20", [pongOf(ping())]);
  },
};

/** Opens a connection, sends these inputs, and requires `olleh`. */
async function opensWith(
  context: ServerContext,
  requirement: string,
  ...inputs: Input[]
): Promise<{ peer: Peer; olleh: Message }> {
  const peer = await context.openWith((opened) => opened.send(...inputs));
  return { peer, olleh: expectOlleh(peer, requirement) };
}

export const greetingCases: Case<ServerContext>[] = [
  {
    id: "greeting/client-first",
    title: "It sends nothing until the client has spoken",
    requirements: ["CONN-1"],
    async run(context) {
      const peer = await context.open();
      await context.attempt.pause();
      const isExcused =
        peer.received.length === 1 && ["timeout", "refused"].includes(codeOf(peer.received[0] as Message) ?? "");
      const actual =
        peer.received.length > 0 ? describeAll(peer.received) : "bytes that are not a message, such as the preamble";
      check(peer.receiver.bytes === 0 || isExcused, "CONN-1", "nothing, since the runner has sent nothing", actual);
    },
  },
  {
    id: "greeting/version",
    title: "Its olleh holds the lower of the two versions",
    requirements: ["CONN-6"],
    async run(context) {
      for (const options of [[], ["version=1"], ["version=0"], ["version=x"], ["version=999"]]) {
        const { peer, olleh } = await opensWith(context, "CONN-6", context.hello(options));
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
    async run(context) {
      const first = context.attempt.marker();
      const options = [
        `room=${first}`,
        "",
        "no equals sign",
        "zstar.unknown=a=b",
        `room=${context.dialer.target.room}`,
      ];
      const { olleh } = await opensWith(context, "CONN-7", context.hello(options));
      check(optionOf(olleh, "room") !== first, "CONN-7", "the room of the last room option", describe(olleh));
    },
  },
  {
    id: "greeting/forms",
    title: "A greeting can be an olleh, and have fewer or more items",
    requirements: ["CONN-3", "CONN-14"],
    async run(context) {
      const full = context.hello();
      const forms = [
        ["CONN-3", { ...full, name: "olleh" }],
        ["CONN-14", message("hello", "s[*si", ...full.values, 7)],
        ["CONN-14", message("hello", "s", context.settings.name)],
        ["CONN-14", message("hello")],
        ["CONN-14", message("olleh")],
      ] as const;
      for (const [requirement, form] of forms) {
        const { peer } = await opensWith(context, requirement, form);
        await exchange(peer, requirement, [], []);
        peer.leave();
      }
    },
  },
  {
    id: "greeting/faulty",
    title: "A faulty greeting gets its error and a close, and admits nobody",
    requirements: ["CONN-3"],
    async run(context) {
      for (const [input, code] of [
        [message("hello", "i", 7), "wrong-signature"] as const,
        [message("olleh", "ss", "ada", "room=a"), "wrong-signature"] as const,
        faulty(context.variant.encoding, "hello"),
        faulty(context.variant.encoding, "olleh"),
      ]) {
        await expectRejected(await context.openWith((peer) => peer.send(input)), "CONN-3", code);
      }
    },
  },
  {
    id: "greeting/wrong-token",
    title: "A client that is refused is closed, and not served",
    requirements: ["CONN-17"],
    async run(context) {
      const peer = await context.openWith((opened) =>
        opened.send(context.hello([`token=${context.attempt.marker()}`]), ping()),
      );
      if (peer.received[0]?.name !== "error") throw new NotApplicable("it admits a client with any token");
    },
  },
  {
    id: "greeting/anonymous",
    title: "Any other first message counts as a hello and then that message",
    requirements: ["CONN-4"],
    async run(context) {
      const asked = await opensWith(context, "CONN-4", ping("i", 7));
      await exchange(asked.peer, "CONN-4", [], [pongOf(ping("i", 7))]);
      asked.peer.leave();
      const [input, code] = faulty(context.variant.encoding);
      const mistyped = await opensWith(context, "CONN-4", input);
      await exchange(mistyped.peer, "CONN-4", [], [code]);
      mistyped.peer.leave();
      await opensWith(context, "CONN-4", chat("hi"));
    },
  },
  {
    id: "greeting/no-wait",
    title: "Messages sent directly after the greeting are handled",
    requirements: ["CONN-12", "CONN-8"],
    async run(context) {
      const { peer } = await opensWith(context, "CONN-12", context.hello(), ping("i", 1), ping("i", 2));
      await exchange(peer, "CONN-12", [], [pongOf(ping("i", 1)), pongOf(ping("i", 2))]);
    },
  },
  {
    id: "greeting/hand-typed",
    title: "A byte-order mark and blank lines can come before the greeting",
    requirements: ["TEXT-3"],
    on: text,
    async run(context) {
      for (const opening of ["\ufeff", "\r\n \t\n\n", "\ufeff\r\n"]) {
        (await opensWith(context, "TEXT-3", opening, context.hello())).peer.leave();
      }
    },
  },
  {
    id: "greeting/pair",
    title: "A hello with another pair is a second greeting, not a second player",
    requirements: ["ROUTE-1"],
    async run(context) {
      await exchange(
        await context.join(),
        "ROUTE-1",
        [routed({ address: 5, port: 1 }, context.hello())],
        ["not-allowed"],
      );
    },
  },
  {
    id: "greeting/gather-option",
    title: "If it refuses the option gather, it does so with any value and in any place",
    requirements: ["ROUTE-15"],
    async run(context) {
      const forms = [["gather=1"], ["gather=a=b", "zstar.unknown=1"], ["zstar.unknown=1", "gather=2"]];
      const admitted = [];
      for (const options of forms) {
        const peer = await context.open("sessions");
        peer.send(message("hello", "s[*s", context.settings.name, options));
        if ((await peer.next())?.name === "olleh") admitted.push(quote(options.join(" ")));
        peer.leave();
      }
      if (admitted.length === forms.length) throw new NotApplicable("it refuses no greeting for that option");
      check(admitted.length === 0, "ROUTE-15", "error refused", `olleh for the options ${admitted.join(" and ")}`);
    },
  },
  {
    id: "greeting/name",
    title: "A player's name loses its control characters and is kept short",
    requirements: ["CONN-40"],
    async run(context) {
      const { olleh } = await opensWith(context, "CONN-5", context.hello([], `a\x1b[2J\n\0\x9b${"b".repeat(4000)}`));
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
