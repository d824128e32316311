// The work of `zstar emit --raw`: bytes out and bytes in, with no greeting, no `ping` and no `bye`.

import { createReader, type Encoding } from "../../protocol/codec.ts";
import { withCode } from "../../protocol/errors.ts";
import type { Reader } from "../../protocol/reader.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { ConnectOptions } from "../client/client.ts";
import type { Carrier, CarrierEvents } from "../connection/carriers/carrier.ts";
import { type Cancel, systemClock } from "../core/clock.ts";
import { deferred } from "../core/deferred.ts";
import { CLIENT_LIMITS, resolveLimits } from "../core/limits.ts";
import { parseUrl } from "../core/url.ts";
import { type Dial, dialWithTimeout } from "../transport/dial-with-timeout.ts";
import { type Chunks, readAll } from "./chunks.ts";
import type { ReplyFilter } from "./reply-filter.ts";

/** At the end, the carrier has this long to send what it still holds, and to close in good order. */
const CLOSING_MS = 250;

export interface RawOptions extends Pick<ConnectOptions, "encoding" | "tls" | "limits" | "signal"> {
  readonly input: Chunks;
  /** Whether to close the sending side after the input. A server then replies and closes (CONN-25). */
  readonly halfClose: boolean;
  /** After the input, the exchange ends when the server has been silent for this long, unless the filter waits. */
  readonly quietMs: number;
  /** After the input, the exchange ends after this long at the latest. The server may stall the input for as long. */
  readonly timeoutMs: number;
  /** Ends the exchange after the read that satisfies it. It hides no bytes. */
  readonly filter: ReplyFilter;
  /** Receives each read, WebSocket message or unreliable chunk. If it returns a promise, reading waits for that. */
  onBytes(bytes: Uint8Array): Promise<unknown> | undefined;
}

/** Why a raw exchange has ended. */
export type RawEnding = "closed" | "quiet" | "timeout" | "filter" | "aborted";

/** Sends exactly the input, and passes on exactly what comes back. Rejects if the connection fails or breaks. */
export async function exchangeRaw(dial: Dial, url: string, options: RawOptions): Promise<RawEnding> {
  const { tls, signal } = options;
  const target = parseUrl(url, options.encoding);
  const limits = resolveLimits(CLIENT_LIMITS, options.limits);
  let exchange: RawExchange | undefined;
  await dialWithTimeout(dial, target, { tls, limits, signal, clock: systemClock }, (carrier) => {
    exchange = new RawExchange(carrier, target.encoding, options);
  });
  return (exchange as RawExchange).run();
}

class RawExchange implements CarrierEvents {
  private readonly carrier: Carrier;
  private readonly encoding: Encoding;
  private readonly options: RawOptions;
  private readonly reader: Reader;
  /** Resolves to the ending, or to the error with which the exchange has failed. */
  private readonly ended = deferred<RawEnding | Error>();
  private readonly closed = deferred<void>();
  private drained = deferred<void>();
  private isOver = false;
  private hasSentAll = false;
  /** How many of the promises from `onBytes` are pending. */
  private holds = 0;
  private cancelQuietTimer: Cancel | undefined;
  private cancelDeadline: Cancel | undefined;

  constructor(carrier: Carrier, encoding: Encoding, options: RawOptions) {
    this.carrier = carrier;
    this.encoding = encoding;
    this.options = options;
    this.reader = createReader(encoding, { source: carrier.packets ? "packets" : "connection" });
    carrier.listen(this);
  }

  async run(): Promise<RawEnding> {
    const { carrier, options } = this;
    options.signal?.addEventListener("abort", () => this.end("aborted"), { once: true });
    this.send().catch((error) => this.end(error));
    const ending = await this.ended.promise;
    if (!(options.halfClose && this.hasSentAll)) carrier.end();
    carrier.resume();
    const cancelTimer = systemClock.after(CLOSING_MS, () => carrier.destroy());
    await this.closed.promise;
    cancelTimer();
    if (ending instanceof Error) throw ending;
    return ending;
  }

  onData(bytes: Uint8Array): void {
    this.receive(bytes, this.reader);
  }

  onUnreliable(bytes: Uint8Array): void {
    this.receive(bytes, createReader(this.encoding, { source: "packets" }));
  }

  onEnd(): void {
    this.end("closed");
  }

  onDrain(): void {
    this.drained.resolve();
  }

  onProgress(): void {}

  onTooLarge(): void {
    this.end(withCode("too-large", new Error("a WebSocket message from the server is larger than the limit")));
  }

  onClose(cause?: string): void {
    this.end(cause === undefined ? "closed" : withCode("connection-lost", new Error(cause)));
    this.closed.resolve();
  }

  private async send(): Promise<void> {
    const { carrier } = this;
    const { input, halfClose, timeoutMs, filter } = this.options;
    // Where a pipe cuts the input is an accident, which must not decide where a packet ends.
    for await (const chunk of carrier.packets ? [await readAll(input)] : input) {
      if (this.isOver) return;
      if (chunk.length === 0 || carrier.write(chunk)) continue;
      this.drained = deferred<void>();
      this.setDeadline(withCode("timeout", new Error(`the server took no more input for ${timeoutMs / 1000} s`)));
      await Promise.race([this.drained.promise, this.ended.promise]);
      this.cancelDeadline?.();
    }
    if (this.isOver) return;
    this.hasSentAll = true;
    if (halfClose) carrier.end();
    this.setDeadline("timeout");
    this.restartQuietTimer();
    void filter.done.then(() => this.end("filter"));
  }

  private receive(bytes: Uint8Array, reader: Reader): void {
    const { filter, onBytes } = this.options;
    if (this.isOver) return;
    const output = onBytes(bytes);
    if (output !== undefined) void this.holdUntil(output);
    for (const decoded of filter.isWaiting ? reader.push(bytes) : []) {
      if (!(decoded instanceof WireError)) filter.accepts(decoded.name);
    }
    if (this.carrier.packets) reader.end();
    this.restartQuietTimer();
  }

  private async holdUntil(output: Promise<unknown>): Promise<void> {
    if (this.holds++ === 0) this.carrier.pause();
    await output;
    if (--this.holds > 0) return;
    this.carrier.resume();
    this.restartQuietTimer();
  }

  /** A server that is not being read is not silent. */
  private restartQuietTimer(): void {
    const { filter, quietMs } = this.options;
    this.cancelQuietTimer?.();
    if (!this.hasSentAll || this.isOver || this.holds > 0 || filter.isWaiting) return;
    this.cancelQuietTimer = systemClock.after(quietMs, () => this.end("quiet"));
  }

  private setDeadline(ending: RawEnding | Error): void {
    this.cancelDeadline = systemClock.after(this.options.timeoutMs, () => {
      if (this.holds > 0) this.setDeadline(ending);
      else this.end(ending);
    });
  }

  private end(ending: RawEnding | Error): void {
    this.isOver = true;
    this.cancelQuietTimer?.();
    this.cancelDeadline?.();
    this.ended.resolve(ending);
  }
}
