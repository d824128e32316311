// `createTestServer`, which runs the same GameHost as `serve` and the same client as `connect`, but joins them in
// memory and on a fake clock.

import { invalidArgument, invalidCall } from "../../protocol/errors.ts";
import type { Message } from "../../protocol/message.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import type { Client, JoinOptions } from "../client/client.ts";
import { JOIN_OPTIONS, type Open, openClient } from "../client/connect.ts";
import { type AnyJoinOptions, JOIN_FUNCTIONS, type JoinName, join } from "../client/join.ts";
import type { LiveClient } from "../client/live-client.ts";
import type { ListRoomsOptions, LobbyOptions, RoomList } from "../client/lobby-options.ts";
import { type MatchmakeOptions, matchmaking } from "../client/matchmaking.ts";
import { listRoomsBy, watchRoomsBy } from "../client/room-list.ts";
import type { SessionStorage } from "../client/saved-session.ts";
import type { AnyTypes, GameTypes } from "../core/api/game-types.ts";
import type { RoomInfo } from "../core/api/lobby.ts";
import { SERVER_LIMITS, type ServerLimits } from "../core/limits.ts";
import type { Log } from "../core/log.ts";
import type { ClientEventName, NoMessages, ValuesOf } from "../core/messages.ts";
import { checkOptions } from "../core/options.ts";
import type { Drainable, DrainOptions } from "../server/admission/drain-types.ts";
import type { AnyGame, Game } from "../server/game.ts";
import { GameHost } from "../server/game-host.ts";
import { watchMemory } from "../server/operations/memory.ts";
import { type Rooms, roomsOf } from "../server/rooms/rooms.ts";
import { LocalStore } from "../store/local-store.ts";
import type { CarrierAcceptor } from "../transport/datagram-acceptor.ts";
import { FakeClock } from "./fake-clock.ts";
import { MemoryKeyValueStore } from "./memory-key-value-store.ts";
import { type Network, type NetworkOptions, networkOn } from "./network.ts";
import { memoryLink, networkLinks, type TestLink } from "./test-link.ts";

/** Options of {@link createTestServer}. */
export interface TestServerOptions {
  /** The time at the start, as `Date.now` would give it. The start of the year 2000, in UTC, by default. */
  now?: number;
  /** Changes to the default limits. */
  limits?: Partial<ServerLimits>;
  /**
   * Gives the game a store in memory, so that the server can be restarted. The first room then exists only after an
   * `await`.
   */
  durable?: boolean;
  /** Receives the log. Without it, an error that the game throws makes the test server's next promise reject. */
  log?: Log;
}

/** Options of {@link TestServer.join}. */
export interface TestJoinOptions extends JoinOptions {
  /**
   * Joins over UDP on this network, from the server's `createNetwork`. `join` then advances the fake clock until the
   * client has joined.
   */
  network?: Network;
  /** As for `connect`. Giving two clients the same storage imitates the reload of a page. */
  keepSession?: SessionStorage;
  /** The HTTP headers that the game's `login` gets, such as `cookie`. They do not go with `network`. */
  headers?: Readonly<Record<string, string>>;
}

/** Options of {@link TestServer.listRooms} and {@link TestServer.watchRooms}. */
export type TestListOptions = ListRoomsOptions & Pick<TestJoinOptions, "headers">;

/** A client that remembers what it got, on a link that a test can disturb. */
export interface TestClient<
  State = unknown,
  Messages extends Declarations = NoMessages,
  in out Types extends GameTypes = AnyTypes,
> extends Client<State, Messages, Types> {
  /** Every message since `olleh`. A test can empty it. */
  readonly received: Message[];
  /** The values of the messages in `received` that have one name. */
  valuesOf<Name extends ClientEventName<Messages>>(name: Name): ValuesOf<Messages, Name>[];
  /** Stops reading from the server, as a frozen program does. */
  stall(): void;
  /** Starts reading again after `stall`. */
  unstall(): void;
  /**
   * Breaks the connection with no `bye`, and lets no new one be made for `forMs` milliseconds. The client resumes as
   * the clock moves. On a simulated network, the two ends notice the break only when their timeouts expire.
   */
  drop(forMs?: number): void;
  /**
   * Continues from another UDP port, as after a router has forgotten its mapping.
   *
   * @throws A `TypeError` with the code `invalid-call` unless the client joined over a network.
   */
  changePort(): void;
}

