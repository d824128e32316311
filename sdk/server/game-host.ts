import type { Clock } from "../clock.ts";
import { resolveLimits, SERVER_LIMITS, type ServerLimits } from "../limits.ts";
import type { Carrier } from "../link/carrier.ts";
import { createEndpoint } from "../link/connection.ts";
import { compileGame } from "./compile-game.ts";
import type { ServerContext } from "./context.ts";
import { DEFAULT_ROOM, Directory } from "./directory.ts";
import { harmless, type Log } from "./log.ts";
import { type Arrival, Visitor } from "./visitor.ts";

/** How long a stopping server waits for its clients to take their `bye`. */
const FAREWELL_MS = 1000;

/** A server without its sockets: it runs a game for whatever carriers it is given. */
export class GameHost {
  readonly context: ServerContext;
  readonly directory: Directory;
  private readonly visitors = new Set<Visitor>();
  private readonly refused = new Set<Visitor>();
  private lastPlayerId = 0;
  private closeReason: string | undefined;
  private onEmpty: (() => void) | undefined;

  /** Throws if the game is faulty or cannot make its default room. */
  constructor(definition: unknown, clock: Clock, log: Log, limits: Partial<ServerLimits> | undefined) {
    const game = compileGame(definition);
    const endpoint = createEndpoint("server", game.vocabulary, resolveLimits(SERVER_LIMITS, limits), clock);
    this.context = { ...endpoint, game, log: harmless(log) };
    this.directory = new Directory(this.context);
    this.directory.keep(DEFAULT_ROOM);
  }

  /** How many count towards the limit. One counts until its last message is handled, even if its socket is gone. */
  get connections(): number {
    return this.visitors.size - this.refused.size;
  }

  accept(carrier: Carrier, arrival: Arrival): void {
    const visitor = new Visitor(this, carrier, arrival);
    this.visitors.add(visitor);
    const refusal = this.closeReason ?? arrival.refusal;
    if (refusal === undefined) return;
    this.refused.add(visitor);
    visitor.refuse(refusal);
  }

  release(visitor: Visitor): void {
    this.visitors.delete(visitor);
    this.refused.delete(visitor);
    if (this.visitors.size === 0) this.onEmpty?.();
  }

  nextPlayerId(): number {
    return ++this.lastPlayerId;
  }

  async close(reason = "the server is stopping"): Promise<void> {
    const { clock, limits, log } = this.context;
    this.closeReason = reason;
    const roomsClosed = this.directory.close(reason);
    const allGone = new Promise<void>((resolve) => {
      this.onEmpty = resolve;
      if (this.visitors.size === 0) resolve();
    });
    for (const { connection } of this.visitors) connection.session.bye(reason);
    const cancelFarewell = clock.after(FAREWELL_MS, () => {
      for (const { connection } of this.visitors) connection.destroy();
    });
    await allGone;
    cancelFarewell();
    await new Promise<void>((resolve) => {
      const cancel = clock.after(limits.handlerMs, () => {
        log({ level: "warn", message: `onLeave or onClose has not finished in ${limits.handlerMs} ms` });
        resolve();
      });
      void roomsClosed.then(cancel).then(resolve);
    });
  }
}
