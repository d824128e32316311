// What the commands that listen on a port share: their flags, the conversion of those flags to the SDK's options, and
// `runListener`, which runs a listener from start to shutdown.
import { once } from "node:events";
import { type Command, Option } from "commander";
import { MAX_PORT } from "../protocol/message.ts";
import { LOG_LEVELS, logToStandardError } from "../sdk/core/log.ts";
import { DEFAULT_PORT } from "../sdk/core/url.ts";
import type { Drainable, HostLimits, Listener, ListenerLimits, ListenOptions, LogEntry } from "../sdk/index.ts";
import { parseMountPath } from "../sdk/transport/http/base-path.ts";
import { normaliseOrigin } from "../sdk/transport/http/origin.ts";
import { createProxyCheck } from "../sdk/transport/http/trusted-proxies.ts";
import { checkUsage, UsageError } from "./failure.ts";
import { maxMessageOption, readFile, repeatable, seconds, wholeNumber } from "./options.ts";
import { abortOnInterrupt } from "./signals.ts";

export interface ListenFlags {
  host: string;
  port: number;
  udp: boolean;
  unix?: string;
  tlsCert?: string;
  tlsKey?: string;
  allowPlain?: boolean;
  origin?: string[];
  path?: string;
  trustProxy?: string[];
  assets?: string;
  maxConnections?: number;
  maxMessage?: number;
  maxBuffers?: number;
  greetingTimeout?: number;
  logLevel: LogEntry["level"];
  logFormat: "text" | "json";
}

export interface RelayFlags extends ListenFlags {
  unreliable?: string[];
  maxRate?: number;
  maxByteRate?: number;
}

/** The flags that apply only while listening. `record` and `replay` refuse them when they act as a client. */
export const LISTENING_ONLY = [
  "host",
  "port",
  "no-udp",
  "unix",
  "tls-cert",
  "tls-key",
  "allow-plain",
  "origin",
  "path",
  "trust-proxy",
  "assets",
  "max-connections",
  "max-buffers",
  "greeting-timeout",
];

export function addListenFlags(command: Command): Command {
  return command
    .optionsGroup("Listening:")
    .option("--host <address>", "the address to listen on; :: is every address", "127.0.0.1")
    .option("--port <port>", "the TCP and UDP port; 0 picks a free one", wholeNumber(0, MAX_PORT), DEFAULT_PORT)
    .option("--no-udp", "do not listen on UDP")
    .option("--unix <path>", "also listen on a local socket")
    .option("--tls-cert <file>", "a certificate chain in PEM; other machines must then use TLS")
    .option("--tls-key <file>", "the certificate's private key")
    .option("--allow-plain", "with --tls-cert: still take TCP, UDP and HTTP without TLS from other machines")
    .option("--origin <origin>", "a page that may connect, or *; can be repeated", repeatable)
    .option("--path <path>", "the path under which a reverse proxy offers this server, such as /play")
    .option(
      "--trust-proxy <proxy>",
      "believe X-Forwarded-For from loopback, private, an address or a range; can be repeated",
      repeatable,
    )
    .option("--assets <folder>", "offer its files over HTTP, for the scene's relative URLs")
    .option("--max-connections <count>", "how many connections (default: 16384)", wholeNumber(1))
    .addOption(maxMessageOption())
    .option("--max-buffers <MiB>", "the memory that all clients together can hold (default: 256)", wholeNumber(1, 2047))
    .option("--greeting-timeout <seconds>", "how long a first message may take (default: 30)", seconds(1))
    .addOption(new Option("--log-level <level>", "what goes to standard error").choices(LOG_LEVELS).default("info"))
    .addOption(new Option("--log-format <format>", "the format of the log").choices(["text", "json"]).default("text"));
}

/** Adds the flags of the commands that relay between players and another program: `proxy`, `host` and `mud-proxy`. */
export function addRelayFlags(command: Command): Command {
  command
    .option("--unreliable <name>", "send this message as unreliable over UDP; can be repeated", repeatable)
    .option("--max-rate <count>", "messages a second from each player (default: 1000)", wholeNumber(1))
    .option("--max-byte-rate <bytes>", "bytes a second from each player (default: 1048576)", wholeNumber(1));
  return addListenFlags(command);
}

