// The public types for listening, which `serve`, `proxy` and `host` share. listen.ts implements them.

import type { Log } from "../core/log.ts";
import type { OptionNames } from "../core/options.ts";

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
   * address.
   */
  origins?: readonly string[];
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
  assets: true,
  log: true,
};

/** A running server, proxy or host that accepts players on a port. */
export interface Listener {
  /** The URL that clients connect to, such as `zstar://127.0.0.1:7777/`. */
  readonly url: string;
  /** The port that is in use, which is the way to learn it after asking for port 0. */
  readonly port: number;
  /** Says `bye` to every player, stops listening, and stops everything that the listener has started. */
  close(reason?: string): Promise<void>;
}
