import { withCode } from "../../protocol/errors.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import type { Clock } from "../core/clock.ts";
import type { ConnectionLimits } from "../core/limits.ts";
import { messageOf } from "../core/printable.ts";
import type { Target, TlsTrust } from "../core/url.ts";
import type { Tap } from "./tap.ts";

interface DialOptions {
  readonly tls: TlsTrust | undefined;
  readonly limits: ConnectionLimits;
  /** Sees what passes below the carrier: datagrams, and the events of a WebSocket. `tappedDial` sets it. */
  readonly tap?: Tap | undefined;
}

/** Opens a carrier, and calls `onOpen` before any byte can arrive on it. */
export type Dial = (
  target: Target,
  options: DialOptions & { signal: AbortSignal },
  onOpen: (carrier: Carrier) => void,
) => Promise<void>;

/**
 * Dials with the time limit for a greeting. It rejects with the signal's reason, or with an error that has the code
 * `connect-failed` and names the cause.
 */
export async function dialWithTimeout(
  dial: Dial,
  target: Target,
  { tls, limits, signal, clock }: DialOptions & { signal?: AbortSignal | undefined; clock: Clock },
  onOpen: (carrier: Carrier) => void,
): Promise<void> {
  signal?.throwIfAborted();
  // `AbortSignal.any` would be shorter, but Safari has it only since 17.4.
  const stop = new AbortController();
  const abort = (): void => stop.abort(signal?.reason);
  const cancelTimer = clock.after(limits.greetingMs, abort);
  signal?.addEventListener("abort", abort);
  try {
    await dial(target, { tls, limits, signal: stop.signal }, onOpen);
  } catch (cause) {
    signal?.throwIfAborted();
    const why = stop.signal.aborted ? `no answer in ${limits.greetingMs} ms` : explainDialFailure(cause);
    throw withCode("connect-failed", new Error(`cannot connect to ${target.label}: ${why}`, { cause }));
  } finally {
    cancelTimer();
    signal?.removeEventListener("abort", abort);
  }
}

const DIAL_FAILURES: Record<string, string> = {
  ECONNREFUSED: "nothing is listening there; is the server running?",
  ENOENT: "there is no such socket; is the server running?",
  ENOTFOUND: "there is no such host",
  ERR_SSL_WRONG_VERSION_NUMBER: "the server does not speak TLS; give it a certificate, or use a URL without TLS",
  DEPTH_ZERO_SELF_SIGNED_CERT: "its certificate is self-signed; to trust it, pass it as the ca (--ca)",
};

/** Turns an error from dialling into a plain explanation, with a remedy for the common ones. */
export function explainDialFailure(cause: unknown): string {
  return DIAL_FAILURES[(cause as { code?: string }).code ?? ""] ?? messageOf(cause).trim();
}
