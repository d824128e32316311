import { BandwidthScheduler } from "../connection/bandwidth/bandwidth-scheduler.ts";
import type { ServerLimits } from "../core/limits.ts";
import { GroupCommit } from "../store/group-commit.ts";
import type { Store } from "../store/store.ts";
import type { ListenerContext } from "../transport/listener-context.ts";
import type { CompiledGame } from "./compile-game.ts";
import { ChannelRouter } from "./messaging/channel-router.ts";
import { NamedObjects } from "./transactions/named-objects.ts";
import { Transactions } from "./transactions/transactions.ts";

/** What all parts of a game's server share. */
export interface ServerContext extends ListenerContext<ServerLimits> {
  readonly game: CompiledGame;
  readonly budget: BandwidthScheduler;
  readonly transactions: Transactions;
  readonly named: NamedObjects;
  readonly channelRouter: ChannelRouter;
  /** Undefined without a store. */
  readonly groupCommit: GroupCommit | undefined;
  /** Takes each tick's milliseconds, while anybody measures. */
  readonly meter: { onTick?: (milliseconds: number) => void };
}

export function createContext(base: ListenerContext<ServerLimits>, game: CompiledGame, store?: Store): ServerContext {
  const { clock, limits, log } = base;
  const [transactions, groupCommit] = [new Transactions(), store && new GroupCommit(store, clock, log)];
  const [named, channelRouter] = [new NamedObjects(transactions, groupCommit), new ChannelRouter(groupCommit)];
  return {
    ...base,
    game,
    budget: new BandwidthScheduler(clock, limits.serverBudget),
    transactions,
    named,
    channelRouter,
    groupCommit,
    meter: {},
  };
}
