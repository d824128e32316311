import { once } from "node:events";
import { statSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type Command, Option } from "commander";
import { MAX_PORT } from "../protocol/message.ts";
import type { Game, LogEntry, ServeOptions } from "../sdk/index.ts";
import { normaliseOrigin } from "../sdk/node/origin.ts";
import { messageOf } from "../sdk/printable.ts";
import { compileGame } from "../sdk/server/compile-game.ts";
import { LOG_LEVELS, logToStandardError } from "../sdk/server/log.ts";
import { DEFAULT_PORT } from "../sdk/url.ts";
import { asMisuse, Misuse } from "./failure.ts";
import { maxMessageOption, readFile, repeatable, seconds, wholeNumber } from "./options.ts";
import { interruption } from "./signals.ts";

const BUNDLED = new Map([["clock", () => import("../servers/clock/clock.ts")]]);

interface Flags {
  host: string;
  port: number;
  unix?: string;
  tlsCert?: string;
  tlsKey?: string;
  origin?: string[];
  maxConnections?: number;
  maxRooms?: number;
  maxMessage?: number;
  greetingTimeout?: number;
  logLevel: LogEntry["level"];
}

export function addServe(program: Command): void {
  program
    .command("serve")
    .summary("run a game")
    .description("Run a game until SIGINT or SIGTERM. One port takes text, binary, WebSocket and TLS.")
    .argument(
      "<game>",
      `a bundled game (${[...BUNDLED.keys()].join(", ")}), or a module whose default export is a game`,
    )
    .option("--host <address>", "the address to listen on; :: is every address", "127.0.0.1")
    .option("--port <port>", "the port; 0 picks a free one", wholeNumber(0, MAX_PORT), DEFAULT_PORT)
    .option("--unix <path>", "also listen on a local socket")
    .option("--tls-cert <file>", "a certificate chain in PEM, to take TLS too")
    .option("--tls-key <file>", "its private key")
    .option("--origin <origin>", "a page that may connect, or *; can be repeated", repeatable)
    .option("--max-connections <count>", "how many connections (default: 16384)", wholeNumber(1))
    .option("--max-rooms <count>", "how many rooms (default: 1024)", wholeNumber(1))
    .addOption(maxMessageOption())
    .option("--greeting-timeout <seconds>", "how long a first message may take (default: 30)", seconds(1))
    .addOption(new Option("--log-level <level>", "what goes to standard error").choices(LOG_LEVELS).default("info"))
    .action(run);
}

async function run(name: string, flags: Flags): Promise<void> {
  const { host, port, unix, tlsCert, tlsKey } = flags;
  if ((tlsCert === undefined) !== (tlsKey === undefined)) throw new Misuse("--tls-cert and --tls-key go together");
  const options: ServeOptions = {
    host,
    port,
    unix,
    tls: tlsCert === undefined || tlsKey === undefined ? undefined : { cert: readFile(tlsCert), key: readFile(tlsKey) },
    origins: flags.origin,
    limits: {
      connections: flags.maxConnections,
      rooms: flags.maxRooms,
      messageBytes: flags.maxMessage,
      greetingMs: flags.greetingTimeout,
    },
    log: logToStandardError(flags.logLevel),
  };
  await asMisuse(() => flags.origin?.map(normaliseOrigin));
  const game = await loadGame(name);
  const { serve } = await import("../sdk/node/serve.ts");
  const stopped = once(interruption(), "abort");
  const server = await serve(game, options).catch((error) => {
    throw new Error(explainListening(error, flags) ?? messageOf(error) + whereThrown(error));
  });
  process.stdout.write(`listening on ${server.url}\n`);
  await stopped;
  await server.close();
}

async function loadGame(name: string): Promise<Game> {
  const bundled = BUNDLED.get(name);
  if (bundled === undefined && !statSync(name, { throwIfNoEntry: false })?.isFile()) {
    throw new Misuse(`${name} is neither a file nor a bundled game (${[...BUNDLED.keys()].join(", ")})`);
  }
  try {
    const game = (await (bundled?.() ?? import(pathToFileURL(name).href))).default;
    if (game === undefined) throw new Error("it has no default export; write `export default defineGame({ ... })`");
    compileGame(game);
    return game;
  } catch (error) {
    const isTypeScript = (error as { code?: string }).code === "ERR_UNKNOWN_FILE_EXTENSION" && /\.[cm]?ts$/.test(name);
    const cause = isTypeScript
      ? "this Node.js cannot run TypeScript; compile it, set NODE_OPTIONS='--import tsx', or use Node.js 22.18 or later"
      : messageOf(error);
    throw new Error(`cannot load ${name}: ${cause}${whereThrown(error)}`);
  }
}

/** The innermost place in the game's own code, which is all of the stack that its author needs. */
function whereThrown(error: unknown): string {
  const ours = new URL("..", import.meta.url).href;
  const places = (error instanceof Error && error.stack?.match(/file:\/\/\S+:\d+:\d+/g)) || [];
  const place = places.find((url) => !url.startsWith(ours) && !/\/node_modules\/(commander|zstar)\//.test(url));
  if (place !== undefined) return ` (${fileURLToPath(place)})`;
  return error instanceof SyntaxError ? "; node --check shows where" : "";
}

function explainListening(
  error: NodeJS.ErrnoException & { address?: string },
  { host, port, unix }: Flags,
): string | undefined {
  const isUnix = unix !== undefined && error.address === unix;
  if (error.code === "EADDRINUSE") {
    return isUnix
      ? `${unix} exists; stop the server that listens there, or remove the file`
      : `port ${port} is in use; stop the other server, or choose another port with --port`;
  }
  if (error.code === "EACCES")
    return `no permission to listen on ${isUnix ? `${unix}, or its folder is missing` : `port ${port}`}`;
  if (error.syscall === "getaddrinfo" || error.code === "EADDRNOTAVAIL")
    return `${host} is no address of this machine; check --host`;
  if (error.code?.startsWith("ERR_OSSL"))
    return `--tls-cert and --tls-key are no matching pair in PEM: ${error.message}`;
  return undefined;
}
