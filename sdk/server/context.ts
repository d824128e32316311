import { Budget } from "../flow/budget.ts";
import type { ListenerLimits, ServerLimits } from "../limits.ts";
import type { Endpoint } from "../link/endpoint.ts";
import { Ledger } from "../store/ledger.ts";
import type { Store } from "../store/store.ts";
import type { CompiledGame } from "./compile-game.ts";
import { Hub } from "./hub.ts";
import type { Log } from "./log.ts";
import { NamedObjects } from "./named-objects.ts";
import { Transactions } from "./transactions.ts";

/** What all parts of a server or a proxy share. */
export interface ListenerContext<Limits extends ListenerLimits = ListenerLimits> extends Endpoint<Limits> {
  readonly log: Log;
}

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
