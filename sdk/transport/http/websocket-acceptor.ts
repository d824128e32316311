import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { WebSocketServer } from "ws";
import { excerpt } from "../../../protocol/wire-error.ts";
import type { Carrier } from "../../connection/carriers/carrier.ts";
import type { LogEntry } from "../../core/log.ts";
import { SUBPROTOCOLS } from "../../core/url.ts";
import type { ConnectionInfo } from "../connection-info.ts";
import { type ConnectionRegistry, REFUSAL_MS } from "../connection-registry.ts";
import { discardInput, ignore } from "../socket-carrier.ts";
import { GuardedWebSocket, WebSocketCarrier } from "../websocket-carrier.ts";
import { pathWithin } from "./base-path.ts";
import type { PageAccess } from "./origin.ts";
import type { HttpPolicy } from "./policy.ts";
import { decodePath, urlOf } from "./request-url.ts";
import { clientOf } from "./trusted-proxies.ts";

/** What a WebSocket's request says about its connection. */
export type WebSocketInfo = Pick<ConnectionInfo, "encoding" | "address" | "headers" | "room" | "paths">;

export type OnUpgrade = (carrier: Carrier, info: WebSocketInfo) => void;

const SUPPORTED_PROTOCOLS: readonly string[] = Object.values(SUBPROTOCOLS);
/** The headers in which a browser sends its user's credentials by itself, whichever page opens the WebSocket. */
const CREDENTIALS = ["cookie", "authorization"];

export function asksForWebSocket({ headers }: IncomingMessage): boolean {
  return headers.upgrade?.toLowerCase() === "websocket";
}

/** Whether a request offers one of the subprotocols of z*. Returns undefined if it offers no subprotocol at all. */
export function offersOurProtocol({ headers }: IncomingMessage): boolean | undefined {
  return headers["sec-websocket-protocol"]?.split(",").some((name) => SUPPORTED_PROTOCOLS.includes(name.trim()));
}

/** Checks the requests for a WebSocket, and upgrades them to carriers. */
export class WebSocketAcceptor {
  private readonly registry: ConnectionRegistry;
  private readonly policy: HttpPolicy;
  private readonly webSockets: InstanceType<typeof WebSocketServer<typeof GuardedWebSocket>>;
  /** The hints that have been logged. Each is logged once, because any client can cause them. */
  private readonly givenHints = new Set<"proxy" | "cookies">();

  constructor(registry: ConnectionRegistry, policy: HttpPolicy) {
    this.registry = registry;
    this.policy = policy;
    this.webSockets = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      maxPayload: registry.context.limits.messageBytes,
      WebSocket: GuardedWebSocket,
      handleProtocols: chooseProtocol,
    });
  }

  /** Upgrades a request, or refuses it. `rest` holds the bytes that have arrived after the request. */
  upgrade(request: IncomingMessage, socket: Socket, rest: Buffer, onUpgrade: OnUpgrade): void {
    const { mount, isProxy, accessOf } = this.policy;
    const { origin } = request.headers;
    const client = clientOf(request, isProxy);
    const access = accessOf(origin, client);
    const url = urlOf(request);
    const requested = decodePath(url);
    if (!client.isForwarded && "x-forwarded-for" in request.headers) {
      const remedy = "if it is your proxy, name it in the option `trustProxy`, or --trust-proxy";
      this.hint("proxy", "warn", `ignored X-Forwarded-For from ${client.address ?? "a local socket"}: ${remedy}`);
    }
    if (access === "refused") {
      const remedy = "allow it with the option `origins`, or --origin";
      const message = `refused a WebSocket from the page ${excerpt(origin ?? "")}: ${remedy}`;
      this.registry.context.log({ level: "warn", message });
      this.refuse(socket, 403, "This page's origin is not allowed.");
    } else if (offersOurProtocol(request) === false) {
      this.refuse(socket, 400, `Ask for the subprotocol ${SUPPORTED_PROTOCOLS.join(" or ")}.`);
    } else if (requested === undefined) {
      this.refuse(socket, 400, "The path has a bad percent escape.");
    } else {
      const { address, prefix } = client;
      const room = url.searchParams.get("room") ?? pathWithin(requested, mount).slice(1);
      const paths = { requested, mount, prefix, hasRoomInQuery: url.searchParams.has("room") };
      const headers = this.headersOf(request, access);
      this.webSockets.handleUpgrade(request, socket, rest, (webSocket) => {
        // `ws` has an error listener of its own, and a second one would cost each idle player an array.
        socket.off("error", ignore);
        const encoding = webSocket.protocol === SUBPROTOCOLS.binary ? "binary" : "text";
        const carrier = new WebSocketCarrier(webSocket, socket, encoding).watchInput(this.registry, address);
        onUpgrade(carrier, { encoding, address, headers, room, paths });
      });
    }
  }

  /** Answers a request for an upgrade with an HTTP error, and closes its socket. */
  refuse(socket: Socket, status: number, reason: string): void {
    const headers = `connection: close\r\ncontent-type: text/plain\r\ncontent-length: ${reason.length + 1}`;
    socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${reason}\n`);
    discardInput(socket);
    const cancelTimer = this.registry.context.clock.after(REFUSAL_MS, () => socket.destroy());
    socket.once("close", cancelTimer);
  }

  /** Returns the headers that `login` gets. */
  private headersOf({ headers }: IncomingMessage, access: PageAccess): Record<string, string> {
    const all = Object.entries(headers);
    const given = access === "full" ? all : all.filter(([name]) => !CREDENTIALS.includes(name));
    if (given.length < all.length) {
      const remedy = "to give it to `login`, name the page in the option `origins`, or --origin";
      this.hint("cookies", "info", `ignored a credential from the page ${excerpt(headers.origin ?? "")}: ${remedy}`);
    }
    return Object.fromEntries(given.map(([name, value]) => [name, [value].flat().join(", ")]));
  }

  private hint(topic: "proxy" | "cookies", level: LogEntry["level"], message: string): void {
    if (!this.givenHints.has(topic)) this.registry.context.log({ level, message });
    this.givenHints.add(topic);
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
