import { invalidArgument } from "../../protocol/errors.ts";
import { isThenable, refusePromise } from "../core/guard.ts";
import type { FieldShape } from "../state/shape.ts";
import { startingValue } from "../state/tracking/templates.ts";

/** The part of a `CompiledGame` that makes a state. */
interface StateMaker {
  readonly hooks: { readonly state?: (room: string) => unknown };
  readonly shape: FieldShape;
}

/**
 * Calls a game's `state` function. Every such call goes through here: for a new room, and for the samples from which a
 * store learns the game's classes, its default values and whether a room is blank. The result shares nothing
 * with any room, even if `state` returns a constant.
 */
export function newState({ hooks, shape }: StateMaker, room: string): unknown {
  const state = hooks.state?.(room);
  if (isThenable(state))
    throw refusePromise(state, invalidArgument("state cannot be async; load what it needs in an async onCreate"));
  return startingValue(state, shape, "state", true);
}
