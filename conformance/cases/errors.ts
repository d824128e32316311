// Cases for how the subject reports faulty messages, and for what it does with errors that it receives.
import { all, binary, type Case, notWebSocket, stream, text } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { exchange, expectClose, expectReplies } from "../harness/replies.ts";
import { firstOf } from "../subjects/connector.ts";
import type { ServerContext } from "../subjects/server.ts";
import { delimited } from "../wire/binary.ts";
import { describe } from "../wire/describe.ts";
import { codeOf, type Encoding, type Message, message, ping, pongOf, sample } from "../wire/message.ts";
import { faulty, literalFrame } from "./faulty.ts";
import { type ConnectionContext, type Row, table } from "./table.ts";

/** Some input with one fault, the fault's code, and how many lines or bytes of the input come before the fault's place. */
type PlacedFault = readonly [input: string | Buffer, code: string, before: number];

const FAULTY_LINES: PlacedFault[] = [
  [...faulty("text"), 1],
  ["\n\r\n \n0 0 ping i[*i\r\n1\r\n2\r\n3\r\nx\r\n\r\n", "bad-value", 7],
  ["0 0\nskipped\nskipped\n\n", "bad-header", 0],
  ["0 0 ping x\nskipped\n\n", "bad-signature", 0],
  ["0 0 ping ii\n1\n\n", "bad-count", 2],
  ["0 0 ping i\n1\n2\n3\n\n", "bad-count", 2],
];

const FAULTY_FRAMES: PlacedFault[] = [
  [...faulty("binary"), 0],
  [Buffer.of(0), "bad-frame", 0],
  [...faulty("binary"), 0],
];

/** Requires that an error's text gives this line or offset. */
export function checkPlace(peer: Peer, error: Message, place: number): void {
  const [requirement, noun] = peer.encoding === "text" ? ["TEXT-19", "line"] : ["BIN-14", "offset"];
  const numbers: string[] = String(error.values[1]).match(/\d+/g) ?? [];
  check(numbers.includes(String(place)), requirement, `an error whose text names ${noun} ${place}`, describe(error));
}

/** The line or the offset of the next byte that the runner sends. */
export const nextPlace = ({ encoding, sent }: Peer): number => (encoding === "text" ? sent.lines + 1 : sent.bytes);

async function expectPlaces(context: ConnectionContext, faults: readonly PlacedFault[]): Promise<void> {
  const peer = await context.join();
  // After this message, a place is a larger number than any other that an explanation is likely to hold.
  const padding = ping("[*i", Array(100).fill(0));
  await exchange(peer, "CONN-20", [padding], [pongOf(padding)]);
  const places = faults.map(([input, , before]) => {
    const place = nextPlace(peer) + before;
    peer.send(input);
    return place;
  });
  const codes = faults.map(([, code]) => code);
  const errors = await expectReplies(peer, "CONN-15", codes);
  for (const [at, error] of errors.entries()) checkPlace(peer, error, places[at] as number);
}

/** Faulty messages that are named `error`, although their fault comes before the name or directly after it. */
const FAULTY_ERRORS: Record<Encoding, Row[]> = {
  text: [
    ["an error with a bad address", ["x 0 error ss\na\nb\n\n"], []],
    ["an error with five fields", ["0 0 error ss x\na\nb\n\n"], []],
    ["an error with a bad signature", ["0 0 error x\n\n"], []],
  ],
  binary: [
    ["an error whose route is cut short", [delimited(Buffer.of(9, 0))], []],
    ["an error with a bad signature", [literalFrame("error", "x", Buffer.of())], []],
  ],
};

