import { type Greeting, writeGreeting } from "../../protocol/greeting.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { createVocabulary, type Declarations } from "../../protocol/vocabulary.ts";
import { type Clock, systemClock } from "../clock.ts";
import { CLIENT_LIMITS, type ClientLimits, resolveLimits } from "../limits.ts";
import type { Carrier } from "../link/carrier.ts";
import { createEndpoint } from "../link/connection.ts";
import { messageOf } from "../printable.ts";
import { parseUrl, type Target } from "../url.ts";
import type { ConnectOptions, JoinOptions } from "./client.ts";
import { LiveClient } from "./live-client.ts";

/** Opens a carrier, and calls `onOpen` before any byte can arrive on it. */
export type Dial = (
  target: Target,
  options: { tls: ConnectOptions["tls"]; limits: ClientLimits; signal: AbortSignal },
  onOpen: (carrier: Carrier) => void,
) => Promise<void>;

/** What only the SDK's own tools pass. */
export interface OpenOptions extends ConnectOptions<Declarations> {
  clock?: Clock;
  trace?: (decoded: Decoded) => void;
}

export async function openClient(dial: Dial, url: string | URL, options: OpenOptions): Promise<LiveClient> {
  const { tls, signal, clock = systemClock, trace } = options;
  const target = parseUrl(url, options.encoding);
  const limits = resolveLimits(CLIENT_LIMITS, options.limits);
  const endpoint = createEndpoint("client", createVocabulary(options.messages), limits, clock);
  const greeting = greetingOf(options, target);
  // A bad name or option throws here, before there is a socket to clean up.
  endpoint.packer.encode("binary", writeGreeting("hello", greeting));
  signal?.throwIfAborted();

  const deadline = clock.now() + limits.greetingMs;
  const timeout = new AbortController();
  const cancelTimer = clock.after(limits.greetingMs, () => timeout.abort());
  const dialSignal = signal === undefined ? timeout.signal : AbortSignal.any([signal, timeout.signal]);
  const opening: { client?: LiveClient } = {};
  try {
    await dial(target, { tls, limits, signal: dialSignal }, (carrier) => {
      opening.client = new LiveClient(endpoint, { carrier, encoding: target.encoding, greeting, deadline, trace });
      // It can be refused before the dialling has returned, and is awaited below.
      opening.client.opened.catch(() => {});
    });
  } catch (cause) {
    signal?.throwIfAborted();
    const why = timeout.signal.aborted ? `no answer in ${limits.greetingMs} ms` : explainDialFailure(cause);
    throw new Error(`cannot connect to ${target.label}: ${why}`, { cause });
  } finally {
    cancelTimer();
  }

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

function greetingOf({ name = "", room, token, options }: JoinOptions, target: Target): Greeting {
  const pairs = Object.entries({ room: room || target.room || undefined, token }).filter(
    ([, value]) => value !== undefined,
  );
  return { name, options: new Map([...Object.entries(options ?? {}), ...(pairs as [string, string][])]) };
}

const DIAL_FAILURES: Record<string, string> = {
  ECONNREFUSED: "nothing is listening there; is the server running?",
  ENOENT: "there is no such socket; is the server running?",
  ENOTFOUND: "there is no such host",
  ERR_SSL_WRONG_VERSION_NUMBER: "the server does not speak TLS; give it a certificate, or use a URL without TLS",
  DEPTH_ZERO_SELF_SIGNED_CERT: "its certificate is self-signed; to trust it, pass it as the ca",
};

function explainDialFailure(cause: unknown): string {
  return DIAL_FAILURES[(cause as { code?: string }).code ?? ""] ?? messageOf(cause).trim();
}
