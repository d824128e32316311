// `connect`, and the functions that let the server choose the room (spec/lobby.md). Node.js, browsers and the test server
// each pass in their own way to open a client.

import { invalidArgument } from "../../protocol/errors.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import { WireError } from "../../protocol/wire-error.ts";
import { writeJson } from "../core/call-json.ts";
import { normalizeInvitation } from "../core/invitation.ts";
import { checkOptions } from "../core/options.ts";
import { parseUrl } from "../core/url.ts";
import type { ConnectOptions } from "./client.ts";
import { JOIN_OPTIONS, type Open, type OpenOptions } from "./connect.ts";
import type { LiveClient } from "./live-client.ts";
import type { LobbyOptions } from "./lobby-options.ts";
import { type SavedSession, SavedSessions } from "./saved-session.ts";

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

/** Makes the public function of this name. Its type gives the client the game's types, which `LiveClient` does not know. */
export function joinFunction<Public>(open: Open, name: JoinName): Public {
  return ((url: string | URL, options?: AnyJoinOptions) => join(open, name, url, options)) as Public;
}

/** Implements one of the public functions. `savedAs` replaces the identity under which `keepSession` saves the session. */
export async function join(
  open: Open,
  name: JoinName,
  url: string | URL,
  given: AnyJoinOptions = {},
  savedAs?: string,
): Promise<LiveClient> {
  const options = checkedOptions(name, given);
  if (!given.keepSession) return open(url, options);
  const request = savedAs ?? requestOf(name, url, given);
  // A session that the same call has started is in a room that only the server knew of.
  const former =
    name === "createRoom" || name === "joinOrCreate" ? await rejoin(open, url, options, request) : undefined;
  if (former !== undefined) return former;

  const target = parseUrl(url, given.encoding);
  const saved = new SavedSessions(given.keepSession, target.url.host);
  const sessions = saved.read();
  const earlier =
    sessions.find((session) => session.request === request) ??
    sessions.find((session) => isFor(session, target.room, given));
  const client = await open(url, { ...options, takeover: earlier?.token });
  saved.follow(client, request, earlier?.token);
  return client;
}

/** Checks a public function's options, and turns resuming on by default. */
export function checkedOptions(name: JoinName, given: AnyJoinOptions): OpenOptions {
  const known = { ...JOIN_OPTIONS, messages: true, tls: true, keepSession: true, ...JOIN_FUNCTIONS[name].options };
  checkOptions<object>(name, given, known);
  if (given.keepSession && given.resume === false)
    throw invalidArgument("keepSession needs resuming, so resume cannot be false");
  return { ...given, resume: given.resume ?? true, lobby: lobbyPairsOf(name, given) };
}

/** Returns a text that is the same for two calls that ask for the same. */
export function requestOf(name: JoinName | "matchmake", url: string | URL, options: AnyJoinOptions): string {
  const target = parseUrl(url, options.encoding);
  const { roomOptions, filter, invitation, private: isPrivate } = options;
  return JSON.stringify([name, target.label, options.room || target.room, roomOptions, filter, invitation, isPrivate]);
}

/** Takes over the player of the session that was saved for a request. Resolves to undefined if there is none. */
export async function rejoin(
  open: Open,
  url: string | URL,
  options: OpenOptions,
  request: string,
): Promise<LiveClient | undefined> {
  if (!options.keepSession) return undefined;
  const saved = new SavedSessions(options.keepSession, parseUrl(url, options.encoding).url.host);
  const session = saved.read().find((candidate) => candidate.request === request);
  if (session === undefined) return undefined;
  // A page that is still in the room has not been reloaded, so it wants another room.
  if (options.lobby?.roomJoin !== "any" && options.lobby !== undefined && saved.isInUse(session)) return undefined;
  try {
    const client = await open(url, {
      ...options,
      room: session.room,
      takeover: session.token,
      lobby: { roomJoin: "takeover" },
    });
    saved.follow(client, request, session.token);
    return client;
  } catch (error) {
    if (error instanceof WireError && error.code === "refused") return undefined;
    throw error;
  }
}

/** Whether a call names the room of a session that another call has started. */
function isFor(session: SavedSession, urlRoom: string, { room, invitation }: AnyJoinOptions): boolean {
  if (invitation) return normalizeInvitation(String(invitation)) === session.invitation;
  return room ? room === session.room : urlRoom === session.path || urlRoom === session.room;
}

function lobbyPairsOf(name: JoinName, options: AnyJoinOptions): OpenOptions["lobby"] {
  const { roomJoin } = JOIN_FUNCTIONS[name];
  if (roomJoin === undefined) return undefined;
  return {
    roomJoin: options.private ? "private" : roomJoin,
    roomOptions: jsonOf(options.roomOptions, "roomOptions"),
    roomFilter: jsonOf(options.filter, "filter"),
    // A link that lacks its code must not lead to the default room.
    invitation: Object.hasOwn(options, "invitation") ? (options.invitation ?? "") : undefined,
  };
}

export function jsonOf(value: unknown, name: string): string | undefined {
  return value === undefined ? undefined : writeJson(value, name, invalidArgument);
}
