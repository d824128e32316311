import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { ConnectionRegistry } from "../connection-registry.ts";
import type { ListenOptions } from "../listener.ts";
import { ignore } from "../socket-carrier.ts";
import { answerInTurn } from "./pipelining.ts";
import type { HttpPolicy } from "./policy.ts";
import { RequestHead } from "./request-head.ts";
import { sendText } from "./responses.ts";
import type { Site } from "./site.ts";
import { filterUpgrades } from "./upgrade-filter.ts";
import { asksForWebSocket, type OnUpgrade, WebSocketAcceptor } from "./websocket-acceptor.ts";

/** How long a request to the user's handler may take to arrive with its body. Node's own servers allow the same. */
const REQUEST_MS = 300_000;

/** A socket that carries HTTP. */
interface HttpConnection {
  readonly plainRefusal: string | undefined;
  readonly onUpgrade: OnUpgrade;
  /** The request that the user's handler is answering. */
  handled?: { readonly request: IncomingMessage; readonly startedAt: number } | undefined;
}

/**
 * Handles the sockets on which the `ProtocolSniffer` has detected HTTP. It passes requests for a WebSocket to the
 * `WebSocketAcceptor`, and the others to the `Site` or to the user's handler.
 */
export class HttpAcceptor {
  private readonly registry: ConnectionRegistry;
  private readonly site: Site;
  private readonly handler: ListenOptions["handler"];
  private readonly http: Server;
  private readonly webSockets: WebSocketAcceptor;
  private readonly connections = new WeakMap<object, HttpConnection>();
  /** The responses that the user's handler has not finished. */
  private readonly unanswered = new Set<ServerResponse>();
  private isClosing = false;

  constructor(registry: ConnectionRegistry, policy: HttpPolicy, site: Site, handler: ListenOptions["handler"]) {
    this.registry = registry;
    this.site = site;
    this.handler = handler;
    this.webSockets = new WebSocketAcceptor(registry, policy);
    this.http = createServer((request, response) =>
      answerInTurn(request, response, () => void this.answer(request, response)),
    );
    this.http.on("upgrade", (request, stream, rest) => this.upgrade(request, stream as Socket | RequestHead, rest));
    filterUpgrades(this.http, asksForWebSocket);
  }

  /** Whether a socket can carry bodies and further requests. Only the user's handler has a use for those. */
  get keepsAlive(): boolean {
    return this.handler !== undefined;
  }

  /** Starts to read requests from a socket. `plainRefusal` is set if the socket lacks TLS and needs it. */
  accept(socket: Socket, plainRefusal: string | undefined, onUpgrade: OnUpgrade): void {
    const stream = this.keepsAlive ? socket : new RequestHead(socket).on("error", ignore);
    this.connections.set(stream, { plainRefusal, onUpgrade });
    this.http.emit("connection", stream);
    socket.resume();
  }

  /** Whether a socket waits for the user's handler, so that its silence is not the client's fault. */
  isBusy(socket: Socket): boolean {
    const handled = this.connections.get(socket)?.handled;
    if (handled === undefined) return false;
    const waitsOnlyForHandler = handled.request.complete && socket.writableLength === 0;
    return waitsOnlyForHandler || this.registry.context.clock.now() - handled.startedAt < REQUEST_MS;
  }

  /** From now on, each socket closes after its current answer. Resolves when the user's handler has no request left. */
  async close(): Promise<void> {
    this.isClosing = true;
    await Promise.all(
      Array.from(this.unanswered, (response) => new Promise((resolve) => response.once("close", resolve))),
    );
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { site } = this;
    const connection = this.connections.get(request.socket) as HttpConnection;
    const { plainRefusal } = connection;
    if (!this.keepsAlive || plainRefusal !== undefined) response.shouldKeepAlive = false;
    // `/health` is allowed without TLS, because it reveals nothing, and a load balancer's check often cannot use TLS.
    if (plainRefusal !== undefined && !site.isHealthCheck(request)) return sendText(response, 403, plainRefusal);
    if (await site.answerKnown(request, response)) return;
    if (this.handler === undefined) return site.answerOther(request, response);

    const { socket } = request;
    connection.handled = { request, startedAt: this.registry.context.clock.now() };
    if (!response.closed) this.unanswered.add(response);
    response.once("close", () => {
      this.unanswered.delete(response);
      if (connection.handled?.request === request) connection.handled = undefined;
      if (this.isClosing) socket.destroySoon();
    });
    const next = (error?: unknown): void => {
      if (error) site.fail(response, error);
      else if (!response.headersSent) void site.answerOther(request, response);
    };
    try {
      await this.handler.call(undefined, request, response, next);
    } catch (error) {
      site.fail(response, error);
    }
  }

  private upgrade(request: IncomingMessage, stream: Socket | RequestHead, rest: Buffer): void {
    const { plainRefusal, onUpgrade } = this.connections.get(stream) as HttpConnection;
    const isHead = stream instanceof RequestHead;
    const socket = isHead ? stream.detach() : stream;
    // The entry would otherwise live as long as the player's socket.
    this.connections.delete(stream);
    if (plainRefusal !== undefined) this.webSockets.refuse(socket, 403, plainRefusal);
    else if (this.isClosing) this.webSockets.refuse(socket, 503, "The server is stopping.");
    else this.webSockets.upgrade(request, socket, isHead ? stream.rest : rest, onUpgrade);
  }
}