/**
 * A test client is a `Client` already. Saying so again lets it be passed as a `Client<State, Messages>` even if its
 * state lacks hidden fields, because the compiler then compares type arguments and not members.
 */
type JoinedClient<State, Messages extends Declarations, Types extends GameTypes> = TestClient<State, Messages, Types> &
  Client<State, Messages, Types>;

/** A game that runs in memory. It makes progress only while the test awaits something. */
export interface TestServer<
  State = unknown,
  Messages extends Declarations = NoMessages,
  Data = unknown,
  Types extends GameTypes = AnyTypes,
> extends Rooms<State, Messages, Data, Types>,
    Drainable {
  /**
   * Connects a client, and resolves once it has the scene and all that `onJoin` sent.
   *
   * @throws A `WireError` with the code `refused` if the game refuses the client.
   */
  join(options?: TestJoinOptions): Promise<JoinedClient<State, Messages, Types>>;
  /** Like `join`, but as the function `joinRoom` does. */
  joinRoom(options?: TestJoinOptions & LobbyOptions<Types>["joinRoom"]): Promise<JoinedClient<State, Messages, Types>>;
  /** Like `join`, but as the function `createRoom` does. */
  createRoom(
    options?: TestJoinOptions & LobbyOptions<Types>["createRoom"],
  ): Promise<JoinedClient<State, Messages, Types>>;
  /** Like `join`, but as the function `joinOrCreate` does. */
  joinOrCreate(
    options?: TestJoinOptions & LobbyOptions<Types>["joinOrCreate"],
  ): Promise<JoinedClient<State, Messages, Types>>;
  /**
   * Like `join`, but as the function `matchmake` does. Name the queue in `room`. The promise resolves only when there is a
   * match, so start all the players before you await one, and move the clock if the match needs time.
   */
  matchmake(
    options?: TestJoinOptions & Pick<MatchmakeOptions, "party" | "onStatus">,
  ): Promise<JoinedClient<State, Messages, Types>>;
  /** Works like the function `listRooms`. */
  listRooms(options?: TestListOptions): Promise<RoomInfo[]>;
  /** Works like the function `watchRooms`. A change reaches the list when the clock has moved by 100 milliseconds. */
  watchRooms(options?: TestListOptions): Promise<RoomList>;
  /** Makes a simulated network on this server's clock. The clients that join over one network share its bandwidth. */
  createNetwork(options?: NetworkOptions): Network;
  /** Lets every message in flight be handled and every change be sent, with no time passing. */
  settle(): Promise<void>;
  /** Moves the clock, running ticks and timers in order and settling after each. */
  advance(milliseconds: number): Promise<void>;
  /**
   * Crashes the server and starts it again from the store, as the same game or as a later version of it. With
   * `orderly`, it stops as `close` does and does not crash, as in a deploy. The clock moves by `downMs` while no
   * server runs. Clients resume as the clock moves.
   *
   * @throws A `TypeError` with the code `invalid-call` unless the server is `durable`.
   * @example
   * ```ts
   * const server = createTestServer(game, { durable: true });
   * await server.restart(game, { orderly: true });
   * await server.advance(1000); // the clients resume
   * ```
   */
  restart(game?: AnyGame, options?: { orderly?: boolean; downMs?: number }): Promise<void>;
  /**
   * Stops as a real server does, and moves the clock until that is done. A `durable` server keeps its rooms and players
   * for `restart`. Any other says `bye` to every player and closes every room.
   */
  close(reason?: string): Promise<void>;
}

const MEMORY_URL = "ws://memory/";
const SETTLE_STEP_MS = 5;
const CLOSE_STEP_MS = 100;

