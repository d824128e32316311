import { invalidArgument } from "../../../protocol/errors.ts";
import { isLoopback } from "../../core/url.ts";

/** Decides whether a page may open a WebSocket, from the request's `Origin` and `Host` (CAR-13). */
export type OriginCheck = (origin: string | undefined, host: string | undefined) => boolean;

/**
 * Makes the check for the option `origins`. Throws a `TypeError` with the code `invalid-argument` for an entry that is
 * neither an origin nor `*`.
 */
export function createOriginCheck(allowed: readonly string[], listensOnLoopback: boolean): OriginCheck {
  const origins = new Set(allowed.map(normaliseOrigin));
  return (origin, host) => {
    if (origin === undefined || origins.has("*") || origins.has(origin)) return true;
    const page = URL.parse(origin);
    const server = URL.parse(`${page?.protocol}//${host}`);
    if (page === null || server === null) return false;
    if (isLoopback(page.hostname) && isLoopback(server.hostname)) return true;
    // Any site can point its own host name at 127.0.0.1 (DNS rebinding), so a server that listens only on loopback
    // trusts no other name.
    return page.host === server.host && !listensOnLoopback;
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
