// Cases for WebSocket messages and for the HTTP upgrade.
import { randomBytes } from "node:crypto";
import { request as requestHttp } from "node:http";
import { request as requestHttps } from "node:https";
import type { WebSocketCarrier } from "../carriers/websocket-carrier.ts";
import { type Case, webSocket } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import { exchange } from "../harness/replies.ts";
import { expectOlleh } from "../subjects/connector.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describe, quote } from "../wire/describe.ts";
import { message, optionOf, PORTABLE_BYTES, ping, pongOf } from "../wire/message.ts";
import { pingOfSize } from "./limits.ts";
import type { ConnectionContext } from "./table.ts";

const SILENCE = -1;

interface Answer {
  /** The HTTP status. It is 0 for a close with no answer, and `SILENCE` for a timeout. */
  readonly status: number;
  readonly protocol: string | undefined;
}

/** Requests an upgrade with plain HTTP, because a WebSocket library would hide a wrong answer behind its own error. */
async function upgrade({ dialer, attempt }: ServerContext, given: Record<string, string>): Promise<Answer> {
  const { secure, url } = dialer.target;
  const key = randomBytes(16).toString("base64");
  const headers = {
    Connection: "Upgrade",
    Upgrade: "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": key,
  };
  const options = { ...dialer.tls, headers: { ...headers, ...given }, agent: false };
  const request = (secure ? requestHttps : requestHttp)(url.href.replace(/^ws/, "http"), options);
  let answer: Answer | undefined;
  const settle = (status = 0, protocol?: string): void => {
    answer ??= { status, protocol };
    attempt.wake();
  };
  for (const event of ["upgrade", "response"]) {
    request.on(event, ({ statusCode, headers, socket }) => {
      settle(statusCode, headers["sec-websocket-protocol"]);
      socket.destroy();
    });
  }
  request.on("error", () => settle()).end();
  attempt.onEnd(() => request.destroy());
  const found = (await attempt.waitFor(() => answer)) ?? { status: SILENCE, protocol: undefined };
  attempt.transcript.note("", `an upgrade with ${JSON.stringify(given)} gets ${describeAnswer(found)}`);
  return found;
}

function describeAnswer({ status, protocol }: Answer): string {
  if (status === SILENCE) return "no answer";
  if (status === 0) return "a close";
  if (status !== 101) return `status ${status}`;
  return `an upgrade with ${protocol === undefined ? "no subprotocol" : `the subprotocol ${quote(protocol)}`}`;
}

export const webSocketCases: Case<ConnectionContext>[] = [
  {
    id: "websocket/either-kind",
    title: "It accepts WebSocket messages of either kind, up to 65,536 bytes",
    requirements: ["CAR-9", "CAR-8", "CAR-10"],
    on: webSocket,
    async run(context) {
      const peer = await context.join();
      const half = pingOfSize(peer, PORTABLE_BYTES / 2);
      peer.send(half, half);
      await exchange(peer, "CAR-9", [], [pongOf(half), pongOf(half)]);
      (peer.carrier as WebSocketCarrier).kind = peer.encoding === "text" ? "binary" : "text";
      await exchange(peer, "CAR-9", [ping("i", 1)], [pongOf(ping("i", 1))]);
    },
  },
  {
    id: "websocket/unfinished",
    title: "A message that its WebSocket message cuts short is a fault",
    requirements: ["CAR-11"],
    on: webSocket,
    async run(context) {
      const peer = await context.join();
      peer.answersPings = false;
      peer.send(peer.encode(ping("s", "cut short")).subarray(0, -1));
      await exchange(peer, "CAR-11", [], [peer.encoding === "text" ? "bad-count" : "bad-frame"]);
    },
  },
];

export const upgradeCases: Case<ServerContext>[] = [
  {
    id: "websocket/subprotocols",
    title: "It selects the first subprotocol that it speaks, and refuses unknown ones",
    requirements: ["CAR-7"],
    on: webSocket,
    async run(context) {
      const [own, other] =
        context.variant.encoding === "text" ? ["zstar.text", "zstar.bin"] : ["zstar.bin", "zstar.text"];
      const chosen = await upgrade(context, { "Sec-WebSocket-Protocol": `zstar.later, ${own}, ${other}` });
      check(
        chosen.status === 101 && chosen.protocol === own,
        "CAR-7",
        `the subprotocol ${own}`,
        describeAnswer(chosen),
      );
      const refused = await upgrade(context, { "Sec-WebSocket-Protocol": "zstar.later, chat" });
      check(
        refused.status !== 101 && refused.status !== SILENCE,
        "CAR-7",
        "a refusal, since only unknown subprotocols were offered",
        describeAnswer(refused),
      );
    },
  },
  {
    id: "websocket/origin",
    title: "A page from a foreign origin is refused",
    requirements: ["CAR-13"],
    on: webSocket,
    async run(context) {
      const protocol = context.variant.encoding === "text" ? "zstar.text" : "zstar.bin";
      for (const origin of ["https://stranger.invalid", "null"]) {
        const { status } = await upgrade(context, { Origin: origin, "Sec-WebSocket-Protocol": protocol });
        check(
          status === 403,
          "CAR-13",
          `status 403 for the origin ${origin}, unless you allow all`,
          `status ${status}`,
        );
      }
    },
  },
  {
    id: "websocket/room",
    title: "The URL's room counts when the greeting names none",
    requirements: ["CAR-12"],
    on: webSocket,
    async run(context) {
      if (context.dialer.target.room === "") throw new NotApplicable("the URL names no room");
      const named = await context.join();
      const expected = optionOf(expectOlleh(named), "room");
      named.leave();
      const unnamed = await context.join(message("hello", "s[*s", context.settings.name, context.settings.options));
      const olleh = expectOlleh(unnamed);
      check(optionOf(olleh, "room") === expected, "CAR-12", `the room ${quote(expected ?? "")}`, describe(olleh));
    },
  },
];
