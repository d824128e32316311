import { invalidArgument } from "../../../protocol/errors.ts";
import { isLoopback } from "../../core/url.ts";
import type { HttpClient } from "./trusted-proxies.ts";

/**
 * What a page may do. A browser sends a player's cookies with a WebSocket from any page. So a page that is allowed
 * only by a general rule is `anonymous`: it may connect, but the game does not get those cookies (CAR-19).
 */
export type PageAccess = "refused" | "anonymous" | "full";

/** Decides what the page with a request's `Origin` may do (CAR-13). */
export type OriginCheck = (origin: string | undefined, client: HttpClient) => PageAccess;

/**
 * Makes the check for the option `origins`. Throws a `TypeError` with the code `invalid-argument` for an entry that is
 * neither an origin nor `*`.
 */
export function createOriginCheck(allowed: readonly string[], listensOnLoopback: () => boolean): OriginCheck {
  const origins = new Set(allowed.map(normaliseOrigin));
  return (origin, { host, isSecure, isForwarded }) => {
    if (origin === undefined) return "full";
    // Any page can take the origin `null`, by means of a sandboxed frame.
    if (origins.has(origin)) return origin === "null" ? "anonymous" : "full";
    const otherwise = origins.has("*") ? "anonymous" : "refused";
    const page = URL.parse(origin);
    const server = URL.parse(`${page?.protocol}//${host}`);
    if (page === null || server === null) return otherwise;
    const isLocal = isLoopback(page.hostname) && isLoopback(server.hostname);
    if (page.host !== server.host) return isLocal ? "anonymous" : otherwise;
    // Any site can point its own host name at 127.0.0.1 (DNS rebinding), so a server that listens only on loopback
    // trusts no other name. A proxy's request is safe, because a page cannot add a proxy's headers to a WebSocket.
    if (!isLocal && !isForwarded && listensOnLoopback()) return otherwise;
    // Anyone on the network can forge a page that comes without TLS.
    return isSecure && page.protocol !== "https:" ? "anonymous" : "full";
  };
}

/** Returns an origin in the form in which browsers send it. */
export function normaliseOrigin(origin: string): string {
  if (origin === "*" || origin === "null") return origin;
  const url = URL.parse(origin);
  if (url === null || url.host === "" || url.host.includes("*")) {
    throw invalidArgument(`${origin} is not an origin: write it as https://example.org, or * for every page`);
  }
  return `${url.protocol}//${url.host}`;
}