export const errorCases: Case<ConnectionContext>[] = [
  {
    id: "errors/one-each",
    title: "Each faulty message gets one error, and the connection stays open",
    requirements: ["CONN-15"],
    async run(context) {
      const peer = await context.join();
      const [input, code] = faulty(peer.encoding);
      peer.send(input);
      await expectReplies(peer, "CONN-15", [code]);
      await exchange(peer, "CONN-15", [], []);
      await exchange(peer, "CONN-15", [input, input, input], [code, code, code]);
      if (peer.encoding === "text") return;
      // An empty frame is the shortest fault. Here its one byte is a whole read.
      peer.send(Buffer.of(0));
      await expectReplies(peer, "CONN-15", [code]);
      await exchange(peer, "CONN-15", [], []);
    },
  },
  {
    id: "errors/in-place",
    title: "A pong comes after the errors for earlier messages, and before those for later ones",
    requirements: ["CONN-21"],
    async run(context) {
      const peer = await context.join();
      const [input, code] = faulty(peer.encoding);
      const inputs = [ping("i", 1), input, ping("i", 2), sample("chatMSG", "i"), input, ping("i", 3)];
      const replies = [pongOf(ping("i", 1)), code, pongOf(ping("i", 2)), "wrong-signature", code, pongOf(ping("i", 3))];
      await exchange(peer, "CONN-21", inputs, replies);
    },
  },
  {
    id: "errors/never-answered",
    title: "An error is not answered, even a faulty one",
    requirements: ["CONN-18"],
    run: (context) =>
      table(context, "CONN-18", [
        ["a good error", [message("error", "ss", "bad-value", "only a test")], []],
        ["an error with a wrong signature", [sample("error", "i"), message("error")], []],
        ["a faulty error", [faulty(context.variant.encoding, "error")[0]], []],
        [
          "an error that lacks a value",
          [text(context.variant) ? "0 0 error ss\ninternal\n\n" : delimited(Buffer.of(8, 1, 0x78))],
          [],
        ],
        ...FAULTY_ERRORS[context.variant.encoding],
      ]),
  },
  {
    id: "errors/unknown-code",
    title: "An error with an unknown code does not close the connection",
    requirements: ["CONN-19"],
    run: async (context) =>
      exchange(await context.join(), "CONN-19", [message("error", "ss", "zstar-later", "only a test")], []),
  },
  {
    id: "errors/line-number",
    title: "An error's text gives the line of the fault",
    requirements: ["TEXT-19"],
    on: text,
    run: (context) => expectPlaces(context, FAULTY_LINES),
  },
  {
    id: "errors/offset",
    title: "An error's text gives the offset of the faulty frame",
    requirements: ["BIN-14"],
    on: binary,
    run: (context) => expectPlaces(context, FAULTY_FRAMES),
  },
  {
    id: "errors/frame-length",
    title: "A frame length that cannot be read gets an error and a close",
    requirements: ["BIN-11", "CONN-16"],
    on: binary,
    async run(context) {
      for (const hex of ["ffffffff1f", "8080808010", "828080808000"]) {
        const peer = await context.join();
        peer.send(Buffer.from(hex, "hex"), ping());
        await expectClose(peer, "BIN-11", ["bad-frame"], "CONN-16");
      }
    },
  },
];

/** Requires that the first message is an error with this code, and that a close follows with no other reply. */
export async function expectRejected(peer: Peer, requirement: string, code: string): Promise<void> {
  const expected = `error ${code} at once, and a close`;
  const first = firstOf(peer, requirement, expected);
  check(first.name === "error", requirement, expected, describe(first));
  await expectClose(peer.rewind(), requirement, [code]);
}

export const openingErrorCases: Case<ServerContext>[] = [
  {
    id: "errors/first-line",
    title: "A first line that is not a header gets an error and a close, at once",
    requirements: ["CONN-16"],
    on: text,
    async run(context) {
      for (const line of ["hello\n", "0 0\n", "0 0 3d\n"]) {
        await expectRejected(await context.openWith((peer) => peer.send(line)), "CONN-16", "bad-header");
      }
    },
  },
  {
    id: "errors/first-line-number",
    title: "The error for a bad first line gives that line",
    requirements: ["TEXT-19"],
    on: text,
    async run(context) {
      const blankLines = 40;
      const peer = await context.openWith((opened) => opened.send(`${"\n".repeat(blankLines)}hello\n\n`));
      const error = peer.received.find((one) => codeOf(one) === "bad-header");
      if (error === undefined) throw new NotApplicable("it sends no error bad-header");
      checkPlace(peer, error, blankLines + 1);
    },
  },
  {
    id: "errors/smuggling",
    title: "Messages cannot be smuggled in an HTTP request",
    requirements: ["CONN-16"],
    on: all(text, notWebSocket),
    async run(context) {
      // The method is in lower case, because a capital letter may start real HTTP on the same port (CAR-4).
      const request = "post / HTTP/1.1\r\nHost: localhost\r\n\r\n";
      const peer = await context.openWith((opened) => opened.send(request, context.hello(), ping()));
      await expectRejected(peer, "CONN-16", "bad-header");
    },
  },
  {
    id: "errors/binary-client",
    title: "A binary client is served, or gets an error in text and a close",
    requirements: ["CONN-16"],
    on: all(text, stream),
    async run(context) {
      const peer = await context.openWith((opened) => opened.send(context.hello()), "binary");
      if (peer.receiver.encoding === "text" || peer.received.length === 0) {
        await expectRejected(peer, "CONN-16", "bad-header");
      }
    },
  },
  {
    id: "errors/preamble",
    title: "A wrong preamble gets an error and a close",
    requirements: ["BIN-2"],
    on: all(binary, notWebSocket),
    async run(context) {
      for (const hex of ["fa7a2a320a", "fa5a2a310a", "fa7a2b310a"]) {
        const peer = await context.openWith((opened) => {
          opened.needsPreamble = false;
          opened.send(Buffer.from(hex, "hex"), context.hello(), ping());
        });
        await expectRejected(peer, "BIN-2", "bad-frame");
      }
    },
  },
];
