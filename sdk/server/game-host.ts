import type { Carrier } from "../connection/carriers/carrier.ts";
import { Connection } from "../connection/connection.ts";
import { createEndpoint } from "../connection/endpoint.ts";
import type { Clock } from "../core/clock.ts";
import { resolveLimits, SERVER_LIMITS, type ServerLimits } from "../core/limits.ts";
import { harmless, type Log } from "../core/log.ts";
import { Gate } from "../store/gate.ts";

import type { Store } from "../store/store.ts";
import type { AssetsOption } from "../transport/http/asset-list.ts";
import { type Arrival, Reception, type Service } from "../transport/reception.ts";
import { Sessions } from "./admission/sessions.ts";
import { Visitor } from "./admission/visitor.ts";
import { compileGame } from "./compile-game.ts";
import { createContext, type ServerContext } from "./context.ts";
import { DEFAULT_ROOM, Directory } from "./rooms/directory.ts";

export interface GameHostOptions {
  readonly limits?: Partial<ServerLimits> | undefined;
  readonly defaultLimits?: ServerLimits;
  readonly gatherToken?: string | undefined;
  readonly store?: Store | undefined;
}

/** A server without its sockets: it runs a game for whatever carriers its reception is given. */
export class GameHost implements Service {
  readonly context: ServerContext;
  readonly directory: Directory;
  readonly reception: Reception;
  readonly sessions: Sessions;
  readonly gatherToken: string | undefined;
  /** Resolves when the default room is there, here or on another node. */
  readonly ready: Promise<unknown>;
  /** Each wraps a new connection's carrier, the innermost first. */
  readonly wrappers: ((carrier: Carrier, arrival: Arrival) => [Carrier, Arrival])[] = [];
  /** What has to end with it. */
  readonly closers: (() => unknown)[] = [];
  metrics: Service["metrics"];
  private lastPlayerId = 0;
  private isClosing = false;

  /** Throws if the game is faulty, or without a store if it cannot make its default room. */
  constructor(definition: unknown, clock: Clock, givenLog: Log, options: GameHostOptions) {
    const { limits, defaultLimits = SERVER_LIMITS, gatherToken, store } = options;
    if (gatherToken !== undefined && (typeof gatherToken !== "string" || gatherToken === "")) {
      throw new TypeError("the token for gathered links must be a string that is not empty");
    }
    const [game, log] = [compileGame(definition), harmless(givenLog)];
    const endpoint = createEndpoint("server", game.vocabulary, resolveLimits(defaultLimits, limits), clock);
    this.context = createContext({ ...endpoint, log }, game, store);
    const { named, hub } = this.context;
    this.sessions = new Sessions(this.context);
    this.gatherToken = gatherToken;
    this.reception = new Reception(this.context, game.hooks.name, (carrier, arrival) => this.admit(carrier, arrival));
    this.directory = new Directory(this.context, this.sessions);
    store?.start({
      due: (room) =>
        void this.directory.keeper
          ?.reach(room, true)
          .catch((error) => log({ level: "error", message: `could not load room ${room}`, error, room })),
      wanted: (key) => named.giveUp([key]),
      heard: (channel, message) => hub.hear(channel, message),
      lost: () => this.forgetAll(),
      load: () => this.players + this.directory.rooms.size,
    });
    this.ready =
      store === undefined
        ? Promise.resolve(this.directory.keep(DEFAULT_ROOM).life.creating)
        : this.directory.keepSoon(DEFAULT_ROOM);
  }

  get assets(): AssetsOption[] {
    const { game } = this.context;
    return [game, ...game.games.values()].flatMap<AssetsOption>(({ hooks }) => hooks.assets ?? []);
  }

  get players(): number {
    return [...this.directory.rooms.values()].reduce((sum, { players }) => sum + players.size, 0);
  }

  get trouble(): string | undefined {
    const { ledger } = this.context;
    if (this.isClosing) return "the server is stopping";
    return ledger?.isStuck
      ? "the store takes no commits"
      : ledger?.store.isLeased === false
        ? "Redis cannot be reached"
        : undefined;
  }

  /** Without a store. */
  nextPlayerId(): number {
    return ++this.lastPlayerId;
  }

  async close(reason = "the server is stopping"): Promise<void> {
    const { ledger, named } = this.context;
    this.isClosing = true;
    const othersGoOn = ledger?.store.retire === undefined ? false : await ledger.store.retire();
    const roomsGone = this.directory.close(reason, othersGoOn);
    await this.reception.close(reason, othersGoOn);
    await this.atMost(roomsGone, "onLeave or onClose has not finished");
    for (const room of this.directory.rooms.values()) room.life.unload();
    named.giveUp();
    if (ledger !== undefined) await this.atMost(ledger.durable(), "the last changes have not reached the store");
    await this.crash();
  }

  /** Stops with no word to anyone, and no further commit. */
  async crash(): Promise<void> {
    if (this.context.ledger !== undefined) this.forgetAll();
    await Promise.all([...this.closers.splice(0).map((close) => close()), this.context.ledger?.close()]);
  }

  private admit(given: Carrier, givenArrival: Arrival): Visitor {
    const { context } = this;
    let [inner, arrival] = [given, givenArrival];
    for (const wrap of this.wrappers) [inner, arrival] = wrap(inner, arrival);
    const carrier = context.ledger === undefined ? inner : new Gate(inner, context.ledger);
    const source = this.reception.sourceOf(arrival.address);
    return new Visitor(
      this,
      arrival,
      (events) => new Connection(context, carrier, arrival.encoding, events, arrival.deadline, source),
    );
  }

  /** The connections go first, so that nothing that was waiting for a commit can reach them. */
  private forgetAll(): void {
    const { ledger, named, hub } = this.context;
    this.reception.destroyAll();
    for (const part of [this.directory, named, hub]) part?.forgetAll();
    ledger?.reset();
  }

  private atMost(work: Promise<unknown>, failure: string): Promise<void> {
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
