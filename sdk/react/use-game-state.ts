import { useCallback, useMemo, useState, useSyncExternalStore } from "react";
import { invalidArgument } from "../../protocol/errors.ts";
import type { Client } from "../client/client.ts";
import type { LiveClient } from "../client/live-client.ts";
import { ImmutableState } from "./immutable-state.ts";
import { isSameData } from "./same-data.ts";

/** The members of a client that give it a state, whatever its game is. */
type StateSource<State> = Pick<Client, "onPatch"> & { readonly state: State };

/**
 * Returns the room's whole state, and renders the component again after each change. The result is undefined while
 * there is no client, and until its first snapshot.
 *
 * Unlike `client.state`, the result is a copy that never changes. A part of it is a new object only if something in it
 * has changed, so it is safe to give to `memo`, `useMemo` and `useEffect`.
 */
export function useGameState<State>(client: StateSource<State> | undefined): State | undefined;
/**
 * Returns what `select` makes of the room's state, and renders the component again only when that result holds other
 * data than before. So `select` can build a new array or object each time. It runs after every patch, and is not
 * called until there is a state.
 *
 * @example
 * ```ts
 * const score = useGameState(client, (state) => state.score);
 * const tallTrees = useGameState(client, (state) => state.trees.filter((tree) => tree.height > 10));
 * ```
 */
export function useGameState<State, Selected>(
  client: StateSource<State> | undefined,
  select: (state: State) => Selected,
): Selected | undefined;
export function useGameState(
  client: StateSource<unknown> | undefined,
  select: (state: unknown) => unknown = wholeState,
): unknown {
  if (typeof select !== "function")
    throw invalidArgument("the selector of useGameState must be a function, such as (state) => state.score");
  const [stabilise] = useState(createStabiliser);
  const subscribe = useCallback((onChange: () => void) => client?.onPatch(onChange) ?? noValue, [client]);
  const read = useMemo(() => {
    if (client === undefined) return noValue;
    const source = immutableStateOf(client);
    let lastState: object | undefined;
    let selected: unknown;
    return () => {
      const state = source.current();
      if (state !== lastState) selected = stabilise(source.select(select));
      lastState = state;
      return selected;
    };
  }, [client, select, stabilise]);
  return useSyncExternalStore(subscribe, read, noValue);
}

const wholeState = (state: unknown): unknown => state;
const noValue = (): undefined => undefined;

function immutableStateOf(client: object): ImmutableState {
  const receiver = (client as Partial<LiveClient> | null)?.replica?.receiver;
  if (receiver === undefined) throw invalidArgument("useGameState takes a client, or undefined while there is none");
  return ImmutableState.of(receiver);
}

/** Makes a function that returns its last result again for as long as its argument holds the same data. */
function createStabiliser(): (value: unknown) => unknown {
  let stable: unknown;
  // The comparison is with the latest value, which shares more of its parts with the next one than `stable` does.
  let latest: unknown;
  return (value) => {
    if (!isSameData(latest, value)) stable = value;
    latest = value;
    return stable;
  };
}
