import type { Declarations } from "../../protocol/vocabulary.ts";
import type { Client, ConnectOptions } from "../client/client.ts";
import { openClient } from "../client/connect.ts";
import type { NoMessages } from "../messages.ts";
import { dial } from "./dial.ts";

/**
 * Joins a server, and resolves on its `olleh`. Rejects with a `WireError` if the server refuses, a `TypeError` for a
 * bad URL or option, and otherwise with an error whose `cause` is the network's.
 */
export function connect<const Messages extends Declarations = NoMessages>(
  url: string | URL,
  options: ConnectOptions<Messages> = {},
): Promise<Client<Messages>> {
  return openClient(dial, url, options);
}
