// What the directory knows of a listed room. In a cluster an entry goes to the other nodes as JSON.

import { createHash } from "node:crypto";
import type { Listing, RoomInfo } from "../../core/api/lobby.ts";
import type { SettingValues } from "./room-settings.ts";

/** An entry is written again at each join, so a larger room's entry leaves out its accounts. */
const MAX_ACCOUNTS = 100;

export interface RoomEntry {
  /** The key of the room's inner game and a slash, or empty for the main game. */
  readonly prefix: string;
  readonly players: number;
  /** Undefined if there is no limit. */
  readonly maxPlayers: number | undefined;
  readonly isLocked: boolean;
  readonly listing: Listing;
  /** The digest of the room's options. The options themselves can be secret. */
  readonly options: string;
  /** The digests of the players' accounts, by which a client that comes again is led back to its player. */
  readonly accounts: readonly string[];
}

/** The parts of a `LiveRoom` that its entry is made from. */
export interface ListableRoom {
  readonly name: string;
  readonly maxPlayers: number;
  readonly players: ReadonlySet<{ readonly account: string | undefined }>;
  readonly settings: { readonly values: SettingValues };
}

/** Returns undefined for a room that is not listed. */
export function entryOf({ settings, players, maxPlayers }: ListableRoom, prefix: string): RoomEntry | undefined {
  const { listing, invitation, isLocked = false, options } = settings.values;
  if (listing === undefined || invitation !== undefined) return undefined;
  const accounts = players.size > MAX_ACCOUNTS ? [] : [...players].flatMap(({ account }) => account ?? []);
  return {
    prefix,
    players: players.size,
    maxPlayers: Number.isFinite(maxPlayers) ? maxPlayers : undefined,
    isLocked,
    listing,
    options: digestOf(options),
    accounts: accounts.map(digestOf),
  };
}

/** Returns the part of an entry that clients may see. */
export function infoOf(name: string, { players, maxPlayers, listing, isLocked }: RoomEntry): RoomInfo {
  const info = { name, players, maxPlayers: maxPlayers ?? Number.POSITIVE_INFINITY, listing };
  return isLocked ? { ...info, locked: true } : info;
}

/** Returns a short text that is the same for equal JSON values, whatever the order of their keys. */
export function digestOf(value: unknown): string {
  const json = JSON.stringify([value], (_key, part) => {
    const isObject = typeof part === "object" && part !== null && !Array.isArray(part);
    return isObject ? Object.fromEntries(Object.entries(part).sort(([one], [other]) => (one < other ? -1 : 1))) : part;
  });
  return createHash("sha256").update(json).digest("base64url").slice(0, 16);
}
