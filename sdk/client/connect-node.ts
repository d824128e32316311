// `connect` and `matchmake` for Node.js. The browser's versions are in ../client-browser.ts, and share these types.

import type { Declarations } from "../../protocol/vocabulary.ts";
import type { NoMessages } from "../core/messages.ts";
import { dial } from "../transport/dial.ts";
import type { Client, ClientOf, ConnectOptions, MessagesOf } from "./client.ts";
import { openerOf } from "./connect.ts";
import { join } from "./join.ts";
import { type Matchmake, matchmaking } from "./matchmaking.ts";

/**
 * Connects to a server and joins a room. Resolves when the server has answered the greeting.
 *
 * @throws A `WireError` if the server refuses the client (code `refused`), breaks a rule, or does not answer the
 * greeting in time (`timeout`). An error with the code `connect-failed` if the server cannot be reached, whose `cause`
 * is the network's error, or `connection-lost` if it hangs up. A `TypeError` with the code `invalid-argument` for a bad
 * URL or option.
 *
 * @example
 * ```ts
 * const client = await connect("zstar+bin://127.0.0.1:7777/lobby", { name: "ada" });
 * await client.ping(); // the scene and the state have now arrived
 * console.log(client.state);
 * await client.close();
 * ```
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
): Promise<ClientOf<TheGame>>;
export function connect(url: string | URL, options: ConnectOptions<Declarations> = {}): Promise<unknown> {
  return join(openerOf(dial), "connect", url, options);
}

/**
 * Waits in the matchmaking queue at a URL, and then joins the match that the queue makes. Aborting `signal` leaves the
 * queue.
 *
 * @throws As {@link connect} does, also with the code `refused` if the queue does not take the player or its party, and
 * with the code of the ending, such as `bye`, if the queue closes first.
 *
 * @example
 * ```ts
 * const client = await matchmake("zstar://127.0.0.1:7777/duel", { name: "ada" });
 * ```
 */
export const matchmake: Matchmake = matchmaking(openerOf(dial));
