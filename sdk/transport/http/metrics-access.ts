import type { IncomingMessage } from "node:http";
import { isSameSecret } from "../../core/secret.ts";
import { isLoopback } from "../../core/url.ts";
import { parseAddress } from "../ip-address.ts";
import type { HttpClient } from "./trusted-proxies.ts";

/**
 * Behind a reverse proxy on the same machine, every request comes from loopback. These headers show that a request was
 * forwarded.
 */
const FORWARDING_HEADERS = [
  "forwarded",
  "x-forwarded-for",
  "x-forwarded-host",
  "x-forwarded-proto",
  "x-real-ip",
  "via",
];

/**
 * Whether a request may read `/metrics`. If there is a token, the request must give it. Otherwise it must come from this
 * machine, either directly or through a trusted proxy that is on this machine too.
 */
export function mayReadMetrics(
  { headers, socket }: IncomingMessage,
  client: HttpClient,
  token: string | undefined,
): boolean {
  if (token !== undefined) return isSameSecret(/^Bearer (.*)/i.exec(headers.authorization ?? "")?.[1] ?? "", token);
  if (!client.isForwarded && FORWARDING_HEADERS.some((name) => name in headers)) return false;
  // Every hop must be local. A machine in a trusted range could otherwise claim that it forwards for 127.0.0.1.
  const hops = headers["x-forwarded-for"]?.toString().split(",") ?? [];
  const isLocal =
    isLoopback(socket.remoteAddress ?? "localhost") && hops.every((hop) => isLoopback(parseAddress(hop.trim()) ?? ""));
  // Any web page can point its own host name at 127.0.0.1 (DNS rebinding), so the host is checked too.
  return isLocal && isLocalHost(headers.host) && isLocalHost(client.host);
}

function isLocalHost(host = "localhost"): boolean {
  const name = URL.parse(`http://${host}`)?.hostname ?? "";
  return isLoopback(name) || /^(0\.0\.0\.0|\[::\])$/.test(name);
}
