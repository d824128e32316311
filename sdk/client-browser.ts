// `zstar/client` in a browser. Its types are those of client-node.ts.
import { dial } from "./client/browser-dial.ts";
import { openClient } from "./client/connect.ts";
import type * as entry from "./client-node.ts";

export { createMessage } from "../protocol/create-message.ts";
export { WireError } from "../protocol/wire-error.ts";

export const connect: typeof entry.connect = (url, options = {}) => openClient(dial, url, options);
