import type { Log } from "../core/log.ts";
import type { OptionNames } from "../core/options.ts";

/** Where and how a server, a proxy or a host listens. */
export interface ListenOptions {
  /** The address to listen on. 127.0.0.1 by default, which only this machine can reach; `::` is every address. */
  host?: string;
  /** For TCP and UDP. 7777 by default, and 0 picks a free one. */
  port?: number;
  /** False leaves the UDP port alone. */
  udp?: boolean;
  /** The path of a local socket to listen on as well. */
  unix?: string;
  /** A certificate chain and its private key, in PEM. With them the port takes TLS, and from other machines nothing else. */
  tls?: { cert: string | Uint8Array; key: string | Uint8Array };
  /** With `tls`, still takes TCP, UDP and HTTP without encryption from other machines. */
  allowPlain?: boolean;
  /**
   * The pages that may open a WebSocket, such as `https://example.org`, or `*` for all. Always allowed are programs
   * that are no page, pages on this machine, and, unless `host` is a loopback address, pages from this server's own
   * host and port.
   */
  origins?: readonly string[];
  /** A folder whose files are offered over HTTP, for the relative URLs of models, textures and sounds. */
  assets?: string | URL;
  /** Takes the log. By default, errors and warnings go to standard error. */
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

/** Something that takes players on a port. */
export interface Listener {
  /** Such as `zstar://127.0.0.1:7777/`. */
  readonly url: string;
  /** The port that it listens on. */
  readonly port: number;
  /** Says `bye` to every player, stops listening, and ends all that it started. */
  close(reason?: string): Promise<void>;
}
