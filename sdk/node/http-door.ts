import { createServer, type IncomingMessage, type Server, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { WebSocketServer } from "ws";
import type { Encoding } from "../../protocol/codec.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import type { Carrier } from "../link/carrier.ts";
import type { ListenerContext } from "../server/context.ts";
import type { Reception } from "../server/reception.ts";
import type { Site } from "../site/site.ts";
import { parseUrl, SUBPROTOCOLS } from "../url.ts";
import type { OriginCheck } from "./origin.ts";
import { discardInput, ignore } from "./socket-carrier.ts";
import { GuardedWebSocket, WebSocketCarrier } from "./websocket-carrier.ts";

export type OnUpgrade = (carrier: Carrier, encoding: Encoding, room: string) => void;

const SPOKEN: readonly string[] = Object.values(SUBPROTOCOLS);

/** Takes the sockets that open with HTTP: it upgrades WebSockets, and passes other requests to the site. */
export class HttpDoor {
  private readonly context: ListenerContext;
  private readonly allows: OriginCheck;
  private readonly http: Server;
  private readonly webSockets: InstanceType<typeof WebSocketServer<typeof GuardedWebSocket>>;
  private readonly waiting = new WeakMap<object, OnUpgrade>();

  constructor({ context }: Reception, allows: OriginCheck, site: Site) {
    this.context = context;
    this.allows = allows;
    this.webSockets = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      maxPayload: context.limits.messageBytes,
      WebSocket: GuardedWebSocket,
      handleProtocols: (offered) => [...offered].find((protocol) => SPOKEN.includes(protocol)) ?? false,
    });
    // A connection closes after its first answer, so a further one never leaves. As they pile up, Node.js stops reading.
    this.http = createServer((request, response) =>
      this.waiting.delete(request.socket) ? site.answer(request, response) : response.writeHead(503).end(),
    );
    this.http.on("upgrade", (request, socket, head) => this.upgrade(request, socket as Socket, head));
  }

  take(socket: Socket, onUpgrade: OnUpgrade): void {
    this.waiting.set(socket, onUpgrade);
    this.http.emit("connection", socket);
    socket.resume();
  }

  private upgrade(request: IncomingMessage, socket: Socket, head: Buffer): void {
    const onUpgrade = this.waiting.get(socket);
    if (onUpgrade === undefined) return void socket.destroy();
    this.waiting.delete(socket);
    const { origin, host, "sec-websocket-protocol": offered } = request.headers;
    if (!this.allows(origin, host)) {
      const remedy = "allow it with the option `origins`, or --origin";
      this.context.log({
        level: "warn",
        message: `refused a WebSocket from the page ${excerpt(origin ?? "")}: ${remedy}`,
      });
      refuse(socket, 403, "This page's origin is not allowed.");
      return;
    }
    if (offered !== undefined && !offered.split(",").some((protocol) => SPOKEN.includes(protocol.trim()))) {
      refuse(socket, 400, `Ask for the subprotocol ${SPOKEN.join(" or ")}.`);
      return;
    }
    let room: string;
    try {
      room = parseUrl(`ws://host${request.url?.startsWith("/") ? request.url : "/"}`).room;
    } catch {
      refuse(socket, 400, "The path has a bad percent escape.");
      return;
    }
    this.webSockets.handleUpgrade(request, socket, head, (webSocket) => {
      // `ws` has a listener of its own, and a second would cost each idle player an array.
      socket.off("error", ignore);
      const encoding = webSocket.protocol === SUBPROTOCOLS.binary ? "binary" : "text";
      onUpgrade(new WebSocketCarrier(webSocket, socket, encoding), encoding, room);
    });
  }
}

function refuse(socket: Socket, status: number, reason: string): void {
  const headers = `connection: close\r\ncontent-type: text/plain\r\ncontent-length: ${reason.length + 1}`;
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${reason}\n`);
  discardInput(socket);
}
