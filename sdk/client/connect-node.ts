import type { Declarations } from "../../protocol/vocabulary.ts";
import type { NoMessages } from "../core/messages.ts";
import { dial } from "../transport/dial.ts";
import type { Client, ConnectOptions, MessagesOf, StateOf } from "./client.ts";
import { connectBy } from "./connect.ts";
import { matchmaking } from "./matchmaking.ts";

/**
 * Joins a server, and resolves on its `olleh`. Rejects with a `WireError` if the server refuses, a `TypeError` for a
 * bad URL or option, and otherwise with an error whose `cause` is the network's.
 */
export function connect<const Messages extends Declarations = NoMessages>(
  url: string | URL,
  options?: ConnectOptions<Messages>,
): Promise<Client<unknown, Messages>>;
/** `connect<typeof game>(url, { messages })` gives the client's `state` its type too, and needs only a type import. */
export function connect<TheGame extends { readonly name: string }>(
  url: string | URL,
  ...options: keyof MessagesOf<TheGame> extends never
    ? [options?: ConnectOptions]
    : [options: ConnectOptions<MessagesOf<TheGame>> & { messages: MessagesOf<TheGame> }]
): Promise<Client<StateOf<TheGame>, MessagesOf<TheGame>>>;
export function connect(url: string | URL, options: ConnectOptions<Declarations> = {}): Promise<unknown> {
  return connectBy(dial, url, options);
}

/**
 * Waits in the queue at a URL, and then joins the match that it makes. `signal` leaves the queue. Rejects as `connect` does,
 * and if the queue closes.
 */
export const matchmake: typeof connect = matchmaking(connect);
