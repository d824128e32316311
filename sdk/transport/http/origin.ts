import { invalidArgument } from "../../../protocol/errors.ts";
import { isLoopback } from "../../core/url.ts";

/** Decides whether a page may open a WebSocket, from the request's `Origin` and `Host` (CAR-13). */
export type OriginCheck = (origin: string | undefined, host: string | undefined) => boolean;

/** Throws a `TypeError` for an entry that is neither an origin nor `*`. */
export function createOriginCheck(allowed: readonly string[], listensOnLoopback: boolean): OriginCheck {
  const origins = new Set(allowed.map(normaliseOrigin));
  return (origin, host) => {
    if (origin === undefined || origins.has("*") || origins.has(origin)) return true;
    const page = URL.parse(origin);
    const server = URL.parse(`${page?.protocol}//${host}`);
    if (page === null || server === null) return false;
    if (isLoopback(page.hostname) && isLoopback(server.hostname)) return true;
    // Any site can point its own name at 127.0.0.1, so a server that is private to this machine trusts no other name.
    return page.host === server.host && !listensOnLoopback;
  };
}

export function normaliseOrigin(origin: string): string {
  if (origin === "*" || origin === "null") return origin;
  const url = URL.parse(origin);
  if (url === null || url.host === "" || url.host.includes("*")) {
    throw invalidArgument(`${origin} is no origin: write it as https://example.org, or * for every page`);
  }
  return `${url.protocol}//${url.host}`;
}
