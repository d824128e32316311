import { Budget } from "../connection/bandwidth/budget.ts";
import type { ServerLimits } from "../core/limits.ts";
import { Ledger } from "../store/ledger.ts";
import type { Store } from "../store/store.ts";
import type { ListenerContext } from "../transport/listener-context.ts";
import type { CompiledGame } from "./compile-game.ts";
import { Hub } from "./messaging/hub.ts";
import { NamedObjects } from "./transactions/named-objects.ts";
import { Transactions } from "./transactions/transactions.ts";

/** What all parts of a game's server share. */
export interface ServerContext extends ListenerContext<ServerLimits> {
  readonly game: CompiledGame;
  readonly budget: Budget;
  readonly transactions: Transactions;
  readonly named: NamedObjects;
  readonly hub: Hub;
  /** Undefined without a store. */
  readonly ledger: Ledger | undefined;
  /** Takes each tick's milliseconds, while anybody measures. */
  readonly meter: { onTick?: (milliseconds: number) => void };
}

export function createContext(base: ListenerContext<ServerLimits>, game: CompiledGame, store?: Store): ServerContext {
  const { clock, limits, log } = base;
  const [transactions, ledger] = [new Transactions(), store && new Ledger(store, clock, log)];
  const [named, hub] = [new NamedObjects(transactions, ledger), new Hub(ledger)];
  return { ...base, game, budget: new Budget(clock, limits.serverBudget), transactions, named, hub, ledger, meter: {} };
}
