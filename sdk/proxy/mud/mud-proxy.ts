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
import { OPEN_PREFIX } from "./mud-messages.ts";
import { MudPlayer } from "./mud-player.ts";

/** Options of {@link mudProxy}. */
export interface MudProxyOptions extends ListenOptions {
  /** The server's name, which players see. The MUD's host by default. */
  name?: string;
  /** The MUD's character set, such as `latin1`, `cp437` or `gbk`. UTF-8 by default. */
  charset?: string;
  /**
   * Makes the MUD's lines that start with this text z* messages. It needs at least 8 visible ASCII characters, and
   * players must never see it. Without it or `trustPlayers`, every line is chat.
   */
  secret?: string;
  /**
   * Makes the MUD's lines that start with `%%` z* messages. On most MUDs any player can then forge a message to another,
   * so the most dangerous messages, such as `primary` and `loadScript`, are dropped. Prefer `secret`.
   */
  trustPlayers?: boolean;
  /** The names of messages to send as unreliable over UDP. */
  unreliable?: readonly string[];
  /** Changes to the default limits. */
  limits?: Partial<HostLimits>;
}

const TELNET_PORT = 23;
const IGNORED_MESSAGE_HINT =
  "a line of the MUD starts with %% and was passed on as chat, since any player may have written it. If the MUD sends " +
  "z* messages, give it a --secret, or pass --trust-players";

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
    trustPlayers: true,
    unreliable: true,
  });
  const { secret, trustPlayers = false } = options;
  const parsed = URL.parse(String(url));
  if (parsed?.protocol !== "telnet:" || parsed.hostname === "") {
    throw invalidArgument(`${excerpt(String(url))} is not the URL of a MUD: write it as telnet://host:port`);
  }
  if (secret !== undefined && !/^[!-~]{8,}$/.test(secret)) {
    throw invalidArgument("the secret needs at least 8 characters, all of them visible ASCII");
  }
  if (typeof trustPlayers !== "boolean") throw invalidArgument("trustPlayers must be true or false");
  if (secret !== undefined && trustPlayers) {
    throw invalidArgument("a secret takes the place of %%, so give either a secret or --trust-players (trustPlayers)");
  }
  const settings = {
    host: parsed.hostname.replace(/^\[|\]$/g, ""),
    port: Number(parsed.port || TELNET_PORT),
    charset: await loadCharset(options.charset ?? "utf-8"),
    prefix: trustPlayers ? OPEN_PREFIX : secret,
    limits: resolveLimits(HOST_LIMITS, options.limits),
  };
  const { listener } = await listen(options, (log) => {
    let hasWarned = false;
    const onIgnoredMessage = (): void => {
      if (!hasWarned) log({ level: "warn", message: IGNORED_MESSAGE_HINT });
      hasWarned = true;
    };
    const mud = { ...settings, onIgnoredMessage };
    const registry: ConnectionRegistry = new ConnectionRegistry(
      relayContext(mud.limits, log, options.unreliable),
      (options.name ?? mud.host).toWellFormed(),
      (carrier, info) => new MudPlayer(registry, mud, carrier, info),
    );
    return { registry, close: (reason = "the proxy is stopping") => registry.close(reason) };
  });
  return listener;
}
