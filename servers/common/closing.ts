// A store keeps a room until it closes, and anyone can make up a room's name. So these games close their empty ones.
import type { Room } from "zstar";

/** Not at once, since the room's other tasks would go with it. */
const GRACE_MS = 30_000;

/** For `onLeave`, in a game that has `closeIfEmpty` among its tasks. A match ends by itself. */
export function planClosing(room: Room): void {
  if (room.players.size > 0 || room.name === "main" || room.match !== undefined) return;
  room.schedule("closeIfEmpty", { afterMs: GRACE_MS, id: "closeIfEmpty" });
}

export function closeIfEmpty(room: Room): void {
  if (room.players.size === 0) room.close();
}
