import type { IncomingMessage } from "node:http";
import { isSameSecret } from "../../core/secret.ts";
import { isLoopback } from "../../core/url.ts";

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
 * Whether a request may read `/metrics`. If there is a token, the request must give it. Otherwise it must come directly
 * from this machine.
 */
export function mayReadMetrics({ headers, socket }: IncomingMessage, token: string | undefined): boolean {
  if (token !== undefined) return isSameSecret(/^Bearer (.*)/i.exec(headers.authorization ?? "")?.[1] ?? "", token);
  // Any web page can point its own host name at 127.0.0.1 (DNS rebinding), so the `Host` header is checked too.
  const host = URL.parse(`http://${headers.host ?? "localhost"}`)?.hostname ?? "";
  const isLocal = socket.remoteAddress === undefined || isLoopback(socket.remoteAddress);
  return (
    isLocal &&
    (isLoopback(host) || /^(0\.0\.0\.0|\[::\])$/.test(host)) &&
    !FORWARDING_HEADERS.some((name) => name in headers)
  );
}
