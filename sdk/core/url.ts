// Parses, compares and formats z* URLs (spec/carriers.md).

import type { Encoding } from "../../protocol/codec.ts";
import { invalidArgument } from "../../protocol/errors.ts";
import { excerpt } from "../../protocol/wire-error.ts";

export const DEFAULT_PORT = 7777;

/** The WebSocket subprotocol for each encoding. */
export const SUBPROTOCOLS: Readonly<Record<Encoding, string>> = { text: "zstar.text", binary: "zstar.bin" };

/** A parsed URL: where to connect, how, and to which room. */
export interface Target {
  /** The URL without its query and credentials, which can be secret. Use this in logs and error messages. */
  readonly label: string;
  readonly url: URL;
  readonly carrier: "tcp" | "udp" | "unix" | "websocket";
  readonly secure: boolean;
  readonly encoding: Encoding;
  /** The host name or IP address, with no brackets around IPv6. For a local socket, it is the socket's path. */
  readonly host: string;
  readonly port: number;
  readonly room: string;
}

/** Parses a URL, and throws a `TypeError` for a bad one. `encoding` is for WebSocket URLs, which do not name one. */
export function parseUrl(text: string | URL, encoding?: Encoding): Target {
  const refuse = (cause: string): TypeError => invalidArgument(`${excerpt(String(text))} ${cause}`);
  const scheme = /^(?:zstar(\+bin)?(\+tls|\+udp|\+unix)?|(ws)(s)?):\/\//i.exec(String(text).toLowerCase());
  if (scheme === null) {
    const schemes = "zstar or zstar+bin, each also with +udp, +tls or +unix, or ws or wss";
    throw refuse(`is not a z* URL: write it as zstar://host:port/room, with the scheme ${schemes}`);
  }
  const [, binary, layer, webSocket, secureWebSocket] = scheme;
  const carrier = webSocket ? "websocket" : carrierOf(layer);
  const secure = layer === "+tls" || secureWebSocket !== undefined;
  const schemeEncoding = binary ? "binary" : "text";
  const named = webSocket ? encoding : schemeEncoding;
  if (encoding !== undefined && (encoding !== named || !Object.hasOwn(SUBPROTOCOLS, encoding))) {
    throw refuse(`cannot have the encoding ${encoding}; zstar:// is text and zstar+bin:// is binary`);
  }

  let url: URL;
  let path: string;
  try {
    url = new URL(text);
    path = decodeURIComponent(url.pathname);
  } catch {
    throw refuse("has a bad host, port or percent escape");
  }
  if (carrier === "unix" ? url.host !== "" || path.length < 2 : url.hostname === "") {
    throw refuse(
      carrier === "unix" ? "needs three slashes and a path, as in zstar+unix:///run/game.sock" : "has no host",
    );
  }
  const httpPort = secure ? 443 : 80;
  return {
    label: `${url.protocol}//${url.host}${url.pathname}`,
    url,
    carrier,
    secure,
    encoding: named ?? "text",
    host: carrier === "unix" ? path : url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (webSocket ? httpPort : DEFAULT_PORT)),
    room: url.searchParams.get("room") ?? (carrier === "unix" ? "" : path.slice(1)),
  };
}

function carrierOf(schemeSuffix: string | undefined): Target["carrier"] {
  if (schemeSuffix === "+unix") return "unix";
  return schemeSuffix === "+udp" ? "udp" : "tcp";
}

/**
 * Returns the HTTP URL against which a server's relative asset URLs are resolved (SCENE-13). A local socket has none.
 */
export function assetBaseUrl({ carrier, secure, url, port }: Target): URL | undefined {
  return carrier === "unix" ? undefined : new URL(`http${secure ? "s" : ""}://${url.hostname}:${port}/`);
}

/**
 * Resolves a URL from `primary` or `contact` against the URL by which the client came, if it starts with `/` or `?`
 * (CONN-42). Any other URL, and one that cannot be resolved, is returned as it is.
 */
export function resolveUrl(url: string, from: string | undefined): string {
  return /^[/?]/.test(url) ? (URL.parse(url, from)?.href ?? url) : url;
}

/** Returns a URL to show to a person. It keeps the room, and drops the rest of the query, which can be secret. */
export function displayUrl(text: string): string {
  const { label, url, room } = parseUrl(text);
  return url.searchParams.has("room") ? `${label}?room=${room}` : label;
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|.+\.localhost|(::ffff:)?127(\.\d+){3}|\[?::1\]?)$/.test(hostname);
}

/**
 * Whether a client may go from one URL to the other without asking its user: the host is the same, and TLS is not given
 * up (CONN-35).
 */
export function isNearby(fromUrl: string, toUrl: string): boolean {
  const [from, to] = [parseUrl(fromUrl), parseUrl(toUrl)];
  const isSameHost = to.host === from.host || (isLoopback(to.host) && isLoopback(from.host));
  return isSameHost && (to.secure || !from.secure);
}

export function formatUrl(host: string, port: number): string {
  return `zstar://${host.includes(":") ? `[${host}]` : host}:${port}/`;
}

/** Which certificates a client trusts over TLS. */
export interface TlsTrust {
  /** The certificates to trust, in PEM. They replace the system's certificate authorities. */
  readonly ca?: string | Uint8Array | undefined;
  /** False skips the check, so that anyone on the path can pose as the server. */
  readonly rejectUnauthorized?: boolean | undefined;
}
