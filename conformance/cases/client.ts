// Cases that apply only to clients: greeting, URLs, safety, and moving to another server.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { selfSigned } from "../../sdk/transport/self-signed.ts";
import { Acceptor } from "../carriers/acceptor.ts";
import { all, binary, type Case, notWebSocket, stream, text } from "../case.ts";
import { QUIET_MS, START_TIMEOUTS } from "../harness/attempt.ts";
import { check, NotApplicable, Unreachable, Violation } from "../harness/outcomes.ts";
import { Peer } from "../harness/peer.ts";
import { describeUpToSilence, exchange, expectReplies } from "../harness/replies.ts";
import { type ClientContext, grantLobby } from "../subjects/client.ts";
import { variantNamed } from "../variant.ts";
import { PREAMBLE } from "../wire/binary.ts";
import { describe, quote } from "../wire/describe.ts";
import { chat, type Message, message, olleh, optionOf, ping, pongOf, sample } from "../wire/message.ts";
import { faulty } from "./faulty.ts";
import { type Row, table } from "./table.ts";
import { sendInPieces } from "./writes.ts";

const TEXT_STREAM = variantNamed("text/stream");

async function firstOf(peer: Peer, requirement: string, expected: string): Promise<Message> {
  const first = await peer.next();
  check(first !== undefined, requirement, expected, describeUpToSilence(peer, []));
  return first;
}

/** Sends the client to another server, and returns its connection there. A client need not follow (CONN-36). */
async function follow({ attempt }: ClientContext, peer: Peer, name: string): Promise<Peer> {
  const other = await Acceptor.open(attempt, TEXT_STREAM);
  peer.send(message(name, "s", other.url));
  const carrier = await attempt.waitFor(() => other.carriers[0], attempt.timeoutMs / 5);
  if (carrier === undefined) throw new NotApplicable(`it does not follow ${name}`);
  return new Peer(attempt, carrier, "text", "client", "other server");
}

/** Sends messages that name one of the runner's ports, and requires that the client does not connect to it. */
async function expectNoConnection(
  context: ClientContext,
  peer: Peer,
  requirement: string,
  makeMessages: (port: number) => Message[],
): Promise<void> {
  const listener = await Acceptor.open(context.attempt, TEXT_STREAM);
  await exchange(peer, requirement, makeMessages(listener.port), []);
  await context.attempt.pause();
  for (const carrier of listener.carriers) carrier.drop();
  check(listener.carriers.length === 0, requirement, `no connection to port ${listener.port}`, "a connection");
}

const NONSENSE: Message[] = [
  message("meshShape", "is[3f", 1, "teapot", [-1, 0, 1e30].map(Math.fround)),
  message("meshInline", "i[*f[*i", 2, [0, 1], [5, -1, 9, 9]),
  message("objectColor", "i[4f", 1, [-1, 2, 9, -9]),
  message("objectParent", "ii", 1, 1),
  message("objectMove", "ii[3ffi", 1, 99, [0, 0, 0], -1, 99),
  message("camera", "[3f[3ff", [0, 0, 0], [0, 0, 0], 999),
  message("light", "is[3f", 1, "dark", [0, 0, 0]),
  message("controlDef", "ssiiii", "", "", 1, 5, -5, 9),
  message("objectRemove", "i", 404),
];

/** A client often reads its first bytes with other code than the rest, which `byte-by-byte` does not reach. */
function splitGreetingCase(encoding: string, requirement: string, on: typeof text): Case<ClientContext> {
  return {
    id: `${encoding}/split-olleh`,
    title: "It takes a first reply that comes in pieces",
    requirements: [requirement],
    on,
    async run(context) {
      const peer = await context.open();
      const hello = await peer.next(undefined, 2 * QUIET_MS);
      const preamble = peer.needsPreamble ? [PREAMBLE] : [];
      const bytes = Buffer.concat([...preamble, peer.encode(olleh(...grantLobby(hello)))]);
      peer.needsPreamble = false;
      peer.sendStart(bytes.subarray(0, 2));
      await context.attempt.pause(QUIET_MS / 4);
      await sendInPieces(peer, bytes.subarray(2), () => 2);
      await exchange(peer, requirement, [], []);
    },
  };
}

