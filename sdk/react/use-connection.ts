import { useCallback, useMemo, useSyncExternalStore } from "react";
import type { Client, ClientPlayer } from "../client/client.ts";
import type { ClientEnding } from "../client/ending.ts";
import { useResource } from "./use-resource.ts";

/** The members that every client has, whatever its game is. */
type AnyClient = Pick<Client, "away" | "close" | "closed" | "onDrop" | "onReconnect" | "player" | "server">;

/**
 * What {@link useConnection} returns. It is the same object until one of its members changes. Testing `status` tells
 * TypeScript which of the other members are there.
 */
export type ConnectionResult<TheClient> = ConnectionMembers<TheClient> &
  (
    | { readonly status: "idle" | "connecting" }
    | { readonly status: "connected" | "away"; readonly client: TheClient; readonly player: ClientPlayer }
    | {
        readonly status: "closed";
        readonly client: TheClient;
        readonly player: ClientPlayer;
        readonly ending: ClientEnding;
      }
    | { readonly status: "failed"; readonly error: Error }
  );

/** The members of a {@link ConnectionResult}, whatever its status is. */
export interface ConnectionMembers<TheClient> {
  /**
   * | status | meaning |
   * | --- | --- |
   * | `idle` | There is no function to join with. |
   * | `connecting` | The function has not finished. |
   * | `connected` | The client has joined. |
   * | `away` | The connection has broken, and the client is making a new one by itself. |
   * | `closed` | The client has ended for good, and `ending` says why. |
   * | `failed` | The function has thrown `error`. |
   */
  readonly status: "idle" | "connecting" | "connected" | "away" | "closed" | "failed";
  /** The client, once it has joined. It stays after it has closed, so that a page can still show the last state. */
  readonly client: TheClient | undefined;
  /** The client's player. Its `id` changes if the client comes back as a new player. */
  readonly player: ClientPlayer | undefined;
  /** Why joining has failed. The SDK's errors have a `code`, such as `refused`. */
  readonly error: (Error & { readonly code?: string; readonly detail?: string }) | undefined;
  /** How the client has ended. */
  readonly ending: ClientEnding | undefined;
  /** Closes the client if there is one, and joins again. It is the same function in every render. */
  readonly reconnect: () => void;
}

/**
 * Joins a game when the component mounts, and leaves it when the component unmounts. It leaves and joins again when a
 * dependency changes. It joins only once under StrictMode, and never while rendering on a server.
 *
 * @param join Returns the promise of a client, as `connect`, `matchmake` and `joinOrCreate` do. Its signal aborts when
 * the client is no longer wanted. With undefined, the hook stays `idle`.
 * @param dependencies The props and state that `join` uses, as for `useEffect`.
 *
 * @example
 * ```ts
 * const { client, status } = useConnection((signal) => connect(url, { signal }), [url]);
 * ```
 */
export function useConnection<TheClient extends AnyClient>(
  join: ((signal: AbortSignal) => Promise<TheClient>) | undefined,
  dependencies: readonly unknown[],
): ConnectionResult<TheClient> {
  const [phase, reconnect] = useResource("useConnection", join, dependencies);
  const client = "resource" in phase ? phase.resource : undefined;
  const subscribe = useCallback(
    (onChange: () => void) => {
      const stopDrops = client?.onDrop(onChange);
      const stopReconnects = client?.onReconnect(onChange);
      return () => {
        stopDrops?.();
        stopReconnects?.();
      };
    },
    [client],
  );
  const readAway = (): boolean | undefined => client?.away;
  const readGreeting = (): object | undefined => client?.server;
  const isAway = useSyncExternalStore(subscribe, readAway, readAway);
  const greeting = useSyncExternalStore(subscribe, readGreeting, readGreeting);
  // The client makes `player` anew from the server's latest greeting each time that it is read.
  const player = useMemo(() => greeting && client?.player, [client, greeting]);
  return useMemo(
    () =>
      ({
        status: phase.status === "connected" && isAway ? "away" : phase.status,
        client,
        player,
        error: phase.status === "failed" ? phase.error : undefined,
        ending: phase.status === "closed" ? phase.ending : undefined,
        reconnect,
      }) as ConnectionResult<TheClient>,
    [phase, client, player, isAway, reconnect],
  );
}
