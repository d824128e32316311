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
  /** The room, for a server at the root of its host. A server under a base path removes that from it (CAR-16). */
  readonly room: string;
  /** The URL's path, percent-decoded. */
  readonly path: string;
}

/** Works like `URL.parse`, which browsers have had only since 2024. */
export function tryParseUrl(text: string, base?: string | URL): URL | undefined {
  try {
    // Older Safari refuses a base that is given as undefined.
    return base === undefined ? new URL(text) : new URL(text, base);
  } catch {
    return undefined;
  }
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
  let parts: UrlParts;
  let path: string;
  try {
    url = new URL(text);
    parts = partsOf(url);
    path = decodeURIComponent(parts.pathname);
  } catch {
    throw refuse("has a bad host, port or percent escape");
  }
  if (carrier === "unix" ? parts.host !== "" || path.length < 2 : parts.hostname === "") {
    throw refuse(
      carrier === "unix" ? "needs three slashes and a path, as in zstar+unix:///run/game.sock" : "has no host",
    );
  }
  const httpPort = secure ? 443 : 80;
  return {
    label: `${url.protocol}//${parts.host}${parts.pathname}`,
    url,
    carrier,
    secure,
    encoding: named ?? "text",
    host: carrier === "unix" ? path : parts.hostname.replace(/^\[|\]$/g, ""),
    port: Number(parts.port || (webSocket ? httpPort : DEFAULT_PORT)),
    room: url.searchParams.get("room") ?? (carrier === "unix" ? "" : path.slice(1)),
    path,
  };
}

type UrlParts = Pick<URL, "host" | "hostname" | "port" | "pathname">;

/**
 * Chrome before 130 and Firefox before 122 find no host in a URL whose scheme they do not know, and leave it in the
 * path. This function then takes that path apart.
 */
function partsOf(url: URL): UrlParts {
  if (url.host !== "" || new URL("zstar://host/").host !== "") return url;
  const [, hostname = "", port = "", pathname = ""] =
    /^\/\/(?:[^/]*@)?(\[[^\]]*\]|[^/:]*)(?::([^/]*))?(.*)$/s.exec(url.pathname) ?? [];
  const host = port === "" ? hostname : `${hostname}:${port}`;
  if (host !== "" && tryParseUrl(`ws://${host}`) === undefined) throw new TypeError("bad host or port");
  return { host, hostname, port, pathname };
}

function carrierOf(schemeSuffix: string | undefined): Target["carrier"] {
  if (schemeSuffix === "+unix") return "unix";
  return schemeSuffix === "+udp" ? "udp" : "tcp";
}

/** Returns the greeting's option `urlPath`, from which a server finds its base path (CAR-15). Most URLs need none. */
export function urlPathOf({ carrier, path }: Target): string | undefined {
  return carrier === "websocket" && path !== "/" ? path : undefined;
}

/** Returns the path under which a server lives, such as `/play/`, from the options of its `olleh` (CAR-18). */
export function basePathOf({ carrier, path }: Target, olleh: ReadonlyMap<string, string>): string {
  const named = olleh.get("basePath") ?? "/";
  return carrier === "websocket" && named.endsWith("/") && `${path}/`.startsWith(named) ? named : "/";
}

/** Returns the room that a URL names on a server with this base path. */
export function roomUnder({ url, room }: Target, basePath: string): string {
  return url.searchParams.has("room") ? room : room.slice(basePath.length - 1);
}

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

/**
 * Returns the HTTP URL against which a server's relative asset URLs are resolved (SCENE-13). A local socket has none.
 */
export function assetBaseUrl({ carrier, secure, host, port }: Target, basePath = "/"): URL | undefined {
  if (carrier === "unix") return undefined;
  return new URL(`http${secure ? "s" : ""}://${formatHost(host, port)}${encodePath(basePath)}`);
}

/**
 * Resolves a URL from `primary` or `contact` against the URL by which the client came, if it starts with `/` or `?`
 * (CONN-42). A path is taken to be under that server's base path. Any other URL, and one that cannot be resolved, is
 * returned as it is.
 */
export function resolveUrl(url: string, from: string | undefined, basePath = "/"): string {
  if (!/^[/?]/.test(url)) return url;
  const isPath = /^\/(?!\/)/.test(url);
  return tryParseUrl(isPath ? encodePath(basePath) + url.slice(1) : url, from)?.href ?? url;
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

/** Joins a host and a port as a URL has them, with brackets around an IPv6 address. */
export function formatHost(host: string, port: number): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

export function formatUrl(host: string, port: number): string {
  return `zstar://${formatHost(host, port)}/`;
}

/** Which certificates a client trusts over TLS. */
export interface TlsTrust {
  /** The certificates to trust, in PEM. They replace the system's certificate authorities. */
  readonly ca?: string | Uint8Array | undefined;
  /** False skips the check, so that anyone on the path can pose as the server. */
  readonly rejectUnauthorized?: boolean | undefined;
}
