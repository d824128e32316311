// Offers a service on a web server that belongs to the user, as listen.ts does on a port of its own:
//
//   the web server → SharedServer → WebSocketAcceptor → NewcomerLimit → ConnectionRegistry
//                                 → Site
//                                 → the web server's own listeners

import { Server as HttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import { Server as HttpsServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { invalidArgument, withCode } from "../../../protocol/errors.ts";
import { catchLogErrors, type Log, logToStandardError } from "../../core/log.ts";
import { formatHost, isLoopback } from "../../core/url.ts";
import type { ConnectionRegistry, Service } from "../connection-registry.ts";
import type { AttachOptions, Listener, ListenOptions } from "../listener.ts";
import { ignore, tune } from "../socket-carrier.ts";
import { openAssets } from "./asset-list.ts";
import { NewcomerLimit } from "./newcomer-limit.ts";
import { answerInTurn } from "./pipelining.ts";
import { createHttpPolicy, type HttpPolicy } from "./policy.ts";
import { urlOf } from "./request-url.ts";
import { type Mount, mountOn } from "./shared-server.ts";
import { Site } from "./site.ts";
import { WebSocketAcceptor } from "./websocket-acceptor.ts";

/** The options that need a port of the listener's own. */
const OWN_PORT_OPTIONS = ["port", "udp", "unix", "tls", "allowPlain", "handler"] as const;
const NOT_A_SERVER =
  "the option server must be a node:http or node:https server; " +
  "pass createServer(app) for an Express app, and app.server for Fastify";

/** Checks the options, creates the service and offers it on the web server. If that fails, the service is closed. */
export async function attach<S extends Service>(
  options: ListenOptions & AttachOptions,
  makeService: (log: Log) => S | Promise<S>,
): Promise<{ service: S; listener: Listener }> {
  const { server } = options;
  if (!(server instanceof HttpServer || (server as unknown) instanceof HttpsServer))
    throw invalidArgument(NOT_A_SERVER);
  const web = server as HttpServer;
  const misplaced = OWN_PORT_OPTIONS.find((name) => options[name] !== undefined && options[name] !== false);
  if (misplaced !== undefined)
    throw invalidArgument(
      `the option ${misplaced} does not go with server, because the game then has no port of its own`,
    );

  let bound: AddressInfo | undefined;
  const policy = createHttpPolicy(options, () => isLoopback(bound?.address ?? ""));
  const assets = options.assets === undefined ? [] : [await openAssets(options.assets)];
  const service = await makeService(catchLogErrors(options.log ?? logToStandardError("warn")));
  const mount = new GameMount(service.registry, policy, new Site(service, assets, policy));
  let unmount: () => void;
  try {
    for (const own of service.assets ?? []) assets.push(await openAssets(own));
    unmount = mountOn(web, mount);
  } catch (error) {
    await service.close();
    throw error;
  }
  const stopWatching = await whenListening(web, (address) => {
    bound = address;
  });

  const boundAddress = (): AddressInfo => {
    if (bound !== undefined) return bound;
    const message = "the web server is not listening on a port yet; read url and port after its listening event";
    throw withCode("invalid-call", new TypeError(message));
  };
  let closing: Promise<void> | undefined;
  const listener: Listener = {
    get url() {
      const { address, port } = boundAddress();
      const scheme = web instanceof HttpsServer ? "wss" : "ws";
      return `${scheme}://${formatHost(address, port)}${policy.mount}/`;
    },
    get port() {
      return boundAddress().port;
    },
    close(reason) {
      mount.isClosing = true;
      closing ??= service.close(reason).finally(() => {
        unmount();
        stopWatching();
      });
      return closing;
    },
  };
  return { service, listener };
}

/**
 * Calls `use` with a web server's TCP address: now if it has one, and whenever it starts to listen. Resolves to a
 * function that stops this.
 */
export async function whenListening(server: HttpServer, use: (address: AddressInfo) => unknown): Promise<() => void> {
  const onListening = (): unknown => {
    const address = server.address();
    return typeof address === "object" && address !== null ? use(address) : undefined;
  };
  // The listener goes first, so that the user's own listeners can already read the game's URL.
  server.prependListener("listening", onListening);
  await onListening();
  return () => void server.off("listening", onListening);
}

/** Handles the requests that a shared web server gets under one game's path. */
class GameMount implements Mount {
  readonly path: string;
  isClosing = false;
  private readonly registry: ConnectionRegistry;
  private readonly site: Site;
  private readonly webSockets: WebSocketAcceptor;
  private readonly newcomers: NewcomerLimit;

  constructor(registry: ConnectionRegistry, policy: HttpPolicy, site: Site) {
    this.path = policy.mount;
    this.registry = registry;
    this.site = site;
    this.webSockets = new WebSocketAcceptor(registry, policy);
    this.newcomers = new NewcomerLimit(registry);
  }

  request(request: IncomingMessage, response: ServerResponse, next: () => void): void {
    const { site } = this;
    // A game at the root leaves the site its pages, and its own health check.
    const isAtRoot = this.path === "";
    if (!/^(GET|HEAD|OPTIONS)$/.test(request.method ?? "") || (isAtRoot && urlOf(request).pathname === "/health")) {
      next();
      return;
    }
    answerInTurn(request, response, async () => {
      if (await site.answerKnown(request, response)) return;
      if (!isAtRoot && site.wantsViewer(request)) await site.answerOther(request, response);
      else next();
    });
  }

  upgrade(request: IncomingMessage, socket: Socket, rest: Buffer): void {
    tune(socket).on("error", ignore);
    this.registry.context.scheduler.startHandshake(() => {
      if (socket.destroyed) return;
      // A refusal in z* would be final for a client that is trying to resume, but it tries again after an HTTP error.
      if (this.isClosing) this.webSockets.refuse(socket, 503, "The server is stopping.");
      else
        this.webSockets.upgrade(request, socket, rest, (carrier, info) => this.newcomers.accept(carrier, socket, info));
    });
  }
}
