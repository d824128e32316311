import type { IncomingMessage } from "node:http";
import { isSameSecret } from "../../core/secret.ts";
import { isLoopback } from "../../core/url.ts";

/** Behind a reverse proxy on the same machine, every request comes from loopback. These headers give that away. */
const FORWARDING_HEADERS = [
  "forwarded",
  "x-forwarded-for",
  "x-forwarded-host",
  "x-forwarded-proto",
  "x-real-ip",
  "via",
];

/** With a token, a request must give it. Without one, it must come straight from this machine. */
export function mayReadMetrics({ headers, socket }: IncomingMessage, token: string | undefined): boolean {
  if (token !== undefined) return isSameSecret(/^Bearer (.*)/i.exec(headers.authorization ?? "")?.[1] ?? "", token);
  // Any web page can point its own name at 127.0.0.1, so the name counts too.
  const host = URL.parse(`http://${headers.host ?? "localhost"}`)?.hostname ?? "";
  const isLocal = socket.remoteAddress === undefined || isLoopback(socket.remoteAddress);
  return (
    isLocal &&
    (isLoopback(host) || /^(0\.0\.0\.0|\[::\])$/.test(host)) &&
    !FORWARDING_HEADERS.some((name) => name in headers)
  );
}