/**
 * Starts a game with no sockets and no real timers.
 *
 * @throws A `TypeError` with the code `invalid-argument` for a bad game or option.
 *
 * @example
 * ```ts
 * const server = createTestServer(game);
 * const ada = await server.join({ name: "ada" });
 * ada.chat("hello");
 * await server.advance(1000); // one second of ticks and timers
 * expect(ada.valuesOf("chatMSG")).toEqual([["ada: hello", 0]]);
 * ```
 */
export function createTestServer<State, Messages extends Declarations, Data, Types extends GameTypes = AnyTypes>(
  game: Game<State, Messages, Data, Types>,
  options: TestServerOptions = {},
): TestServer<State, Messages, Data, Types> {
  checkOptions("createTestServer", options, { durable: true, limits: true, log: true, now: true });
  const clock = new FakeClock(options.now ?? Date.UTC(2000, 0));
  const thrown: unknown[] = [];
  const collectErrors: Log = (entry) => {
    if (entry.level === "error") thrown.push(entry.error);
  };
  const log = options.log ?? collectErrors;
  const storage = options.durable ? new MemoryKeyValueStore() : undefined;
  const startHost = (definition: unknown): GameHost => {
    const started = new GameHost(definition, clock, log, {
      // The broadcast rate is unlimited here. A test's clock stands still while its clients send, so a client that
      // reached a rate limit would wait for ever.
      defaultLimits: { ...SERVER_LIMITS, broadcastBytesPerSecond: Number.POSITIVE_INFINITY },
      limits: options.limits,
      store: storage && new LocalStore(storage, clock),
    });
    if (options.limits?.lowMemoryMiB !== undefined) watchMemory(started);
    started.ready.catch((error) => {
      // Without a store, a failure to start has already gone to the log.
      if (storage !== undefined) thrown.push(error);
    });
    return started;
  };
  let host = startHost(game);
  let isDown = false;
  // This forwards to the current host, so that clients can still connect after a restart has replaced it.
  const registry: CarrierAcceptor = {
    context: host.context,
    makeSpaceFor: (address) => host.registry.makeSpaceFor(address),
    accept: (carrier, info) => (isDown ? carrier.destroy() : host.registry.accept(carrier, info)),
  };
  const networks = new Map<Network, () => TestLink>();

  async function advance(milliseconds: number): Promise<void> {
    await clock.advance(milliseconds);
    for (const room of host.roomRegistry.rooms.values()) room.tickLoop.flush();
    await clock.advance(0);
    if (thrown.length > 0) throw thrown.splice(0)[0];
  }

  function createNetwork(networkOptions: NetworkOptions = {}): Network {
    const network = networkOn(clock, networkOptions);
    networks.set(network, networkLinks(registry, network));
    return network;
  }

  /** Moves the clock until a promise settles, since packets on a simulated network take time. */
  async function advanceUntilSettled<T>(promise: Promise<T>): Promise<T> {
    let isSettled = false;
    const settle = (): void => {
      isSettled = true;
    };
    void promise.then(settle, settle);
    await clock.advance(0);
    while (!isSettled) await clock.advance(SETTLE_STEP_MS);
    return promise;
  }

  function openerOver(dial: TestLink["dial"]): Open {
    return (url, openOptions) => openClient(dial, url, { ...openOptions, clock });
  }

  async function list<T>(
    how: typeof listRoomsBy | typeof watchRoomsBy,
    { headers, ...listOptions }: TestListOptions = {},
  ): Promise<T> {
    const listing = how(openerOver(memoryLink(registry, headers).dial), clock, MEMORY_URL, listOptions);
    return (await advanceUntilSettled<unknown>(listing).finally(() => advance(0))) as T;
  }

  async function joinAs(
    name: JoinName | "matchmake",
    given: TestJoinOptions & AnyJoinOptions = {},
  ): Promise<JoinedClient<State, Messages, Types>> {
    const own = name === "matchmake" ? { party: true, onStatus: true } : JOIN_FUNCTIONS[name].options;
    const known = { ...JOIN_OPTIONS, ...own, keepSession: true, network: true, headers: true };
    checkOptions<object>(name === "connect" ? "join" : name, given, known);
    const { network, headers, ...joinOptions } = given;
    if (network !== undefined && headers !== undefined) throw invalidArgument("a client on a network has no headers");
    const link = network === undefined ? memoryLink(registry, headers) : networks.get(network)?.();
    if (link === undefined) throw invalidArgument("the network must come from this server's createNetwork");
    const received: Message[] = [];
    const udpScheme = joinOptions.encoding === "binary" ? "zstar+bin+udp" : "zstar+udp";
    const url = network === undefined ? MEMORY_URL : `${udpScheme}://server/`;
    let cutUntil = Number.NEGATIVE_INFINITY;
    const dial: TestLink["dial"] = (...args) =>
      clock.now() < cutUntil ? Promise.reject(new Error("the link is cut")) : link.dial(...args);
    const open = openerOver(dial);
    const options = { ...joinOptions, messages: game.messages };
    const opening = name === "matchmake" ? matchmaking(open)(url, options) : join(open, name, url, options);
    const joining = (opening as Promise<LiveClient>).then((opened) => {
      opened.onMessage((message) => received.push(message));
      return opened;
    });
    // A client of a queue needs the clock's turns, but must not move the clock while it waits for the others.
    if (name === "matchmake") joining.catch(() => {});
    if (name === "matchmake") await clock.advance(0);
    const isPassive = network === undefined || name === "matchmake";
    const client = await (isPassive ? joining : advanceUntilSettled(joining)).finally(() => advance(0));
    if (network !== undefined) await advanceUntilSettled(client.ping().catch(() => {}));
    let isStalled = false;
    const stall = (stalled: boolean): void => {
      link.stall?.(stalled);
      if (stalled && !isStalled) client.link.hold();
      if (!stalled && isStalled) client.link.release();
      isStalled = stalled;
    };
    return Object.assign(client, {
      received,
      valuesOf: (name: string) =>
        received.filter((message) => message.name === name).map((message) => client.valuesIn(message) as never),
      stall: () => stall(true),
      unstall: () => stall(false),
      drop(forMs = 0) {
        cutUntil = clock.now() + forMs;
        link.drop();
      },
      changePort: link.changePort,
    }) as unknown as JoinedClient<State, Messages, Types>;
  }

  async function close(reason?: string): Promise<void> {
    let isClosed = false;
    void host.close(reason).then(() => {
      isClosed = true;
    });
    await advance(0);
    // The clock has to move, because a stalled client is dropped only after a time, and a handler can wait for
    // a timer.
    while (!isClosed) await advance(CLOSE_STEP_MS);
  }

  async function restart(next: unknown = game, how: { orderly?: boolean; downMs?: number } = {}): Promise<void> {
    checkOptions("restart", how, { orderly: true, downMs: true });
    if (storage === undefined) throw invalidCall("only a test server with { durable: true } can be restarted");
    // A server that has just been made is still opening its first room.
    if (host.roomRegistry.rooms.size === 0) await clock.advance(0);
    await (how.orderly ? close() : host.crash());
    isDown = true;
    await clock.advance(how.downMs ?? 0).finally(() => {
      isDown = false;
    });
    host = startHost(next);
    await advance(0);
  }

  return Object.assign(
    roomsOf<State, Messages, Data, Types>(() => host),
    {
      join: (given?: TestJoinOptions) => joinAs("connect", given),
      joinRoom: (given?: TestJoinOptions) => joinAs("joinRoom", given),
      createRoom: (given?: TestJoinOptions) => joinAs("createRoom", given),
      joinOrCreate: (given?: TestJoinOptions) => joinAs("joinOrCreate", given),
      matchmake: (given?: TestJoinOptions) => joinAs("matchmake", given),
      listRooms: (given?: TestListOptions) => list<RoomInfo[]>(listRoomsBy, given),
      watchRooms: (given?: TestListOptions) => list<RoomList>(watchRoomsBy, given),
      createNetwork,
      settle: () => advance(0),
      advance,
      restart,
      close,
      drain: (drainOptions?: DrainOptions) => host.drain.run(drainOptions),
    },
  );
}
