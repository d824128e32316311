import { BandwidthScheduler } from "../connection/bandwidth/bandwidth-scheduler.ts";
import type { ServerLimits } from "../core/limits.ts";
import { GroupCommit } from "../store/group-commit.ts";
import type { Store } from "../store/store.ts";
import type { ListenerContext } from "../transport/listener-context.ts";
import type { CompiledGame } from "./compile-game.ts";
import type { Failure } from "./game.ts";
import { ChannelRouter } from "./messaging/channel-router.ts";
import { OutsideAccess } from "./outside/outside-access.ts";
import { ServerWork } from "./rooms/pending-work.ts";
import { SharedTicks } from "./rooms/shared-ticks.ts";
import { NamedObjects } from "./transactions/named-objects.ts";
import { Transactions } from "./transactions/transactions.ts";

/**
 * What all parts of a server share. A server with several games or with queues has one context for each (see
 * `RoomRegistry`). Those contexts differ only in `game`, `vocabulary` and `encoder`.
 */
export interface ServerContext extends ListenerContext<ServerLimits> {
  readonly game: CompiledGame;
  /** Shares the limit `serverBudget` among the players. */
  readonly budget: BandwidthScheduler;
  readonly transactions: Transactions;
  readonly named: NamedObjects;
  readonly outside: OutsideAccess;
  readonly channelRouter: ChannelRouter;
  readonly sharedTicks: SharedTicks;
  /** The work under way, which a stopping server waits for. */
  readonly work: ServerWork;
  /** Writes changes to the store. Undefined if the server has no store. */
  readonly groupCommit: GroupCommit | undefined;
  /** What the metrics read. */
  readonly meter: {
    /** If the server has metrics, they set this. It is called with each tick's duration in milliseconds. */
    onTick?: (milliseconds: number) => void;
    /** How often each kind of routine has failed. */
    readonly failures: Record<Failure["what"] | "onError", number>;
  };
}

export function createContext(base: ListenerContext<ServerLimits>, game: CompiledGame, store?: Store): ServerContext {
  const { clock, limits, log } = base;
  const transactions = new Transactions();
  const groupCommit = store && new GroupCommit(store, clock, log);
  return {
    ...base,
    game,
    budget: new BandwidthScheduler(clock, limits.serverBudget),
    transactions,
    named: new NamedObjects(transactions, groupCommit, clock, game),
    outside: new OutsideAccess(transactions, clock, log),
    channelRouter: new ChannelRouter(groupCommit),
    sharedTicks: new SharedTicks(clock),
    work: new ServerWork(clock, log, limits.handlerMs),
    groupCommit,
    meter: { failures: { onTick: 0, timer: 0, task: 0, sweep: 0, onError: 0 } },
  };
}
