// The public types for listening, which `serve`, `proxy` and `host` share. listen.ts implements them.

// biome-ignore lint/suspicious/noTsIgnore: the error exists only in a program that lacks @types/node
/** @ts-ignore A program needs Node's types only if it uses the options that have them. */
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { Log } from "../core/log.ts";
import type { OptionNames } from "../core/options.ts";

/** The option of `serve` for sharing a web server. */
export interface AttachOptions {
  /**
   * A `node:http` or `node:https` server to share, in place of a port of the game's own. The game takes the WebSockets
   * and its own routes under `path`, and the server's listeners get all else. The server need not listen yet, but the
   * result's `url` and `port` throw until it does.
   *
   * @example
   * ```ts
   * const web = createServer((_request, response) => response.end("my own site"));
   * await serve(game, { server: web, path: "/play" });
   * web.listen(3000);
   * ```
   */
  server?: Server;
}

/** Where and how a server, a proxy or a host listens. */
export interface ListenOptions {
  /** The address to listen on. 127.0.0.1 by default, which only this machine can reach; `::` is every address. */
  host?: string;
  /** The port, for both TCP and UDP. 7777 by default, and 0 picks a free one. */
  port?: number;
  /** Whether to listen on UDP too. True by default. */
  udp?: boolean;
  /** The path of a local socket to listen on as well. */
  unix?: string;
  /**
   * A certificate chain and its private key, in PEM. With them the port accepts TLS, and from other machines only TLS.
   */
  tls?: { cert: string | Uint8Array; key: string | Uint8Array };
  /** With `tls`, still accepts unencrypted TCP, UDP and HTTP from other machines. */
  allowPlain?: boolean;
  /**
   * The origins of the web pages that may open a WebSocket, such as `https://example.org`, or `*` for all. Programs
   * other than browsers are always allowed, and so is a page from a loopback address, such as `localhost`, that
   * connects to a loopback address. Pages from this server's own host and port are allowed unless `host` is a loopback
   * address and no trusted proxy is in front. `login` gets cookies only from the server's own pages, and from origins
   * that are named here.
   */
  origins?: readonly string[];
  /**
   * The path under which WebSockets, the viewer, the assets and `/health` are offered, such as `/play`. The room is the
   * rest of a URL's path. On a port of its own, the listener also accepts requests from which a proxy has removed it.
   */
  path?: string;
  /**
   * The reverse proxies whose `X-Forwarded-*` headers are believed: `"loopback"`, `"private"`, IP addresses, or ranges
   * such as `"10.0.0.0/8"`. A number says how many proxies every request passes, whatever their addresses. By default
   * none is trusted.
   */
  trustProxy?: string | readonly string[] | number | false;
  /**
   * Answers the HTTP requests that are not for the listener's own routes or its assets. It can call `next` to leave a
   * request to the viewer. An Express app is such a function.
   *
   * @example
   * ```ts
   * await serve(game, { handler: (request, response, next) => (request.url === "/hi" ? response.end("hi") : next()) });
   * ```
   */
  handler?(request: IncomingMessage, response: ServerResponse, next: (error?: unknown) => void): unknown;
  /** A folder whose files are offered over HTTP, for the relative URLs of models, textures and sounds. */
  assets?: string | URL;
  /** Receives the log's entries. By default, errors and warnings go to standard error. */
  log?: Log;
}

export const LISTEN_OPTIONS: OptionNames<ListenOptions> = {
  host: true,
  port: true,
  udp: true,
  unix: true,
  tls: true,
  allowPlain: true,
  origins: true,
  path: true,
  trustProxy: true,
  handler: true,
  assets: true,
  log: true,
};

/** A running server, proxy or host that accepts players on a port. */
export interface Listener {
  /** The URL that clients connect to, such as `zstar://127.0.0.1:7777/`. */
  readonly url: string;
  /** The port that is in use, which is the way to learn it after asking for port 0. */
  readonly port: number;
  /** Stops listening, and stops everything that the listener has started. Players get `bye` unless a store keeps them. */
  close(reason?: string): Promise<void>;
}
