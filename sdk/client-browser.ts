// The entry point `zstar/client` in a browser, where it connects by WebSocket. Its types and their docs are those of
// client-node.ts.

import { connectBy } from "./client/connect.ts";
import { matchmaking } from "./client/matchmaking.ts";
import type * as entry from "./client-node.ts";
import { dial } from "./transport/browser-dial.ts";

export { createMessage } from "../protocol/create-message.ts";
export { WireError } from "../protocol/wire-error.ts";

export { Interpolator } from "./client/interpolator.ts";
export { Predictor } from "./client/predictor.ts";
export { Refusal } from "./core/refusal.ts";
export { copyState } from "./state/compare.ts";

export const matchmake = matchmaking((url, options) => connect(url, options));

export const connect = ((url: string | URL, options = {}) => connectBy(dial, url, options)) as typeof entry.connect;
