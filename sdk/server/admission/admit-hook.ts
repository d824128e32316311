// Runs a game's `admit` hook, which can refuse a new player with a view of the room and of the named objects.

import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import { notAsync } from "../../core/guard.ts";
import { isRefusal, Refusal } from "../../core/refusal.ts";
import type { Identity } from "../players/live-player.ts";
import { mergeData } from "../players/player-data.ts";
import type { LiveRoom } from "../rooms/live-room.ts";

const NOT_ADMITTED = "the game has refused you";

/**
 * Runs the hook as a transaction of the room, which a refusal undoes. `candidate` is called in that transaction, and
 * returns undefined if the hook is not needed after all. `next` gets the reason for a refusal, and is called before any
 * other job of the room runs. The promise has its result, and rejects if the hook has failed.
 */
export function runAdmitHook<T>(
  room: LiveRoom,
  candidate: () => Identity | undefined,
  next: (refusal: Refusal | undefined) => T,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const submit = (): void => {
      let isTooEarly = false;
      let failure: { error: unknown } | undefined;
      const finish = (): void => {
        try {
          if (failure !== undefined && !isRefusal(failure.error)) throw failure.error;
          resolve(next(failure?.error as Refusal | undefined));
        } catch (error) {
          reject(error);
        }
      };
      room.jobs.submit({
        isAsync: false,
        task() {
          // The hook must see what `onJoin` has done for the earlier players, which can be later in the queue.
          isTooEarly = room.jobs.waiting > 1 && [...room.players].some((player) => player.isJoining);
          if (!isTooEarly) ask(room, candidate());
        },
        failed(error) {
          failure = { error };
        },
        ran: () => (isTooEarly ? submit() : finish()),
        dropped: () => resolve(next(new Refusal("no-such-room", `the room ${room.name} has closed`))),
      });
    };
    submit();
  });
}

/** Throws a `Refusal` unless the hook admits the candidate. A hook that forgets to answer must not admit anyone. */
function ask(room: LiveRoom, identity: Identity | undefined): void {
  if (identity === undefined) return;
  const { admit, playerData } = room.context.game.hooks;
  const { name, account } = identity;
  const data = mergeData(notAsync("playerData", playerData?.()), identity);
  const verdict: unknown = notAsync("admit", admit?.(room, { name, account, data }));
  if (verdict === true) return;
  if (verdict === false) throw new Refusal("refused", NOT_ADMITTED);
  if (typeof verdict === "object" && verdict !== null && "refuse" in verdict)
    throw new Refusal("refused", String(verdict.refuse ?? NOT_ADMITTED));
  throw invalidArgument(`admit returns true, false or { refuse }, but returned ${describeValue(verdict)}`);
}