export const clientSmokeTest: Case<ClientContext> = {
  id: "basics/greet-and-ping",
  title: "It connects, speaks first, and answers ping with pong",
  requirements: ["CONN-20", "BIN-1"],
  async run(context) {
    const peer = await context.join();
    if (peer.receiver.encoding !== peer.encoding) throw new NotApplicable("it speaks text to a binary URL");
    peer.send(ping());
    await expectReplies(peer, "CONN-20", [pongOf(ping())]);
  },
};

export const clientOnlyCases: Case<ClientContext>[] = [
  {
    id: "greeting/hello",
    title: "It opens with hello",
    requirements: ["CONN-2"],
    async run(context) {
      const first = await firstOf(await context.open(), "CONN-2", "hello");
      check(first.name === "hello", "CONN-2", "hello", describe(first));
    },
  },
  {
    id: "greeting/no-olleh",
    title: "It closes unless the first reply is a well-formed olleh",
    requirements: ["CONN-9"],
    async run(context) {
      const replies = [
        chat("hi"),
        message("error", "ss", "refused", "only a test"),
        sample("olleh", "i"),
        faulty(context.variant.encoding, "olleh")[0],
      ];
      for (const reply of replies) {
        const peer = await context.open();
        await peer.next();
        peer.send(reply);
        check(await peer.closes(), "CONN-9", "a close", describeUpToSilence(peer, peer.received.slice(1)));
      }
    },
  },
  splitGreetingCase("text", "TEXT-4", text),
  splitGreetingCase("binary", "BIN-9", binary),
  {
    id: "urls/room",
    title: "It sends the URL's room, decoded",
    requirements: ["CAR-2"],
    async run(context) {
      for (const [rest, room] of [
        ["caf%C3%A9/a+b", "café/a+b"],
        ["path?room=a+b%2B", "a b+"],
      ] as const) {
        const acceptor = await Acceptor.open(context.attempt, context.variant);
        const first = await firstOf(await context.open(acceptor, acceptor.url + rest), "CAR-2", "a greeting");
        check(optionOf(first, "room") === room, "CAR-2", `a greeting with ${quote(`room=${room}`)}`, describe(first));
      }
    },
  },
  {
    id: "urls/default-port",
    title: "It uses port 7777 when the URL names none",
    requirements: ["CAR-1"],
    on: notWebSocket,
    async run(context) {
      // A random loopback address avoids a clash with a server on 127.0.0.1:7777.
      const address = `127.77.${randomInt(256)}.${randomInt(1, 255)}`;
      const acceptor = await Acceptor.open(context.attempt, context.variant, address, 7777).catch(() => {
        throw new NotApplicable(`the runner cannot listen on ${address}:7777`);
      });
      await context.open(acceptor, `${acceptor.scheme}://${address}/`).catch((error) => {
        throw error instanceof Unreachable ? new Violation("CAR-1", "a connection to port 7777", error.message) : error;
      });
    },
  },
  {
    id: "urls/certificate",
    title: "Over TLS it says nothing to a server with a self-signed certificate",
    requirements: ["CAR-6"],
    on: all(text, stream),
    async run(context) {
      const { attempt } = context;
      const seen = new Set<string>();
      const note = (event: string) => (): void => {
        seen.add(event);
        attempt.wake();
      };
      const server = createTlsServer(selfSigned(), (socket) => socket.on("error", () => {}).on("data", note("spoke")));
      server.on("connection", (socket) => {
        note("came")();
        socket.on("close", note("left"));
        attempt.onEnd(() => socket.destroy());
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      attempt.onEnd(() => void server.close());
      const launched = context.launch(`zstar+tls://127.0.0.1:${(server.address() as AddressInfo).port}/`);
      await attempt.waitFor(
        () => seen.has("spoke") || seen.has("left") || launched.ending !== undefined,
        START_TIMEOUTS * attempt.timeoutMs,
      );
      await attempt.pause();
      check(!seen.has("spoke"), "CAR-6", "a failed handshake, unless you have turned the check off", "a message");
      if (!seen.has("came")) throw new NotApplicable("it does not speak TLS");
    },
  },
  {
    id: "scene/nonsense",
    title: "A well-typed value that makes no sense is no fault",
    requirements: ["SCENE-12"],
    run: (context) =>
      table(
        context,
        "SCENE-12",
        NONSENSE.map((one): Row => [one.name, [one], []]),
      ),
  },
  {
    id: "scene/asset-schemes",
    title: "It loads no asset from a URL of another scheme",
    requirements: ["SCENE-17"],
    async run(context) {
      await expectNoConnection(context, await context.join(), "SCENE-17", (port) => [
        message("meshVRML", "si", `ftp://127.0.0.1:${port}/a.wrl`, -1),
        message("textureSet", "si", `ftp://127.0.0.1:${port}/a.png`, 1),
      ]);
    },
  },
  {
    id: "safety/terminal",
    title: "Chat cannot send control sequences to the terminal",
    requirements: ["CONN-29"],
    async run(context) {
      const marker = context.attempt.marker();
      const sequences = [`\x1b]0;${marker}`, `\x1b[1m${marker}`, `\x9b1m${marker}`];
      const peer = await context.join();
      const { launched } = context;
      if (!launched?.isCommand) throw new NotApplicable("a function has no standard output");
      await exchange(
        peer,
        "CONN-29",
        [...sequences.map((sequence) => chat(`${sequence}\x07`)), chat(`end-${marker}`)],
        [],
      );
      // Programs often buffer output to a pipe until they exit, so end the connection first.
      peer.leave();
      const hasPrinted = (): boolean => launched.output.includes(`end-${marker}`);
      await context.attempt.waitFor(() => hasPrinted() || launched.ending !== undefined);
      const raw = sequences.find((sequence) => launched.output.includes(sequence));
      check(
        raw === undefined,
        "CONN-29",
        "the sequence escaped or left out",
        `${quote(raw ?? "")} on its standard output`,
      );
      if (!hasPrinted()) throw new NotApplicable("it does not print chat on its standard output");
    },
  },
  {
    id: "safety/tclcmd",
    title: "It does not execute tclcmd",
    requirements: ["CONN-37"],
    async run(context) {
      await expectNoConnection(context, await context.join(), "CONN-37", (port) => [
        message("tclcmd", "s", `socket 127.0.0.1 ${port}`),
      ]);
    },
  },
  {
    id: "travel/primary",
    title: "If it follows primary, it leaves its server and greets the new one, without any token that you gave it",
    requirements: ["CONN-33"],
    async run(context) {
      const peer = await context.join();
      const other = await follow(context, peer, "primary");
      const first = await firstOf(other, "CONN-33", "hello");
      check(first.name === "hello", "CONN-33", "hello", first.name);
      check(optionOf(first, "token") === undefined, "CONN-33", "a greeting with no token", "a greeting with a token");
      other.send(olleh());
      check(await peer.closes(), "CONN-33", "a close of the first connection", "it is still open");
    },
  },
  {
    id: "travel/contact",
    title: "If it follows contact, it greets with olleh, keeps its server, and ignores redirects from the contact",
    requirements: ["CONN-34"],
    async run(context) {
      const peer = await context.join();
      const other = await follow(context, peer, "contact");
      const first = await firstOf(other, "CONN-34", "olleh");
      check(first.name === "olleh", "CONN-34", "olleh", first.name);
      other.send(olleh());
      await expectNoConnection(context, other, "CONN-34", (port) =>
        ["primary", "contact"].map((name) => message(name, "s", `zstar://127.0.0.1:${port}/`)),
      );
      await exchange(peer, "CONN-34", [], []);
    },
  },
];
