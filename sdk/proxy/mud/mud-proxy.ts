import { invalidArgument } from "../../../protocol/errors.ts";
import { excerpt } from "../../../protocol/wire-error.ts";
import { HOST_LIMITS, type HostLimits, resolveLimits } from "../../core/limits.ts";
import { checkOptions } from "../../core/options.ts";
import { ConnectionRegistry } from "../../transport/connection-registry.ts";
import { listen } from "../../transport/listen.ts";
import type { Listener, ListenOptions } from "../../transport/listener.ts";
import { LISTEN_OPTIONS } from "../../transport/listener.ts";
import { relayContext } from "../context.ts";
import { loadCharset } from "./charset.ts";
import { MudPlayer } from "./mud-player.ts";

/** Options of {@link mudProxy}. */
export interface MudProxyOptions extends ListenOptions {
  /** The server's name, which players see. The MUD's host by default. */
  name?: string;
  /** The MUD's character set, such as `latin1`, `cp437` or `gbk`. UTF-8 by default. */
  charset?: string;
  /**
   * What the MUD's messages start with in place of `%%`: at least 8 visible ASCII characters that players never see.
   * With it the MUD can also send `primary`, `contact`, `loadScript`, `bye` and `error`.
   */
  secret?: string;
  /** The names of messages to send as unreliable over UDP. */
  unreliable?: readonly string[];
  /** Changes to the default limits. */
  limits?: Partial<HostLimits>;
}

const TELNET_PORT = 23;

/**
 * Starts a proxy through which z* clients can play the MUD at a `telnet://host:port` URL. Each player gets a telnet
 * connection of its own.
 *
 * @throws A `TypeError` with the code `invalid-argument` for a bad URL or option.
 * @throws An error with the system's code, such as `EADDRINUSE`, if the port cannot be opened.
 * @example
 * ```ts
 * const listener = await mudProxy("telnet://127.0.0.1:4201", { port: 3000, charset: "latin1" });
 * console.log(listener.url);
 * ```
 */
export async function mudProxy(url: string | URL, options: MudProxyOptions = {}): Promise<Listener> {
  checkOptions("mudProxy", options, {
    ...LISTEN_OPTIONS,
    limits: true,
    charset: true,
    name: true,
    secret: true,
    unreliable: true,
  });
  const { secret } = options;
  const parsed = URL.parse(String(url));
  if (parsed?.protocol !== "telnet:" || parsed.hostname === "") {
    throw invalidArgument(`${excerpt(String(url))} is not the URL of a MUD: write it as telnet://host:port`);
  }
  if (secret !== undefined && !/^[!-~]{8,}$/.test(secret)) {
    throw invalidArgument("the secret needs at least 8 characters, all of them visible ASCII");
  }
  const mud = {
    host: parsed.hostname.replace(/^\[|\]$/g, ""),
    port: Number(parsed.port || TELNET_PORT),
    charset: await loadCharset(options.charset ?? "utf-8"),
    secret,
    limits: resolveLimits(HOST_LIMITS, options.limits),
  };
  const { listener } = await listen(options, (log) => {
    const registry: ConnectionRegistry = new ConnectionRegistry(
      relayContext(mud.limits, log, options.unreliable),
      (options.name ?? mud.host).toWellFormed(),
      (carrier, info) => new MudPlayer(registry, mud, carrier, info),
    );
    return { registry, close: (reason = "the proxy is stopping") => registry.close(reason) };
  });
  return listener;
}
