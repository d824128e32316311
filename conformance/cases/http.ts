// Cases for servers that live under a base path, and for their clients.

import { Acceptor } from "../carriers/acceptor.ts";
import { type Case, webSocket } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { ClientContext } from "../subjects/client.ts";
import { expectOlleh } from "../subjects/connector.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describe, quote } from "../wire/describe.ts";
import { optionOf } from "../wire/message.ts";

/** The path that the runner pretends a reverse proxy has removed. */
const REMOVED = "/zstar-conform";

export const basePathServerCase: Case<ServerContext> = {
  id: "websocket/base-path",
  title: "If it finds a base path, it names that and takes it off the room",
  requirements: ["CAR-17", "CAR-16"],
  on: webSocket,
  async run(context) {
    const { url } = context.dialer.target;
    if (url.searchParams.has("room")) throw new NotApplicable("the URL names its room in the query");
    const direct = await context.join();
    const room = optionOf(expectOlleh(direct), "room");
    const basePath = REMOVED + (optionOf(expectOlleh(direct), "basePath") ?? "/");
    direct.leave();

    const urlPath = REMOVED + decodeURIComponent(url.pathname);
    const hello = context.hello([`room=${urlPath.slice(1)}`, `urlPath=${urlPath}`]);
    const [olleh] = (await context.openWith((peer) => peer.send(hello))).received;
    // A server without base paths can refuse the room, which it has never heard of.
    if (olleh?.name !== "olleh" || optionOf(olleh, "basePath") === undefined)
      throw new NotApplicable("it has no base paths");
    check(optionOf(olleh, "basePath") === basePath, "CAR-17", `the base path ${quote(basePath)}`, describe(olleh));
    check(optionOf(olleh, "room") === room, "CAR-17", `the room ${quote(room ?? "")}`, describe(olleh));
  },
};

export const basePathClientCase: Case<ClientContext> = {
  id: "urls/path",
  title: "It tells a WebSocket's server the URL's path",
  requirements: ["CAR-15"],
  on: webSocket,
  async run(context) {
    const acceptor = await Acceptor.open(context.attempt, context.variant);
    const peer = await context.open(acceptor, `${acceptor.url}play/caf%C3%A9?room=other`);
    const first = await peer.next();
    const expected = `a greeting with ${quote("urlPath=/play/café")}`;
    check(first !== undefined, "CAR-15", expected, "nothing");
    check(optionOf(first, "urlPath") === "/play/café", "CAR-15", expected, describe(first));
  },
};
