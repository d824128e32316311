import { invalidArgument } from "../../protocol/errors.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { Connection } from "../connection/connection.ts";
import { createEndpoint } from "../connection/endpoint.ts";
import type { Clock } from "../core/clock.ts";
import { resolveLimits, SERVER_LIMITS, type ServerLimits } from "../core/limits.ts";
import { catchLogErrors, type Log } from "../core/log.ts";
import { OutputGate } from "../store/output-gate.ts";
import type { Store } from "../store/store.ts";
import type { ConnectionInfo } from "../transport/connection-info.ts";
import { ConnectionRegistry, type Service } from "../transport/connection-registry.ts";
import type { AssetsOption } from "../transport/http/asset-list.ts";
import { Drain } from "./admission/drain.ts";
import { PlayerConnection } from "./admission/player-connection.ts";
import { ResumableSessions } from "./admission/resumable-sessions.ts";
import { compileGame } from "./compile-game.ts";
import { createContext, type ServerContext } from "./context.ts";
import { DEFAULT_ROOM, RoomRegistry } from "./rooms/room-registry.ts";

export interface GameHostOptions {
  readonly limits?: Partial<ServerLimits> | undefined;
  /** The value of each limit that `limits` does not set. `SERVER_LIMITS` by default. */
  readonly defaultLimits?: ServerLimits;
  readonly gatherToken?: string | undefined;
  readonly store?: Store | undefined;
}

/**
 * A game server without its sockets. It builds the server's parts, connects them, and stops them in the right order.
 *
 * `serve` gives real sockets to its `registry`, and the test server gives carriers in memory. Each carrier becomes a
 * `PlayerConnection`, which admission (admission/admission.ts) leads into one of the rooms of `roomRegistry`.
 */
export class GameHost implements Service {
  readonly context: ServerContext;
  readonly roomRegistry: RoomRegistry;
  readonly registry: ConnectionRegistry;
  readonly sessions: ResumableSessions;
  readonly drain: Drain;
  readonly gatherToken: string | undefined;
  /** Resolves when the default room exists, in this process or on another node. */
  readonly ready: Promise<unknown>;
  /**
   * Functions that wrap each new connection's carrier, as a cluster does for handoffs. The first is nearest to the
   * socket.
   */
  readonly wrappers: ((carrier: Carrier, info: ConnectionInfo) => [Carrier, ConnectionInfo])[] = [];
  /** Functions that are called and awaited when the host stops, to close what has been attached to it. */
  readonly closers: (() => unknown)[] = [];
  metrics: Service["metrics"];
  private lastPlayerId = 0;
  private closing: Promise<void> | undefined;

  /**
   * Throws if the game's definition is faulty. With no store, it also throws if the game fails to create the default
   * room.
   */
  constructor(definition: unknown, clock: Clock, givenLog: Log, options: GameHostOptions) {
    const { limits, defaultLimits = SERVER_LIMITS, gatherToken, store } = options;
    if (gatherToken !== undefined && (typeof gatherToken !== "string" || gatherToken === "")) {
      throw invalidArgument("the token for gathered links must be a string that is not empty");
    }
    const game = compileGame(definition);
    const log = catchLogErrors(givenLog);
    const endpoint = createEndpoint("server", game.vocabulary, resolveLimits(defaultLimits, limits), clock);
    this.context = createContext({ ...endpoint, log }, game, store);
    const { named, channelRouter } = this.context;
    this.sessions = new ResumableSessions(this.context);
    this.gatherToken = gatherToken;
    this.registry = new ConnectionRegistry(this.context, game.hooks.name, (carrier, info) =>
      this.accept(carrier, info),
    );
    this.roomRegistry = new RoomRegistry(this.context, this.sessions);
    const directory = this.roomRegistry.lobby.directory.shared;
    this.drain = new Drain(this.context, this.roomRegistry);
    store?.start({
      onRoomDue: (room) => {
        // The room stays due, so the next process loads it.
        if (this.context.work.isStopping) return;
        void this.roomRegistry.loader
          ?.locate(room)
          .catch((error) => log({ level: "error", message: `could not load room ${room}`, error, room }));
      },
      onNamedWanted: (key) => named.release([key]),
      onBroadcast: (channel, message) => channelRouter.receiveFromNode(channel, message),
      onDirectoryChange: (room, entry) => directory?.apply(room, entry),
      onDirectoryStale: () => void directory?.refresh().catch(() => {}),
      onLeaseLost: () => this.forgetAll(),
      load: () => this.players + this.roomRegistry.rooms.size,
    });
    this.ready =
      store === undefined
        ? Promise.resolve(this.roomRegistry.pin(DEFAULT_ROOM).lifecycle.creating)
        : Promise.all([this.roomRegistry.loadAndPin(DEFAULT_ROOM), directory?.refresh()]);
  }

