import type { Clock } from "../clock.ts";
import { Budget } from "../flow/budget.ts";
import { resolveLimits, SERVER_LIMITS, type ServerLimits } from "../limits.ts";
import { Connection } from "../link/connection.ts";
import { createEndpoint } from "../link/endpoint.ts";
import { compileGame } from "./compile-game.ts";
import type { ServerContext } from "./context.ts";
import { DEFAULT_ROOM, Directory } from "./directory.ts";
import { harmless, type Log } from "./log.ts";
import { Reception, type Service } from "./reception.ts";
import { Sessions } from "./sessions.ts";
import { Visitor } from "./visitor.ts";

export interface GameHostOptions {
  readonly limits?: Partial<ServerLimits> | undefined;
  readonly gatherToken?: string | undefined;
}

/** A server without its sockets: it runs a game for whatever carriers its reception is given. */
export class GameHost implements Service {
  readonly context: ServerContext;
  readonly directory: Directory;
  readonly reception: Reception;
  readonly sessions: Sessions;
  readonly gatherToken: string | undefined;
  private lastPlayerId = 0;

  /** Throws if the game is faulty or cannot make its default room. */
  constructor(definition: unknown, clock: Clock, log: Log, { limits, gatherToken }: GameHostOptions) {
    if (gatherToken !== undefined && (typeof gatherToken !== "string" || gatherToken === "")) {
      throw new TypeError("the token for gathered links must be a string that is not empty");
    }
    const game = compileGame(definition);
    const endpoint = createEndpoint("server", game.vocabulary, resolveLimits(SERVER_LIMITS, limits), clock);
    this.context = { ...endpoint, game, log: harmless(log), budget: new Budget(clock, endpoint.limits.serverBudget) };
    this.sessions = new Sessions(this.context);
    this.gatherToken = gatherToken;
    this.reception = new Reception(
      this.context,
      game.hooks.name,
      (carrier, arrival) =>
        new Visitor(
          this,
          arrival,
          (events) => new Connection(this.context, carrier, arrival.encoding, events, arrival.deadline),
        ),
    );
    this.directory = new Directory(this.context);
    this.directory.keep(DEFAULT_ROOM);
  }

  get assets(): (string | URL)[] {
    const { game } = this.context;
    return [game, ...game.games.values()].flatMap(({ hooks }) => hooks.assets ?? []);
  }

  get players(): number {
    return [...this.directory.rooms.values()].reduce((sum, { players }) => sum + players.size, 0);
  }

  nextPlayerId(): number {
    return ++this.lastPlayerId;
  }

  async close(reason = "the server is stopping"): Promise<void> {
    const { clock, limits, log } = this.context;
    const roomsClosed = this.directory.close(reason);
    await this.reception.close(reason);
    await new Promise<void>((resolve) => {
      const cancel = clock.after(limits.handlerMs, () => {
        log({ level: "warn", message: `onLeave or onClose has not finished in ${limits.handlerMs} ms` });
        resolve();
      });
      void roomsClosed.then(cancel).then(resolve);
    });
  }
}
