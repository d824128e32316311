import { createServer, type IncomingMessage, type Server, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { WebSocketServer } from "ws";
import type { Encoding } from "../../../protocol/codec.ts";
import { excerpt } from "../../../protocol/wire-error.ts";
import type { Carrier } from "../../connection/carriers/carrier.ts";
import { parseUrl, SUBPROTOCOLS } from "../../core/url.ts";
import type { ConnectionRegistry } from "../connection-registry.ts";
import { discardInput, ignore } from "../socket-carrier.ts";
import { GuardedWebSocket, WebSocketCarrier } from "../websocket-carrier.ts";
import type { OriginCheck } from "./origin.ts";
import { RequestHead } from "./request-head.ts";
import type { Site } from "./site.ts";

export type OnUpgrade = (carrier: Carrier, encoding: Encoding, room: string) => void;

interface PendingRequest {
  readonly plainRefusal: string | undefined;
  readonly onUpgrade: OnUpgrade;
}

const SUPPORTED_PROTOCOLS: readonly string[] = Object.values(SUBPROTOCOLS);

/**
 * Handles the sockets on which the `ProtocolSniffer` has detected HTTP. It upgrades WebSockets to carriers, and passes
 * other requests to the `Site`.
 */
export class HttpAcceptor {
  private readonly registry: ConnectionRegistry;
  private readonly allows: OriginCheck;
  private readonly http: Server;
  private readonly webSockets: InstanceType<typeof WebSocketServer<typeof GuardedWebSocket>>;
  private readonly waiting = new WeakMap<object, PendingRequest>();

  constructor(registry: ConnectionRegistry, allows: OriginCheck, site: Site) {
    this.registry = registry;
    this.allows = allows;
    this.webSockets = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      maxPayload: registry.context.limits.messageBytes,
      WebSocket: GuardedWebSocket,
      handleProtocols: chooseProtocol,
    });
    this.http = createServer((request, response) => {
      const { plainRefusal } = this.waiting.get(request.socket) as PendingRequest;
      // `/health` is allowed without TLS, because it reveals nothing, and a load balancer's check often cannot use TLS.
      if (plainRefusal === undefined || request.url === "/health") void site.answer(request, response);
      else response.writeHead(403, { connection: "close", "content-type": "text/plain" }).end(`${plainRefusal}\n`);
    });
    this.http.on("upgrade", (request, head) => this.upgrade(request, head as RequestHead));
  }

  /**
   * Reads one request from a socket, and answers only that one. `plainRefusal` is set if the socket lacks TLS and needs
   * it.
   */
  accept(socket: Socket, plainRefusal: string | undefined, onUpgrade: OnUpgrade): void {
    const head = new RequestHead(socket).on("error", ignore);
    this.waiting.set(head, { plainRefusal, onUpgrade });
    this.http.emit("connection", head);
  }

  private upgrade(request: IncomingMessage, head: RequestHead): void {
    const { plainRefusal, onUpgrade } = this.waiting.get(head) as PendingRequest;
    const socket = head.detach();
    if (plainRefusal !== undefined) {
      refuse(socket, 403, plainRefusal);
      return;
    }
    const { origin, host, "sec-websocket-protocol": offered } = request.headers;
    if (!this.allows(origin, host)) {
      const remedy = "allow it with the option `origins`, or --origin";
      this.registry.context.log({
        level: "warn",
        message: `refused a WebSocket from the page ${excerpt(origin ?? "")}: ${remedy}`,
      });
      refuse(socket, 403, "This page's origin is not allowed.");
      return;
    }
    if (
      offered !== undefined &&
      !offered.split(",").some((protocol) => SUPPORTED_PROTOCOLS.includes(protocol.trim()))
    ) {
      refuse(socket, 400, `Ask for the subprotocol ${SUPPORTED_PROTOCOLS.join(" or ")}.`);
      return;
    }
    let room: string;
    try {
      room = parseUrl(`ws://host${request.url?.startsWith("/") ? request.url : "/"}`).room;
    } catch {
      refuse(socket, 400, "The path has a bad percent escape.");
      return;
    }
    this.webSockets.handleUpgrade(request, socket, head.rest, (webSocket) => {
      // `ws` has an error listener of its own, and a second one would cost each idle player an array.
      socket.off("error", ignore);
      const encoding = webSocket.protocol === SUBPROTOCOLS.binary ? "binary" : "text";
      onUpgrade(new WebSocketCarrier(webSocket, socket, encoding).watchInput(this.registry), encoding, room);
    });
  }
}

/**
 * Picks the client's first supported subprotocol. It returns the constant, so that no WebSocket keeps a copy of the
 * string.
 */
function chooseProtocol(offered: Set<string>): string | false {
  for (const name of offered) {
    const supported = SUPPORTED_PROTOCOLS.find((protocol) => protocol === name);
    if (supported !== undefined) return supported;
  }
  return false;
}

function refuse(socket: Socket, status: number, reason: string): void {
  const headers = `connection: close\r\ncontent-type: text/plain\r\ncontent-length: ${reason.length + 1}`;
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${reason}\n`);
  discardInput(socket);
}
