// Cases for handling well-formed messages: their order, unknown names, directions and signatures.
import type { Case } from "../case.ts";
import { check } from "../harness/outcomes.ts";
import { collect, exchange, expectReplies, sendWithBarrier } from "../harness/replies.ts";
import { catalogue } from "../standard/catalogue.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describe, describeAll } from "../wire/describe.ts";
import { codeOf, message, ping, pongOf, routed, sample } from "../wire/message.ts";
import { checkDirections } from "./directions.ts";
import { type ConnectionContext, type Row, table } from "./table.ts";

/** A control id that no game is likely to define, so sending it does not affect the game. */
export const NO_SUCH_CONTROL = -2_002_000;

/** The messages that every server knows (CONN-51). */
const CORE_NAMES = ["hello", "olleh", "bye", "error", "ping", "pong", "chatMSG", "control"];

const wrong = (name: string, signature: string): Row => [
  `${name} ${signature}`.trim(),
  [sample(name, signature)],
  ["wrong-signature"],
];

const SIGNATURE_ROWS: Record<ConnectionContext["role"], Row[]> = {
  server: [
    wrong("control", "ff"),
    wrong("control", "i"),
    wrong("control", "[2i"),
    ["control with an extra item", [message("control", "iis", NO_SUCH_CONTROL, 0, "more")], []],
  ],
  client: [
    wrong("object", "iifff"),
    wrong("object", "ii[4f"),
    wrong("object", "ii"),
    wrong("meshShape", "isf"),
    ["object with an extra item", [sample("object", "ii[3fs")], []],
    ["meshShape with no size", [message("meshShape", "is", 1, "box")], []],
  ],
};

export const handlingCases: Case<ConnectionContext>[] = [
  {
    id: "handling/order",
    title: "Two hundred messages in one write are handled in order",
    requirements: ["CONN-12"],
    async run(context) {
      const peer = await context.join();
      const pings = Array.from({ length: 200 }, (_, index) => ping("i", index));
      peer.send(Buffer.concat(pings.map((one) => peer.encode(one))));
      await expectReplies(peer, "CONN-12", pings.map(pongOf));
    },
  },
  {
    id: "handling/unknown-names",
    title: "A message with an unknown name is ignored",
    requirements: ["CONN-12"],
    run: (context) =>
      table(context, "CONN-12", [
        ["a dotted name", [sample("zstar.unknown", "ilfdsb[3f[*s")], []],
        ["no values", [message("zstar.unknown")], []],
        ["a name that a later version may use", [sample("laterMessage", "i")], []],
        ["a known name in capitals", [message("PING"), message("Bye")], []],
        ["the longest name", [message("z_-.9".padEnd(64, "z"))], []],
      ]),
  },
  {
    id: "handling/pair",
    title: "The address and port of a direct connection are ignored",
    requirements: ["CONN-11"],
    run: (context) =>
      table(
        context,
        "CONN-11",
        [
          [2 ** 32 - 1, 65_535],
          [1, 0],
          [0, 7],
        ].map(([address = 0, port = 0]) => [
          `the pair ${address} ${port}`,
          [routed({ address, port }, ping("i", port))],
          [pongOf(ping("i", port))],
        ]),
      ),
  },
  {
    id: "handling/direction",
    title: "A second greeting is not allowed, and no message of the wrong direction is acted on",
    requirements: ["CONN-13", "CONN-51"],
    run: checkDirections,
  },
  {
    id: "handling/signatures",
    title: "A known message is compared with its signature, item by item",
    requirements: ["CONN-14"],
    run: (context) =>
      table(context, "CONN-14", [
        wrong("chatMSG", "is"),
        wrong("chatMSG", "s"),
        wrong("chatMSG", ""),
        wrong("bye", "i"),
        wrong("chatMSG", "sl"),
        ...SIGNATURE_ROWS[context.role],
      ]),
  },
  {
    id: "handling/pong",
    title: "A pong is not answered",
    requirements: ["CONN-20"],
    run: async (context) => exchange(await context.join(), "CONN-20", [message("pong"), sample("pong", "is")], []),
  },
];

export const serverHandlingCases: Case<ServerContext>[] = [
  {
    id: "handling/optional-chapters",
    title: "A valid message of an optional chapter is not called faulty",
    requirements: ["BIN-5", "CONN-14"],
    async run(context) {
      context.attempt.isHarmless = false;
      const optional = catalogue.messages.filter(
        ({ name, direction }) => direction !== "server" && !CORE_NAMES.includes(name),
      );
      for (const { name, signature } of optional) {
        // A server may ignore or refuse such a message, or close because of it. So each has its own connection.
        const peer = await context.join();
        const sent = sample(name, signature ?? "");
        const { replies } = await collect(peer, sendWithBarrier(peer, [sent]));
        for (const [requirement, code] of [
          ["BIN-5", "bad-frame"],
          ["CONN-14", "wrong-signature"],
        ] as const) {
          const faults = replies.filter((reply) => codeOf(reply) === code);
          check(faults.length === 0, requirement, `no error ${code} for ${describe(sent)}`, describeAll(faults));
        }
        peer.leave();
      }
    },
  },
];
