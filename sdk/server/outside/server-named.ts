import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import type { ListNamedOptions, NamedPage, NamedTransaction } from "../../core/api/named.ts";
import { checkOptions } from "../../core/options.ts";
import type { ServerContext } from "../context.ts";
import type { GameHost } from "../game-host.ts";
import { LIST_OPTIONS } from "./named-listing.ts";

/** Chooses one of a server's games. */
export interface GameChoice {
  /** The key of an inner game in `games`, whose named objects are then used. The outer game's are used by default. */
  readonly game?: string | undefined;
}

/** A server's named objects, for code outside the game, such as a webhook. It works on any node of a cluster. */
export interface NamedAccess {
  /**
   * Runs a task as a transaction on named objects. Resolves to a copy of the task's result when its changes are durable.
   * The task cannot be async, and can be run more than once.
   *
   * @throws Rejects with what the task throws, after undoing its changes. Rejects with the code `closed` if the server
   * has closed and the task has had no effect, `store-unavailable` if it is unknown whether the store has the changes,
   * or `invalid-call` inside another transaction.
   * @example
   * ```ts
   * const coins = await server.transaction(({ named }) => {
   *   const account = named("account/ada", () => ({ coins: 0 }));
   *   account.coins += 100;
   *   return account.coins;
   * });
   * ```
   */
  transaction<T>(task: (transaction: NamedTransaction) => T, options?: GameChoice): Promise<T>;
  /**
   * Resolves to one page of named objects, as `room.listNamed` does.
   *
   * @example
   * ```ts
   * const { items, next } = await server.listNamed<{ coins: number }>({ prefix: "account/", limit: 50 });
   * for (const { name, value } of items) console.log(name, value.coins);
   * if (next !== undefined) await server.listNamed({ prefix: "account/", after: next });
   * ```
   */
  listNamed<T extends object>(options?: ListNamedOptions & GameChoice): Promise<NamedPage<T>>;
}

/**
 * Makes the `NamedAccess` of a server. `host` is a function because the test server replaces its host when it restarts.
 *
 * @internal
 */
export function namedAccessOf(host: () => GameHost): NamedAccess {
  return {
    async transaction(task, options = {}) {
      checkOptions("transaction", options, { game: true });
      const context = contextOf(host(), options.game);
      return context.outside.transaction(context, task);
    },
    async listNamed(options = {}) {
      checkOptions("listNamed", options, { ...LIST_OPTIONS, game: true });
      const { game, ...listOptions } = options;
      const context = contextOf(host(), game);
      return context.outside.list(context, listOptions);
    },
  };
}

function contextOf({ context, roomRegistry }: GameHost, key: string | undefined): ServerContext {
  if (key === undefined) return context;
  if (!context.game.games.has(key))
    throw invalidArgument(`the option game must be a key in the game's \`games\`, but is ${describeValue(key)}`);
  return roomRegistry.gameContextOf(key);
}