export async function listenOptions(flags: ListenFlags): Promise<ListenOptions & { limits: Partial<ListenerLimits> }> {
  const { host, port, udp, unix, tlsCert, tlsKey, allowPlain } = flags;
  if ((tlsCert === undefined) !== (tlsKey === undefined)) throw new UsageError("--tls-cert and --tls-key go together");
  if (allowPlain && tlsCert === undefined) throw new UsageError("--allow-plain goes with --tls-cert");
  await checkUsage(() => flags.origin?.map(normaliseOrigin));
  const trustProxy = trustProxyOf(flags.trustProxy);
  await checkUsage(() => [parseMountPath(flags.path), createProxyCheck(trustProxy)]);
  const createLog =
    flags.logFormat === "json" ? (await import("../sdk/server/operations/json-log.ts")).logAsJson : logToStandardError;
  return {
    host,
    port,
    udp,
    unix,
    tls: tlsCert === undefined || tlsKey === undefined ? undefined : { cert: readFile(tlsCert), key: readFile(tlsKey) },
    allowPlain,
    origins: flags.origin,
    path: flags.path,
    trustProxy,
    assets: flags.assets,
    limits: {
      connections: flags.maxConnections,
      messageBytes: flags.maxMessage,
      greetingMs: flags.greetingTimeout,
      bufferBytes: flags.maxBuffers && flags.maxBuffers * 2 ** 20,
    },
    log: createLog(flags.logLevel),
  };
}

/** A lone whole number counts the proxies, and anything else names them. */
function trustProxyOf(given: string[] | undefined): ListenOptions["trustProxy"] {
  return given !== undefined && /^\d+$/.test(given.join()) ? Number(given[0]) : given;
}

export async function relayOptions(
  flags: RelayFlags,
): Promise<ListenOptions & { limits: Partial<HostLimits>; unreliable: string[] | undefined }> {
  const options = await listenOptions(flags);
  const limits = { ...options.limits, messagesPerSecond: flags.maxRate, bytesPerSecond: flags.maxByteRate };
  return { ...options, limits, unreliable: flags.unreliable };
}

/**
 * Returns the URL at which a listener serves the viewer. A browser cannot open a wildcard address such as 0.0.0.0, so
 * that is replaced with localhost.
 */
export function viewerUrlOf(url: string): string {
  return url.replace(/^zstar:/, "http:").replace(/\/\/(0\.0\.0\.0|\[::\]):/, "//localhost:");
}

/**
 * Starts a listener, prints `listening on URL`, and runs until SIGINT or SIGTERM arrives or the listener stops by
 * itself.
 *
 * @param explain Converts an error from `start` that is not one of the usual failures to listen.
 * @param describeHowToJoin Returns a line to print after the URL.
 */
export async function runListener(
  flags: Pick<ListenFlags, "host" | "port" | "unix" | "path"> & { drain?: number },
  start: () => Promise<Listener & Partial<Drainable> & { closed?: Promise<Error | undefined> }>,
  explain: (error: unknown) => unknown = (error) =>
    error instanceof TypeError ? new UsageError(error.message) : error,
  describeHowToJoin?: (url: string, viewerUrl: string) => string,
): Promise<void> {
  const interrupt = abortOnInterrupt();
  const stopped = once(interrupt, "abort");
  const listener = await start().catch((error) => {
    const cause = explainListenError(error, flags);
    throw cause === undefined ? explain(error) : new Error(cause);
  });
  const viewerUrl = new URL(`.${parseMountPath(flags.path)}/`, viewerUrlOf(listener.url)).href;
  process.stdout.write(
    `listening on ${listener.url}\n${describeHowToJoin === undefined ? "" : `${describeHowToJoin(listener.url, viewerUrl)}\n`}`,
  );
  // This hint is printed only on a terminal, so that a script's log holds nothing but events.
  if (describeHowToJoin === undefined && process.stderr.isTTY) process.stderr.write(`The viewer is at ${viewerUrl}\n`);
  await Promise.race([stopped, listener.closed ?? stopped]);
  if (flags.drain !== undefined && interrupt.reason?.cause === "SIGTERM")
    await listener.drain?.({ timeoutMs: flags.drain });
  await listener.close();
  const failure = await listener.closed;
  if (failure !== undefined) throw failure;
}

/** Explains a common failure to listen in terms of the command's flags. Returns undefined for any other error. */
function explainListenError(
  error: NodeJS.ErrnoException & { address?: string },
  { host, port, unix }: Pick<ListenFlags, "host" | "port" | "unix">,
): string | undefined {
  const isUnix = unix !== undefined && error.address === unix;
  if (error.code === "EADDRINUSE") {
    if (isUnix) return `${unix} exists; stop the server that listens there, or remove the file`;
    const portName = error.syscall === "bind" ? `UDP port ${port}` : `port ${port}`;
    return `${portName} is in use; stop the other server, or choose another port with --port`;
  }
  if (error.code === "EACCES")
    return `no permission to listen on ${isUnix ? `${unix}, or its folder is missing` : `port ${port}`}`;
  if (error.syscall === "getaddrinfo" || error.code === "EADDRNOTAVAIL")
    return `${host} is not an address of this machine; check --host`;
  if (error.code?.startsWith("ERR_OSSL"))
    return `--tls-cert and --tls-key are not a matching pair in PEM: ${error.message}`;
  return undefined;
}