  get assets(): AssetsOption[] {
    const { game } = this.context;
    return [game, ...game.games.values()].flatMap<AssetsOption>(({ hooks }) => hooks.assets ?? []);
  }

  get players(): number {
    return [...this.roomRegistry.rooms.values()].reduce((sum, { players }) => sum + players.size, 0);
  }

  get trouble(): string | undefined {
    const { groupCommit } = this.context;
    if (this.context.work.isStopping) return "the server is stopping";
    if (this.drain.hasBegun) return "the server is draining";
    if (groupCommit?.isStuck) return "the store takes no commits";
    if (groupCommit?.store.isLeased === false) return "Redis cannot be reached";
    return undefined;
  }

  /**
   * Numbers the players of a server that has no store. A store does that itself, so that ids stay unique after a
   * restart.
   */
  nextPlayerId(): number {
    return ++this.lastPlayerId;
  }

  /** Stops in order. With a store, the players that can resume stay in their stored rooms. */
  close(reason = "the server is stopping", answered?: Promise<void>): Promise<void> {
    this.context.transactions.asyncCall?.stopWaiting?.();
    this.closing ??= this.context.transactions.outsideAsyncCall(() => this.stop(reason, answered));
    return this.closing;
  }

  /** Stops as a crash would, with no `bye` to any client and no further commit. It is also the last step of `close`. */
  async crash(): Promise<void> {
    if (this.context.groupCommit !== undefined) this.forgetAll();
    this.context.work.endWaits();
    await Promise.all([...this.closers.splice(0).map((close) => close()), this.context.groupCommit?.close()]);
  }

  private async stop(reason: string, answered: Promise<void> | undefined): Promise<void> {
    const { groupCommit, named, work } = this.context;
    // 1. Take no new work. A message that is not handled now has not been acknowledged, so its client sends it again.
    work.isStopping = true;
    this.registry.beginClosing(reason, groupCommit !== undefined);
    const retiring = groupCommit?.store.retire?.();
    if (retiring !== undefined) work.track(retiring);

    // 2. Finish what is under way, while the players are still connected to receive its output.
    if (!work.isIdle) await work.finish("an async handler, hook or task has not finished");

    // 3. Say `bye` to the players that are not kept, and run the last hooks.
    this.roomRegistry.close(reason);
    await work.finish("onLeave or onClose has not finished");
    // A webhook that is under way may have yet to start its transaction.
    if (answered !== undefined) await answered;
    await this.waitWithTimeout(this.context.outside.close(), "a transaction outside a room has not finished");

    // 4. Commit the rooms with their remaining players. Those connections end with no `bye`, so the clients resume.
    for (const room of this.roomRegistry.rooms.values()) room.lifecycle.unload();
    named.release();
    if (groupCommit !== undefined)
      await this.waitWithTimeout(groupCommit.durable(), "the last changes have not reached the store");
    await this.registry.close(reason);
    if (!work.isIdle) await work.finish("onUnload has not finished");
    await this.crash();
  }

  /** Builds the layers of a new connection, from the carrier up. */
  private accept(given: Carrier, givenInfo: ConnectionInfo): PlayerConnection {
    const { context } = this;
    let inner = given;
    let info = givenInfo;
    for (const wrap of this.wrappers) [inner, info] = wrap(inner, info);
    // With a store, output waits until the changes that came before it have been committed.
    const carrier = context.groupCommit === undefined ? inner : new OutputGate(inner, context.groupCommit);
    const source = this.registry.sourceOf(info.address);
    return new PlayerConnection(
      this,
      info,
      (events) => new Connection(context, carrier, info.encoding, events, info.deadline, source),
    );
  }

  /**
   * Drops everything in memory without saving it, after a crash or a lost lease. The connections are destroyed first,
   * so that no output which was waiting for a commit can reach a client.
   */
  private forgetAll(): void {
    const { groupCommit, named, channelRouter } = this.context;
    this.registry.destroyAll();
    for (const part of [this.roomRegistry, named, channelRouter]) part?.forgetAll();
    groupCommit?.reset();
  }

  /** Waits for some work, but for at most `handlerMs`. After that it logs `failure` and goes on. */
  private waitWithTimeout(work: Promise<unknown>, failure: string): Promise<void> {
    const { clock, limits, log } = this.context;
    return new Promise((resolve) => {
      const cancel = clock.after(limits.handlerMs, () => {
        log({ level: "warn", message: `${failure} in ${limits.handlerMs} ms` });
        resolve();
      });
      void work.then(cancel).then(resolve);
    });
  }
}
