// `zstar serve` runs a bundled game (bundled.ts) or a user's game module (game-module.ts). Most flags map directly to
// an option or a limit of the SDK's `serve`.
import { type Command, Option } from "commander";
import { MAX_PORT } from "../protocol/message.ts";
import { messageOf } from "../sdk/core/printable.ts";
import type { Log, Server } from "../sdk/index.ts";
import { addGameFlags, BUNDLED_NAMES, type GameFlags, loadBundled, loadPageHandler } from "./bundled.ts";
import { UsageError } from "./failure.ts";
import { describeErrorLocation, describePage, describeViewer, type LoadedGame, loadModule } from "./game-module.ts";
import { addListenFlags, type ListenFlags, listenOptions, runListener } from "./listening.ts";
import { gatherTokenOption, refuseFlags, seconds, wholeNumber } from "./options.ts";
import { GAME_PROCESS_VARIABLE, type SharedOptions } from "./watch/messages.ts";

interface Flags extends ListenFlags, GameFlags {
  watch?: boolean;
  maxRooms?: number;
  maxRate?: number;
  maxByteRate?: number;
  maxBroadcastRate?: number;
  playerBudget?: number;
  serverBudget?: number;
  resumeWindow?: number;
  drain?: number;
  gatherToken?: string;
  data?: string;
  redis?: string;
  advertise?: string;
  clusterPort?: number;
  lease?: number;
  acceptDataLoss?: boolean;
  metrics?: boolean;
  metricsToken?: string;
  lowMemory?: number;
  unloadAfter?: number;
}

export function addServe(program: Command): void {
  const command = program
    .command("serve")
    .summary("run a game")
    .description(
      "Run a game until SIGINT or SIGTERM. One port takes text and binary, over TCP, UDP, WebSocket and TLS.",
    )
    .argument("<game>", `a bundled game (${BUNDLED_NAMES}), or a module whose default export is a game`)
    .addOption(
      new Option("--watch", "reload the module when it or its imports change, keeping players and state").conflicts(
        "drain",
      ),
    )
    .option("--max-rooms <count>", "how many rooms (default: 1024)", wholeNumber(1))
    .option("--max-rate <count>", "messages a second from each player (default: no limit)", wholeNumber(1))
    .option("--max-byte-rate <bytes>", "bytes a second from each player (default: no limit)", wholeNumber(1))
    .option(
      "--max-broadcast-rate <bytes>",
      "bytes a second that one player can cause to be sent to another (default: 1048576)",
      wholeNumber(1),
    )
    .option("--player-budget <bytes>", "the most that each player is sent in a second", wholeNumber(1))
    .option("--server-budget <bytes>", "the most that all players together are sent in a second", wholeNumber(1))
    .option("--resume-window <seconds>", "how long a player whose connection broke is kept (default: 30)", seconds(0))
    .option(
      "--drain <seconds>",
      "on SIGTERM, wait up to this long for the players to leave before stopping",
      seconds(0),
    )
    .addOption(gatherTokenOption("take a gathered link from a proxy that gives this"));
  addGameFlags(command);
  command
    .optionsGroup("Storage and monitoring:")
    .addOption(new Option("--data <folder>", "keep the rooms and named objects there").conflicts("redis"))
    .addOption(
      new Option("--redis <url>", "keep them in Redis, as one node of a cluster")
        .env("ZSTAR_REDIS")
        .conflicts("gatherToken"),
    )
    .option("--advertise <host>", "with --redis: the host by which others reach this node")
    .option(
      "--cluster-port <port>",
      "with --redis: the port for other nodes (default: a free one)",
      wholeNumber(0, MAX_PORT),
    )
    .option(
      "--lease <seconds>",
      "with --redis: the silence after which others take its rooms (default: 2)",
      seconds(100),
    )
    .option("--accept-data-loss", "with --redis: use one whose settings can lose acknowledged changes")
    .option("--unload-after <seconds>", "how long an empty room stays in memory (default: 60)", seconds(1))
    .option("--low-memory <MiB>", "past this, the game is told that memory is short", wholeNumber(1))
    .option("--metrics", "offer Prometheus's metrics at /metrics, to this machine")
    .addOption(
      new Option("--metrics-token <token>", "offer them to whoever gives this bearer token").env("ZSTAR_METRICS_TOKEN"),
    );
  addListenFlags(command).action(run);
}

async function run(name: string, flags: Flags, command: Command): Promise<void> {
  const {
    data,
    redis,
    metricsToken,
    acceptDataLoss,
    advertise,
    clusterPort: port,
    lease: leaseMs,
    lowMemory: lowMemoryMiB,
    unloadAfter: emptyMs,
  } = flags;
  if (redis === undefined)
    refuseFlags(command, ["advertise", "cluster-port", "lease", "accept-data-loss"], "goes with --redis");
  const { gatherToken, maxRooms: rooms, playerBudget, serverBudget, resumeWindow: resumeMs } = flags;
  if (gatherToken === "") throw new UsageError("the gather token is empty");
  if (metricsToken === "") throw new UsageError("the token for the metrics is empty");
  const options = await listenOptions(flags);
  const bundled = await loadBundled(name, flags, command);
  const handler = await loadPageHandler(name);
  const start = ({ game, serve }: LoadedGame, overrides?: SharedOptions): Promise<Server> =>
    serve(game, {
      ...options,
      handler,
      gatherToken,
      data,
      redis,
      metrics: metricsToken === undefined ? flags.metrics : { token: metricsToken },
      cluster: redis === undefined ? undefined : { advertise, port, leaseMs, acceptDataLoss },
      limits: {
        ...options.limits,
        messagesPerSecond: flags.maxRate,
        bytesPerSecond: flags.maxByteRate,
        broadcastBytesPerSecond: flags.maxBroadcastRate,
        lowMemoryMiB,
        emptyMs,
        rooms,
        playerBudget,
        serverBudget,
        resumeMs,
      },
      ...overrides,
    });
  if (flags.watch) {
    if (bundled !== undefined) throw new UsageError("--watch goes with a game's module, not with a bundled game");
    if (process.env[GAME_PROCESS_VARIABLE] === undefined)
      return (await import("./watch/supervisor.ts")).superviseGame(name, flags, options.log as Log);
    return (await import("./watch/game-process.ts")).runGameProcess(name, start);
  }
  const loaded =
    bundled === undefined ? await loadModule(name) : { game: bundled, ...(await import("../sdk/server/serve.ts")) };
  await runListener(
    flags,
    () => start(loaded),
    (error) => new Error(messageOf(error) + describeErrorLocation(error)),
    handler ? describePage : loaded.game.controls && describeViewer,
  );
}
