// `serve`, which puts a running server together: a store or a cluster node, a GameHost that runs the game, and the
// listener that brings it connections.

import { invalidArgument } from "../../protocol/errors.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import type { AnyTypes, GameTypes } from "../core/api/game-types.ts";
import { resolveLimits, SERVER_LIMITS, type ServerLimits } from "../core/limits.ts";
import type { NoMessages } from "../core/messages.ts";
import { checkOptions } from "../core/options.ts";
import { LocalStore } from "../store/local-store.ts";
import { attach, whenListening } from "../transport/http/attach.ts";
import { listen, serverClock } from "../transport/listen.ts";
import type { AttachOptions, Listener, ListenOptions } from "../transport/listener.ts";
import { LISTEN_OPTIONS } from "../transport/listener.ts";
import type { Drainable, DrainOptions } from "./admission/drain-types.ts";
import type { ClusterNode } from "./cluster/node.ts";
import type { ClusterOptions } from "./cluster/options.ts";
import { compileGame } from "./compile-game.ts";
import type { Game } from "./game.ts";
import { GameHost } from "./game-host.ts";
import { watchHeap, watchMemory } from "./operations/memory.ts";
import { type Rooms, roomsOf } from "./rooms/rooms.ts";

/** Options of {@link serve}. */
export interface ServeOptions extends ListenOptions, AttachOptions {
  /** Changes to the default limits. */
  limits?: Partial<ServerLimits>;
  /**
   * A proxy that presents this token may carry many players over one connection (a gathered link). The server then
   * trusts the addresses that the proxy gives for them.
   */
  gatherToken?: string;
  /**
   * A folder in which to store the rooms and the named objects, so that they survive a restart. It is created if it is
   * missing.
   */
  data?: string;
  /**
   * The URL of a Redis or Valkey server, to use in place of `data`. All servers of this game that share it form one
   * cluster.
   */
  redis?: string;
  /** This node's settings in the cluster. It needs `redis`. */
  cluster?: ClusterOptions;
  /**
   * Serves Prometheus metrics at `/metrics`. With `true`, only this machine can read them. With a `token`, so can
   * anyone who presents it as a bearer token.
   */
  metrics?: boolean | { token: string };
}

/**
 * A running server. Closing it lets the async functions under way finish, and then closes every room. With a store it
 * keeps the rooms instead, and the players that can resume get no `bye`: they go on in the next process.
 */
export interface Server<
  State = unknown,
  Messages extends Declarations = NoMessages,
  Data = unknown,
  Types extends GameTypes = AnyTypes,
> extends Listener,
    Drainable,
    Rooms<State, Messages, Data, Types> {}

/**
 * Runs a game. One port number takes text and binary clients, over TCP, UDP, TLS and WebSocket.
 *
 * @throws A `TypeError` with the code `invalid-argument` for a bad game or option. An error with Node's code, such as
 * `EADDRINUSE`, if it cannot listen. An error whose code starts with `store-` if the store cannot be used.
 *
 * @example
 * ```ts
 * const server = await serve(game, { port: 7777, data: "./saved" });
 * console.log(server.url);
 * await server.close();
 * ```
 */
export async function serve<State, Messages extends Declarations, Data, Types extends GameTypes = AnyTypes>(
  game: Game<State, Messages, Data, Types>,
  options: ServeOptions = {},
): Promise<Server<State, Messages, Data, Types>> {
  checkOptions("serve", options, {
    ...LISTEN_OPTIONS,
    server: true,
    limits: true,
    gatherToken: true,
    data: true,
    redis: true,
    cluster: true,
    metrics: true,
  });
  const { data, redis, gatherToken } = options;
  if (data !== undefined && redis !== undefined)
    throw invalidArgument("a server keeps its data in a folder or in Redis, not in both");
  if (redis !== undefined && gatherToken !== undefined)
    throw invalidArgument("a node of a cluster takes no gathered link");
  if (options.cluster !== undefined && redis === undefined) throw invalidArgument("the option cluster goes with redis");
  checkOptions("cluster", options.cluster ?? {}, { advertise: true, port: true, leaseMs: true, acceptDataLoss: true });
  if (data === "") throw invalidArgument("the name of the folder for the data is empty");
  const metricsToken = typeof options.metrics === "object" ? options.metrics.token : undefined;
  if (typeof options.metrics === "object" && (typeof metricsToken !== "string" || metricsToken === ""))
    throw invalidArgument("the token for the metrics must be a string that is not empty");
  const web = options.server;
  if (web !== undefined && options.host !== undefined && redis === undefined)
    throw invalidArgument("the option host does not go with server; pass it to that server's listen");
  let node: ClusterNode | undefined;
  const { service, listener } = await (web === undefined ? listen : attach)(options, async (log) => {
    const compiled = compileGame(game);
    // The metrics, the cluster and LMDB are large modules, so each is loaded only if it is used.
    const { measure } = options.metrics ? await import("./operations/metrics.ts") : {};
    if (redis !== undefined) {
      const { ClusterNode } = await import("./cluster/node.ts");
      const maxBlockedMs = resolveLimits(SERVER_LIMITS, options.limits).handlerMs;
      // A shared web server need not have an address yet, so the node then chooses its own.
      const ownHost = options.host ?? (web === undefined ? "127.0.0.1" : undefined);
      const nodeOptions = { ...options.cluster, host: ownHost, maxBlockedMs };
      node = await ClusterNode.join(redis, compiled, nodeOptions, log);
    }
    const database =
      data === undefined
        ? undefined
        : await (await import("../store/lmdb/lmdb-key-value-store.ts")).LmdbKeyValueStore.open(data, compiled);
    const store = node?.store ?? (database && new LocalStore(database, serverClock));
    let host: GameHost | undefined;
    try {
      host = new GameHost(game, serverClock, log, { ...options, store });
      node?.attach(host);
      measure?.(host, metricsToken);
      await host.ready;
    } catch (error) {
      node?.close();
      await (host ?? store)?.close();
      throw error;
    }
    watchMemory(host);
    watchHeap(host);
    return host;
  });
  if (web === undefined) await node?.announce(listener.port);
  else if (node !== undefined) service.closers.push(await whenListening(web, ({ port }) => node?.announce(port)));
  const drain = (drainOptions?: DrainOptions): Promise<number> => service.drain.run(drainOptions);
  const server = Object.assign(
    roomsOf<State, Messages, Data, Types>(() => service),
    { drain },
  );
  // The properties are copied with their getters, because a shared web server gets its address later.
  return Object.defineProperties(server, Object.getOwnPropertyDescriptors(listener)) as typeof server & Listener;
}
