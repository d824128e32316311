// The part of `connect` that Node.js, browsers, tools and tests share. Each of them passes in its own way to dial.

import { withCode } from "../../protocol/errors.ts";
import { type Greeting, writeGreeting } from "../../protocol/greeting.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { createVocabulary, type Declarations } from "../../protocol/vocabulary.ts";
import { createEndpoint, type Endpoint } from "../connection/endpoint.ts";
import { type Clock, systemClock } from "../core/clock.ts";
import { CLIENT_LIMITS, resolveLimits } from "../core/limits.ts";
import type { OptionNames } from "../core/options.ts";
import { parseUrl, type Target, urlPathOf } from "../core/url.ts";
import { type Dial, dialWithTimeout } from "../transport/dial-with-timeout.ts";
import type { ConnectOptions, JoinOptions } from "./client.ts";
import type { LinkOptions } from "./client-link.ts";
import { LiveClient } from "./live-client.ts";
import { rotation } from "./rotation.ts";
import { askForToken } from "./token-source.ts";

/** The options of `connect`, and some that only the SDK's own tools pass. Here `resume` is off by default. */
export interface OpenOptions extends ConnectOptions<Declarations> {
  clock?: Clock;
  /** Greets with `olleh` instead of `hello`, as a client must when it follows a `contact` message (CONN-34). */
  isContact?: boolean | undefined;
  trace?: (decoded: Decoded) => void;
  traceSent?: LinkOptions["traceSent"];
  createReader?: Endpoint["createReader"];
  /** What the greeting asks of the lobby (spec/lobby.md). It has either `roomJoin` or `roomList`. */
  lobby?: Readonly<Record<string, string | undefined>> | undefined;
  /** The resume token of a player to take over (spec/accounts.md). */
  takeover?: string | undefined;
}

export const JOIN_OPTIONS: OptionNames<JoinOptions> = {
  name: true,
  room: true,
  token: true,
  options: true,
  encoding: true,
  resume: true,
  limits: true,
  signal: true,
};

/** Opens a client over some platform's carriers. */
export type Open = (url: string | URL, options: OpenOptions) => Promise<LiveClient>;

export function openerOf(dial: Dial): Open {
  return (url, options) => openClient(dial, url, options);
}

/** Dials, greets, and resolves to the client once the server has answered. */
export async function openClient(dial: Dial, url: string | URL, options: OpenOptions): Promise<LiveClient> {
  const { tls, signal, clock = systemClock, trace } = options;
  const target = parseUrl(url, options.encoding);
  const limits = resolveLimits(CLIENT_LIMITS, options.limits);
  const vocabulary = createVocabulary(options.messages);
  const endpoint = { ...createEndpoint("client", vocabulary, limits, clock), createReader: options.createReader };
  // The link reads this object for each of its greetings, and `renewGreeting` replaces its options before each.
  const greeting = { ...greetingOf(options, target) };
  let wanted = options;
  const renewGreeting = async (stop: AbortSignal | undefined): Promise<void> => {
    let { token } = options;
    if (typeof token === "function")
      token = await askForToken(token, { clock, timeoutMs: limits.greetingMs, signal: stop });
    greeting.options = greetingOf({ ...wanted, token }, target).options;
  };
  if (typeof options.token === "function") await renewGreeting(signal);
  // A bad name or option throws here, before there is a socket to clean up.
  endpoint.encoder.encode("binary", writeGreeting("hello", greeting));
  signal?.throwIfAborted();

  const deadline = clock.now() + limits.greetingMs;
  const nextNode = rotation(target);
  const opening: { client?: LiveClient } = {};
  const redial: LinkOptions["redial"] = async (stop, onOpen, nodes) => {
    await renewGreeting(stop);
    await dialWithTimeout(dial, nextNode(nodes), { tls, limits, signal: stop, clock }, onOpen);
  };
  await dialWithTimeout(dial, target, { tls, limits, signal, clock }, (carrier) => {
    opening.client = new LiveClient(endpoint, {
      carrier,
      encoding: target.encoding,
      greeting,
      isContact: options.isContact,
      deadline,
      trace,
      traceSent: options.traceSent,
      redial: options.resume ? redial : undefined,
    });
    // The server can refuse before the dial returns. `opened` is awaited only below, so without this handler its
    // rejection would count as unhandled.
    opening.client.opened.catch(() => {});
  });

  const client = opening.client as LiveClient;
  const abort = (): void => void client.close();
  signal?.addEventListener("abort", abort);
  void client.closed.then(() => signal?.removeEventListener("abort", abort));
  if (signal?.aborted) abort();
  try {
    await client.opened;
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  }
  const asked = ["roomJoin", "roomList"].find((name) => options.lobby?.[name] !== undefined);
  if (asked !== undefined && !client.server.options.has(asked)) {
    await client.close();
    throw withCode("unsupported", new Error(`the server at ${target.label} has no lobby`));
  }
  wanted = optionsForComingBack(options, client);
  return client;
}

/** A client that has lost its session must come back to the room that it was in, and must not create another (LOBBY-10). */
function optionsForComingBack(options: OpenOptions, { player }: LiveClient): OpenOptions {
  const { room, invitation } = player;
  if (options.lobby === undefined && invitation === undefined) return { ...options, takeover: undefined };
  return { ...options, room, takeover: undefined, lobby: { roomJoin: "existing", invitation } };
}

/** Builds the client's greeting from the options and the URL. */
export function greetingOf(given: OpenOptions, target: Target): Greeting {
  const { name = "", room, token, options, lobby, takeover } = given;
  const pairs = new Map<string, string>(options instanceof Map ? options : Object.entries(options ?? {}));
  const wantedRoom = room || target.room;
  if (wantedRoom) pairs.set("room", wantedRoom);
  for (const [key, value] of Object.entries({ urlPath: urlPathOf(target), ...lobby, takeover, token })) {
    if (value !== undefined && typeof value !== "function") pairs.set(key, value);
  }
  return { name, options: pairs };
}
