// `connect`, and the functions that let the server choose the room (spec/lobby.md). Node.js, browsers and the test server
// each pass in their own way to open a client.

import { invalidArgument } from "../../protocol/errors.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import { writeJson } from "../core/call-json.ts";
import { checkOptions } from "../core/options.ts";
import { parseUrl } from "../core/url.ts";
import type { ConnectOptions } from "./client.ts";
import { JOIN_OPTIONS, type Open, type OpenOptions } from "./connect.ts";
import type { LiveClient } from "./live-client.ts";
import type { LobbyOptions } from "./lobby-options.ts";
import { SavedSessions } from "./saved-session.ts";

export type JoinName = "connect" | keyof LobbyOptions;
export type AnyJoinOptions = ConnectOptions<Declarations> &
  LobbyOptions["joinRoom"] &
  LobbyOptions["createRoom"] &
  LobbyOptions["joinOrCreate"];

/** For each function, its value of `roomJoin` and its further options. */
export const JOIN_FUNCTIONS = {
  connect: { roomJoin: undefined, options: {} },
  joinRoom: { roomJoin: "existing", options: { invitation: true } },
  createRoom: { roomJoin: "new", options: { roomOptions: true, private: true } },
  joinOrCreate: { roomJoin: "any", options: { roomOptions: true, filter: true } },
} as const;

/** Implements one of the public functions: it checks the options, and turns resuming on by default. */
export async function join(
  open: Open,
  name: JoinName,
  url: string | URL,
  given: AnyJoinOptions = {},
): Promise<LiveClient> {
  const known = { ...JOIN_OPTIONS, messages: true, tls: true, keepSession: true, ...JOIN_FUNCTIONS[name].options };
  checkOptions<object>(name, given, known);
  const options: OpenOptions = { ...given, resume: given.resume ?? true, lobby: lobbyPairsOf(name, given) };
  if (!given.keepSession) return open(url, options);
  if (!options.resume) throw invalidArgument("keepSession needs resuming, so resume cannot be false");

  const target = parseUrl(url, given.encoding);
  const room = given.room || target.room;
  const saved = new SavedSessions(given.keepSession, target.url.host);
  const request = JSON.stringify([target.label, room, options.lobby]);
  const sessions = saved.read();
  // A session that the same call has started is in a room that only the server knew of.
  const repeated = sessions.find((session) => session.request === request);
  const earlier = repeated ?? sessions.find((session) => isFor(session, room, given.invitation));
  let client: LiveClient | undefined;
  if (repeated !== undefined && (name === "createRoom" || name === "joinOrCreate"))
    client = await takeOver(open, url, options, repeated);
  client ??= await open(url, { ...options, takeover: earlier?.token });
  saved.follow(client, request);
  return client;
}

/** Makes the public function of this name. Its type gives the client the game's types, which `LiveClient` does not know. */
export function joinFunction<Public>(open: Open, name: JoinName): Public {
  return ((url: string | URL, options?: AnyJoinOptions) => join(open, name, url, options)) as Public;
}

/** Resolves to undefined if the session's player is gone. */
export function takeOver(
  open: Open,
  url: string | URL,
  options: OpenOptions,
  { room, token }: { room: string; token: string },
): Promise<LiveClient | undefined> {
  return open(url, { ...options, room, takeover: token, lobby: { roomJoin: "takeover" } }).catch((error) => {
    if (error?.code === "refused") return undefined;
    throw error;
  });
}

/** The room in a URL can start with a sub-path, which only the server can tell from the room's name. */
function isFor(session: { room: string; invitation?: string }, room: string, invitation: string | undefined): boolean {
  return invitation === undefined ? `/${room}`.endsWith(`/${session.room}`) : invitation === session.invitation;
}

function lobbyPairsOf(name: JoinName, options: AnyJoinOptions): OpenOptions["lobby"] {
  const { roomJoin } = JOIN_FUNCTIONS[name];
  if (roomJoin === undefined) return undefined;
  return {
    roomJoin: options.private ? "private" : roomJoin,
    roomOptions: jsonOf(options.roomOptions, "roomOptions"),
    roomFilter: jsonOf(options.filter, "filter"),
    invitation: options.invitation,
  };
}

export function jsonOf(value: unknown, name: string): string | undefined {
  return value === undefined ? undefined : writeJson(value, name, invalidArgument);
}
