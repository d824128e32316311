import { invalidArgument, withCode } from "../../protocol/errors.ts";
import { describeValue } from "../../protocol/validate.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import type { NoMessages } from "../core/messages.ts";
import { PARTY_OPTION, partySizeOf, type QueueStatus, readQueueStatus } from "../core/queue-messages.ts";
import { resolveUrl } from "../core/url.ts";
import type { Client, ClientOf, ConnectOptions, MessagesOf } from "./client.ts";

import type { Open } from "./connect.ts";
import { checkedOptions, join, rejoin, requestOf } from "./join.ts";

/** Options of `matchmake`. The game's queue can read the greeting's `options`, such as a mode. */
export interface MatchmakeOptions<Messages extends Declarations = NoMessages> extends ConnectOptions<Messages> {
  /** A code from `createPartyCode`. The players who give the same code wait for each other, and play on one team. */
  party?: string | undefined;
  /** Called when the wait begins, and when its status changes. */
  onStatus?: ((status: QueueStatus) => void) | undefined;
}

/** The type of `matchmake`, which gives a client its types as `connect` does. */
export interface Matchmake {
  /** Gives the client the types of the `messages` that it declares. */
  <const Messages extends Declarations = NoMessages>(
    url: string | URL,
    options?: MatchmakeOptions<Messages>,
  ): Promise<Client<unknown, Messages>>;
  /** With `<typeof game>`, gives the client all the types of that game. */
  <TheGame extends { readonly name: string }>(
    url: string | URL,
    ...options: keyof MessagesOf<TheGame> extends never
      ? [options?: MatchmakeOptions]
      : [options: MatchmakeOptions<MessagesOf<TheGame>> & { messages: MessagesOf<TheGame> }]
  ): Promise<ClientOf<TheGame>>;
}

/**
 * Builds `matchmake` from a platform's way to open a client. The matchmaking queue is a room, which sends the match's URL in a
 * `primary` message (spec/queues.md).
 */
export function matchmaking(open: Open): Matchmake {
  async function matchmake(url: string | URL, given: MatchmakeOptions = {}): Promise<Client> {
    if (typeof given !== "object" || given === null)
      throw invalidArgument(`matchmake takes its options as an object, but got ${describeValue(given)}`);
    const { party, onStatus, ...options } = given;
    if (onStatus !== undefined && typeof onStatus !== "function")
      throw invalidArgument(`onStatus must be a function, but is ${describeValue(onStatus)}`);
    const checked = checkedOptions("connect", options);
    const request = requestOf("matchmake", url, options);
    const running = await rejoin(open, url, checked, request);
    if (running !== undefined) return running;
    const queue = await join(open, "connect", url, party === undefined ? options : withParty(options, party));
    let hasStatus = false;
    queue.onMessage((message) => {
      const status = readQueueStatus(message);
      if (status === undefined) return;
      hasStatus = true;
      onStatus?.(status);
    });
    const [match] = await (queue as Client).once("primary").finally(async () => {
      await queue.close();
      options.signal?.throwIfAborted();
    });
    // A queue that sends no status has ignored the party's code, and so has matched this player alone (QUEUE-12).
    if (party !== undefined && !hasStatus) throw withCode("unsupported", new Error("this server has no parties"));
    // The match's URL holds the room and the ticket to enter it. A client does not send its token to the new URL
    // (CONN-33).
    return join(
      open,
      "connect",
      resolveUrl(match, String(url)),
      { ...options, room: undefined, token: undefined },
      request,
    );
  }
  return matchmake as Matchmake;
}

function withParty(options: ConnectOptions, code: string): ConnectOptions {
  // The error does not quote the code, which can be a real one with a typing mistake.
  if (typeof code !== "string" || partySizeOf(code) === undefined)
    throw invalidArgument("party must be a code that createPartyCode has made");
  const pairs = options.options instanceof Map ? options.options : Object.entries(options.options ?? {});
  return { ...options, options: new Map<string, string>([...pairs, [PARTY_OPTION, code]]) };
}
