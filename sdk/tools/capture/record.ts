// The two ways to make a capture: `record` is a proxy between players and their server, and `watch` joins as one
// player.

import { invalidArgument } from "../../../protocol/errors.ts";
import { writeGreeting } from "../../../protocol/greeting.ts";
import { direct } from "../../../protocol/message.ts";
import type { Decoded } from "../../../protocol/reader.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import type { ConnectOptions } from "../../client/client.ts";
import { greetingOf, JOIN_OPTIONS, openClient } from "../../client/connect.ts";
import { errorOf, isFailure } from "../../client/ending.ts";
import type { LiveClient } from "../../client/live-client.ts";
import { deferred } from "../../core/deferred.ts";
import { LISTENER_LIMITS, type ListenerLimits, resolveLimits } from "../../core/limits.ts";
import { checkOptions } from "../../core/options.ts";
import { parseUrl } from "../../core/url.ts";
import { relayContext } from "../../proxy/context.ts";
import { relayService } from "../../proxy/proxy.ts";
import { refuseLoop, type UpstreamOptions } from "../../proxy/upstream.ts";
import { dial } from "../../transport/dial.ts";
import { listen } from "../../transport/listen.ts";
import type { Listener, ListenOptions } from "../../transport/listener.ts";
import { LISTEN_OPTIONS } from "../../transport/listener.ts";
import { CaptureWriter } from "./capture-writer.ts";
import { ConnectionRecorder } from "./connection-recorder.ts";
import { createFaultKeeper } from "./fault-keeper.ts";

/** Options of {@link record}. */
export interface RecordOptions extends ListenOptions {
  /** How to connect to the server. */
  upstream?: UpstreamOptions;
  /** Replaces a file that exists. Without it, that is an error. */
  overwrite?: boolean;
  /** The size at which the recording stops with an error, so that no peer can fill the disk. 4 GiB by default. */
  maxBytes?: number;
  /** Changes to the default limits. */
  limits?: Partial<ListenerLimits>;
}

/** Options of {@link watch}. */
export interface WatchOptions extends Omit<ConnectOptions, "keepSession" | "messages"> {
  /** Replaces a file that exists. Without it, that is an error. */
  overwrite?: boolean;
  /** The size at which the recording stops with an error, so that no peer can fill the disk. 4 GiB by default. */
  maxBytes?: number;
}

/** A capture that is being written. */
export interface Recording {
  /**
   * Resolves when the file is closed, and never rejects. The result is an error if the recording failed, such as one
   * with the code `limit-reached` at `maxBytes`, or `file-failed` on a full disk.
   */
  readonly closed: Promise<Error | undefined>;
  /** Ends the recording, and resolves when the file is closed. */
  close(reason?: string): Promise<void>;
}

/**
 * Starts a proxy for the server at a URL, which writes all the traffic in both directions to a file. Tokens and
 * passwords are left out.
 *
 * @throws An error with the code `file-failed` if the file cannot be created, or with Node's code, such as
 * `EADDRINUSE`, if it cannot listen. A `TypeError` with the code `invalid-argument` for a bad URL or option.
 *
 * @example
 * ```ts
 * const recording = await record("zstar://127.0.0.1:7777/", "game.zstar", { port: 7778 });
 * // Players connect to recording.url.
 * await recording.close();
 * ```
 */
export async function record(
  url: string | URL,
  file: string,
  options: RecordOptions = {},
): Promise<Listener & Recording> {
  checkOptions("record", options, { ...LISTEN_OPTIONS, limits: true, overwrite: true, maxBytes: true, upstream: true });
  const { upstream = {}, overwrite = false } = options;
  const maxBytes = maxBytesOf(options);
  const { label } = parseUrl(url, upstream.encoding);
  const limits = resolveLimits(LISTENER_LIMITS, options.limits);
  // The file is opened last, so that an earlier capture is not overwritten if the port turns out to be in use.
  let capture: CaptureWriter | undefined;
  const { listener } = await listen(options, (log) => {
    const context = { ...relayContext(limits, log), createReader: createFaultKeeper };
    return relayService(url, upstream, context, () => capture && new ConnectionRecorder(capture));
  });
  await refuseLoop(url, options, listener);
  try {
    capture = await CaptureWriter.open(file, label, overwrite, maxBytes);
  } catch (error) {
    await listener.close();
    throw error;
  }
  return { ...listener, ...recordingOf(capture, listener.close) };
}

/**
 * Joins the server at a URL as one player, and writes what the server sends to a file, until either side closes.
 *
 * @throws As `connect` does, and an error with the code `file-failed` if the file cannot be created.
 */
export async function watch(url: string | URL, file: string, options: WatchOptions = {}): Promise<Recording> {
  checkOptions("watch", options, { ...JOIN_OPTIONS, tls: true, overwrite: true, maxBytes: true });
  const maxBytes = maxBytesOf(options);
  const target = parseUrl(url, options.encoding);
  // Messages that arrive before the file is open wait here.
  const early: Decoded[] = [];
  let onReceived = (decoded: Decoded): unknown => early.push(decoded);
  const client: LiveClient = await openClient(dial, url, {
    ...options,
    createReader: createFaultKeeper,
    trace: (decoded) => onReceived(decoded),
  });
  const { connection } = client;
  connection.hold("application");
  const capture = await CaptureWriter.open(file, target.label, options.overwrite ?? false, maxBytes).catch(
    async (error) => {
      await client.close();
      throw error;
    },
  );

  const recorder = new ConnectionRecorder(capture);
  void recorder.message("client", writeGreeting("hello", greetingOf(options, target)));
  onReceived = (decoded) => {
    const writing =
      decoded instanceof WireError
        ? recorder.fault("server", decoded, target.encoding)
        : recorder.message("server", direct(decoded.name, decoded.signature, decoded.values));
    if (writing !== undefined) client.connection.holdUntil("backpressure", writing);
  };
  for (const decoded of early) onReceived(decoded);
  connection.release("application");

  const recording = recordingOf(capture, (reason) => client.close(reason).then(() => recorder.closed()));
  const closed = client.closed.then(async (ending) => {
    await recording.close();
    return (await recording.closed) ?? (isFailure(ending) ? errorOf(ending) : undefined);
  });
  return { closed, close: recording.close };
}

function maxBytesOf({ maxBytes = 4 * 2 ** 30 }: { maxBytes?: number }): number {
  if (!(maxBytes >= 1)) throw invalidArgument(`maxBytes must be at least 1, but is ${maxBytes}`);
  return maxBytes;
}

function recordingOf(capture: CaptureWriter, stopTraffic: (reason?: string) => Promise<void>): Recording {
  const { promise: stopped, resolve: stop } = deferred<string | undefined>();
  const closed = stopped.then(stopTraffic).then(() => capture.close());
  void capture.failed.then(() => stop("the recording has failed"));
  return {
    closed,
    async close(reason) {
      stop(reason);
      await closed;
    },
  };
}
