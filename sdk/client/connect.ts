// The part of `connect` that Node.js, browsers, tools and tests share. Each of them passes in its own way to dial.

import { type Greeting, writeGreeting } from "../../protocol/greeting.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { createVocabulary, type Declarations } from "../../protocol/vocabulary.ts";
import { createEndpoint } from "../connection/endpoint.ts";
import { type Clock, systemClock } from "../core/clock.ts";
import { CLIENT_LIMITS, resolveLimits } from "../core/limits.ts";
import { checkOptions, type OptionNames } from "../core/options.ts";
import { parseUrl, type Target, urlPathOf } from "../core/url.ts";
import { type Dial, dialWithTimeout } from "../transport/dial-with-timeout.ts";
import type { ConnectOptions, JoinOptions } from "./client.ts";
import type { LinkOptions } from "./client-link.ts";
import { LiveClient } from "./live-client.ts";
import { rotation } from "./rotation.ts";

/** The options of `connect`, and some that only the SDK's own tools pass. Here `resume` is off by default. */
export interface OpenOptions extends ConnectOptions<Declarations> {
  clock?: Clock;
  /** Greets with `olleh` instead of `hello`, as a client must when it follows a `contact` message (CONN-34). */
  isContact?: boolean | undefined;
  trace?: (decoded: Decoded) => void;
  traceSent?: LinkOptions["traceSent"];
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

/** Implements the public `connect`: it checks the options, and turns resuming on by default. */
export async function connectBy(
  dial: Dial,
  url: string | URL,
  options: ConnectOptions<Declarations>,
): Promise<LiveClient> {
  checkOptions("connect", options, { ...JOIN_OPTIONS, messages: true, tls: true });
  return openClient(dial, url, { ...options, resume: options.resume ?? true });
}

/** Dials, greets, and resolves to the client once the server has answered. */
export async function openClient(dial: Dial, url: string | URL, options: OpenOptions): Promise<LiveClient> {
  const { tls, signal, clock = systemClock, trace } = options;
  const target = parseUrl(url, options.encoding);
  const limits = resolveLimits(CLIENT_LIMITS, options.limits);
  const endpoint = createEndpoint("client", createVocabulary(options.messages), limits, clock);
  const greeting = greetingOf(options, target);
  // A bad name or option throws here, before there is a socket to clean up.
  endpoint.encoder.encode("binary", writeGreeting("hello", greeting));
  signal?.throwIfAborted();

  const deadline = clock.now() + limits.greetingMs;
  const nextNode = rotation(target);
  const opening: { client?: LiveClient } = {};
  const redial: LinkOptions["redial"] = options.resume
    ? (stop, onOpen, nodes) => dialWithTimeout(dial, nextNode(nodes), { tls, limits, signal: stop, clock }, onOpen)
    : undefined;
  await dialWithTimeout(dial, target, { tls, limits, signal, clock }, (carrier) => {
    opening.client = new LiveClient(endpoint, {
      carrier,
      encoding: target.encoding,
      greeting,
      isContact: options.isContact,
      deadline,
      trace,
      traceSent: options.traceSent,
      redial,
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
  return client;
}

/** Builds the client's greeting from the options and the URL. */
export function greetingOf({ name = "", room, token, options }: JoinOptions, target: Target): Greeting {
  const pairs = new Map<string, string>(options instanceof Map ? options : Object.entries(options ?? {}));
  const wantedRoom = room || target.room;
  if (wantedRoom) pairs.set("room", wantedRoom);
  const urlPath = urlPathOf(target);
  if (urlPath !== undefined) pairs.set("urlPath", urlPath);
  if (token !== undefined) pairs.set("token", token);
  return { name, options: pairs };
}
