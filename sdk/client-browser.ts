// The entry point `zstar/client` in a browser, where it connects by WebSocket. Its types and their docs are those of
// client-node.ts.

import { openerOf } from "./client/connect.ts";
import { joinFunction } from "./client/join.ts";
import type { ListRoomsOptions } from "./client/lobby-options.ts";
import { matchmaking } from "./client/matchmaking.ts";
import { listRoomsBy, watchRoomsBy } from "./client/room-list.ts";
import type * as entry from "./client-node.ts";
import { systemClock } from "./core/clock.ts";
import { dial } from "./transport/browser-dial.ts";

export { createMessage } from "../protocol/create-message.ts";
export { WireError } from "../protocol/wire-error.ts";

export { Interpolator } from "./client/interpolator.ts";
export { Predictor } from "./client/predictor.ts";
export { createPartyCode } from "./core/queue-messages.ts";
export { Refusal } from "./core/refusal.ts";
export { copyState } from "./state/compare.ts";

const open = openerOf(dial);

export const connect: typeof entry.connect = joinFunction(open, "connect");
export const matchmake = matchmaking(open);
export const joinRoom: typeof entry.joinRoom = joinFunction(open, "joinRoom");
export const createRoom: typeof entry.createRoom = joinFunction(open, "createRoom");
export const joinOrCreate: typeof entry.joinOrCreate = joinFunction(open, "joinOrCreate");
export const listRooms = (url: string | URL, options?: ListRoomsOptions) =>
  listRoomsBy(open, systemClock, url, options);
export const watchRooms = (url: string | URL, options?: ListRoomsOptions) =>
  watchRoomsBy(open, systemClock, url, options);
