// Runs the game's code for a message whose JSON has to be checked first: a call, or a one-way message with a schema.

import type { Player, Room } from "../../core/api/room.ts";
import { readInput } from "../../core/call-messages.ts";
import { isThenable } from "../../core/guard.ts";
import type { ClassNames } from "../persistence/class-table.ts";
import { DataSnapshot } from "../players/data-snapshot.ts";
import type { Transactions } from "../transactions/transactions.ts";
import type { CompiledCall } from "./compile-calls.ts";

/** What the task uses of the `LivePlayer` that has sent the message. */
export interface SendingPlayer extends Player {
  readonly room: Room & { readonly classes: ClassNames };
  readonly context: { readonly transactions: Transactions };
  readonly ownData: { get(): unknown };
}

/**
 * Returns the task of a job that checks the input, runs the handler, and passes its result to `onResult`. The job must
 * be async if the handler is. A handler whose player leaves while the check is pending does not run.
 *
 * | handler | schema | what happens |
 * | --- | --- | --- |
 * | plain | plain | All three steps are one transaction. Each attempt of it parses the input anew. |
 * | plain | async | The check comes first, and the other two steps are a transaction of their own. |
 * | async | either | Nothing is a transaction, except for those that the handler starts. |
 */
export function checkedTask(
  player: SendingPlayer,
  handler: CompiledCall,
  json: string,
  onResult: (result: unknown) => void,
): () => unknown {
  const { room, context } = player;
  const { transactions } = context;

  if (handler.isAsync) {
    return async () => {
      const checking = readInput(json, handler.input);
      const input = isThenable(checking) ? await checking : checking;
      if (player.hasLeft) return;
      const result = await handler.run(room, player, input);
      // A handler that has changed the state outside a transaction has failed, whatever it returns.
      transactions.checkAsyncCall();
      onResult(result);
    };
  }

  /** Goes on when a promise that a transaction has made resolves, but only if that transaction has committed. */
  const afterCommit = (promise: PromiseLike<unknown>, next: (value: unknown) => unknown): Promise<unknown> => {
    let isCommitted = false;
    transactions.onCommit(() => {
      isCommitted = true;
    });
    return Promise.resolve(promise).then(
      (value) => (isCommitted ? next(value) : undefined),
      (error) => (isCommitted ? Promise.reject(error) : undefined),
    );
  };

  /** A plain function can return a promise too. Its first part is then the transaction, and its result comes later. */
  const run = (input: unknown): Promise<unknown> | undefined => {
    const result = handler.run(room, player, input);
    if (isThenable(result)) return afterCommit(result, onResult);
    onResult(result);
    return undefined;
  };

  const runAfterAsyncCheck = async (input: unknown): Promise<unknown> => {
    if (player.hasLeft) return undefined;
    const snapshot = new DataSnapshot(input, room.classes);
    const { pending } = await room.transaction(() => {
      // The schema cannot be asked again for each attempt, so the input is restored if an attempt has changed it.
      transactions.undo.push(() => snapshot.restore());
      player.ownData.get();
      const pending = run(input);
      // The promise is awaited only once the commit is durable, and must not count as unhandled until then.
      pending?.catch(() => {});
      return { pending };
    });
    return pending;
  };

  return () => {
    const input = readInput(json, handler.input);
    return isThenable(input) ? afterCommit(input, runAfterAsyncCheck) : run(input);
  };
}
