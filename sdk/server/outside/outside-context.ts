import type { GroupCommit } from "../../store/group-commit.ts";
import type { CompiledGame } from "../compile-game.ts";
import type { NamedObjects } from "../transactions/named-objects.ts";
import type { Transactions } from "../transactions/transactions.ts";

/** The parts of a game's `ServerContext` that code outside a room uses. */
export interface OutsideContext {
  readonly game: CompiledGame;
  readonly transactions: Transactions;
  readonly named: NamedObjects;
  readonly groupCommit: GroupCommit | undefined;
}
