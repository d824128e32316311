import { useCallback, useMemo, useSyncExternalStore } from "react";
import type { Cancel } from "../core/clock.ts";
import { useResource } from "./use-resource.ts";

/** The members of the result of `watchRooms`, whatever the game's listing is. */
interface RoomSource<Room> {
  readonly rooms: readonly Room[];
  readonly away: boolean;
  readonly closed: Promise<unknown>;
  onChange(listener: () => void): Cancel;
  close(): unknown;
}

/** What {@link useRooms} returns. It is the same object until one of its members changes. */
export interface RoomsResult<Room> {
  /** As for a connection. While it is `away` or `closed`, the rooms are the last that were known. */
  readonly status: "idle" | "connecting" | "connected" | "away" | "closed" | "failed";
  /** The rooms, or undefined until the first list has arrived. */
  readonly rooms: readonly Room[] | undefined;
  /** Why the watch could not start. The SDK's errors have a `code`, such as `refused`. */
  readonly error: (Error & { readonly code?: string }) | undefined;
  /** Starts the watch again. It is the same function in every render. */
  readonly reconnect: () => void;
}

/**
 * Watches a lobby's list of rooms while the component is mounted, and renders the component again when the list
 * changes. Its arguments work like those of {@link useConnection}.
 *
 * @param watch Returns the result of `watchRooms`. With undefined, the hook stays `idle`.
 * @param dependencies The props and state that `watch` uses, as for `useEffect`.
 *
 * @example
 * ```ts
 * import { watchRooms } from "zstar/client";
 * import { useRooms } from "zstar/react";
 *
 * export function useRoomNames(url: string) {
 *   const { rooms } = useRooms((signal) => watchRooms(url, { signal }), [url]);
 *   return rooms?.map((room) => room.name);
 * }
 * ```
 */
export function useRooms<Room>(
  watch: ((signal: AbortSignal) => Promise<RoomSource<Room>>) | undefined,
  dependencies: readonly unknown[],
): RoomsResult<Room> {
  const [phase, reconnect] = useResource("useRooms", watch, dependencies);
  const source = "resource" in phase ? phase.resource : undefined;
  const subscribe = useCallback((onChange: () => void) => source?.onChange(onChange) ?? (() => {}), [source]);
  const read = (): readonly Room[] | undefined => source?.rooms;
  const rooms = useSyncExternalStore(subscribe, read, read);
  const readAway = (): boolean | undefined => source?.away;
  const isAway = useSyncExternalStore(subscribe, readAway, readAway);
  const status = phase.status === "connected" && isAway ? "away" : phase.status;
  return useMemo(
    () => ({ status, rooms, error: phase.status === "failed" ? phase.error : undefined, reconnect }),
    [phase, status, rooms, reconnect],
  );
}
