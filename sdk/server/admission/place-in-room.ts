// Admission for a client that has asked the lobby for a room (`roomJoin` in spec/lobby.md). Like admission.ts, it awaits
// only what is really pending before it creates a room, so that the time is charged to the client that has asked.

import type { Greeting } from "../../../protocol/greeting.ts";
import { deferred } from "../../core/deferred.ts";
import { isThenable } from "../../core/guard.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Admission } from "../../transport/admission.ts";
import { digestOf } from "../lobby/room-entry.ts";
import { passes } from "../lobby/room-filter.ts";
import { newInvitation, randomRoomName, roomOfInvitation } from "../lobby/room-names.ts";
import { checkRoomOptions } from "../lobby/room-options.ts";
import { hasOwnPlayer, isWanted, type Pick, type Wish } from "../lobby/room-picker.ts";
import type { RoomRequest } from "../lobby/room-request.ts";
import type { SettingValues } from "../lobby/room-settings.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import { DEFAULT_ROOM, isRoomName, ROOM_NAME_RULE } from "../rooms/room-registry.ts";
import type { AdmissionHost, Applicant } from "./applicant.ts";
import { DRAINING } from "./drain.ts";
import { enterRoom, type Outcome } from "./enter-room.ts";
import { type FoundRoom, findRoom, NO_PLACE } from "./find-room.ts";
import { logIn } from "./login.ts";

/** A client that so many rooms have not taken gets a room of its own. */
const MAX_MISSES = 16;
const NO_INVITED_ROOM = new Refusal("bad-invitation", "no room has this invitation code");

/**
 * For the settings that a room is created with, a promise that its creator has entered or been refused. Other clients wait
 * for that, so that the creator is the first player and never finds its room full.
 */
const CREATORS = new WeakMap<SettingValues, Promise<void>>();

/** A client can cause the warning about a filter at will, so each game gets it once. */
const WARNED_GAMES = new WeakSet<object>();

/** The room that a client is to try. */
interface Choice {
  readonly name: string;
  /** What the room is created with if it is missing. Undefined if it must exist. */
  readonly settings?: SettingValues | undefined;
  /** Whether the picker has guessed this room, so that another can be tried in its place. */
  readonly isGuess?: boolean;
}

/** How far the search has come. It is JSON, and goes to another node in the `Admission`. */
interface Search {
  /** The room that the login has admitted the client to, which can stand for all the rooms of a game. */
  readonly asked: string;
  /** The result of the game's `roomOptions` schema. */
  readonly options: unknown;
  readonly missed: string[];
  choice: Choice | undefined;
}

/** Finds or creates the room that a client has asked for, and lets the client in. */
export async function placeInRoom(
  host: AdmissionHost,
  client: Applicant,
  greeting: Greeting,
  request: RoomRequest,
  admission: Admission,
): Promise<Outcome> {
  const { roomRegistry } = host;
  let search = client.info.search as Search | undefined;
  if (search === undefined) {
    const asked = admission.room;
    const mayCreate = request.kind !== "existing" && request.kind !== "takeover";
    if (mayCreate && roomRegistry.isMadeByQueues(asked)) return `the room ${asked} belongs to a matchmaking queue`;
    const { game } = roomRegistry.gameContextOf(asked);
    const checking = mayCreate ? checkRoomOptions(game, request.options) : { value: undefined };
    const checked = isThenable(checking) ? await checking : checking;
    if (checked.problem !== undefined) return new Refusal("invalid-options", checked.problem);
    search = { asked, options: checked.value, missed: [], choice: undefined };
  }
  return new Placement(host, client, greeting, request, admission, search).run();
}

/** One client's search for a room on this node. */
class Placement {
  private readonly host: AdmissionHost;
  private readonly client: Applicant;
  private readonly greeting: Greeting;
  private readonly request: RoomRequest;
  private readonly admission: Admission;
  private readonly search: Search;
  private readonly wish: Wish;
  /** The seat that the picker has reserved for the current choice. */
  private pick: Pick | undefined;

  constructor(
    host: AdmissionHost,
    client: Applicant,
    greeting: Greeting,
    request: RoomRequest,
    admission: Admission,
    search: Search,
  ) {
    const { game } = host.roomRegistry.gameContextOf(search.asked);
    const { account } = admission;
    this.host = host;
    this.client = client;
    this.greeting = greeting;
    this.request = request;
    this.admission = admission;
    this.search = search;
    this.wish = {
      prefix: host.roomRegistry.prefixOf(search.asked),
      filter: request.filter,
      options: request.options === undefined ? undefined : digestOf(search.options),
      account: account === undefined || game.playersPerAccount > 1 ? undefined : digestOf(account),
      maxPlayers: game.maxPlayers,
    };
  }

  async run(): Promise<Outcome> {
    const { search, client } = this;
    // A choice that another node has made has been through the login already.
    let isApproved = search.choice !== undefined && client.info.admission !== undefined;
    while (!client.isClosed) {
      const choice = search.choice ?? this.choose();
      if (typeof choice === "string") return choice;
      search.choice = choice;
      const tried = deferred<void>();
      if (choice.settings !== undefined) CREATORS.set(choice.settings, tried.promise);
      try {
        const { refusal, isFinal } = await this.tryRoom(choice, isApproved);
        if (refusal === undefined || isFinal || !choice.isGuess) return refusal;
      } finally {
        this.releasePick();
        tried.resolve();
      }
      search.missed.push(choice.name);
      search.choice = undefined;
      isApproved = false;
    }
    return undefined;
  }

  /** Applies the table in spec/lobby.md. Returns a string with the reason where that table gives no room. */
  private choose(): Choice | string {
    const { asked, options, missed } = this.search;
    const { kind, invitation } = this.request;
    const { prefix } = this.wish;
    const isDefaultRoom = prefix === "" ? asked === DEFAULT_ROOM : asked === prefix || `${asked}/` === prefix;
    const isWholeGame = isDefaultRoom && !this.admission.isRoomFixed;
    if (kind === "existing" || kind === "takeover")
      return { name: isWholeGame && invitation !== undefined ? roomOfInvitation(prefix, invitation) : asked };
    if (kind === "private") {
      if (!isWholeGame) return `the room ${asked} cannot be private, because the server names each private room`;
      const code = newInvitation();
      return { name: roomOfInvitation(prefix, code), settings: { options, invitation: code } };
    }
    if (!isWholeGame) return { name: asked, settings: { options } };
    const settings = { options, listing: Object.freeze({}) };
    if (kind === "new" || missed.length >= MAX_MISSES) return { name: randomRoomName(prefix), settings };
    this.pick = this.host.roomRegistry.lobby.picker.pick(this.wish, missed);
    return { name: this.pick.name, settings: this.pick.isNew ? settings : undefined, isGuess: true };
  }

  /** `isFinal` means that another room would refuse the client for the same reason. */
  private async tryRoom(choice: Choice, isApproved: boolean): Promise<{ refusal: Outcome; isFinal?: boolean }> {
    const { host, client, request } = this;
    const approval = isApproved ? this.admission : this.logInTo(choice.name);
    const admission = isThenable(approval) ? await approval : approval;
    if (typeof admission === "string") return { refusal: admission, isFinal: choice.settings !== undefined };
    if (client.isClosed) return { refusal: undefined };
    if (host.drain.refusesToOpen(admission)) return { refusal: DRAINING, isFinal: true };
    const found = await findRoom(host, client, { ...admission, search: this.search }, choice.settings);
    const initial = found?.room.settings.initial;
    if (initial !== undefined && initial !== choice.settings) await CREATORS.get(initial);
    this.releasePick();
    if (found !== undefined) {
      const result = await this.enter(choice, admission, found);
      if (result.refusal !== undefined && choice.isGuess) this.noteSizeOf(found.room);
      return result;
    }
    if (choice.settings !== undefined) return { refusal: NO_PLACE, isFinal: true };
    return {
      refusal:
        request.invitation === undefined
          ? new Refusal("no-such-room", `there is no room ${choice.name}`)
          : NO_INVITED_ROOM,
    };
  }

  /** A login that looks at the room has to approve the one that the client really enters. */
  private logInTo(name: string): Admission | string | Promise<Admission | string> {
    const { host, client, greeting, admission } = this;
    if (!isRoomName(name)) return ROOM_NAME_RULE;
    if (name === admission.room || !admission.dependsOnRoom) return { ...admission, room: name };
    const login = logIn(host.roomRegistry, client, greeting, name);
    const check = (again: Admission | string): Admission | string =>
      typeof again === "string" || again.room === name ? again : `the login does not admit you to the room ${name}`;
    return isThenable(login) ? login.then(check) : check(login);
  }

  private async enter(
    choice: Choice,
    admission: Admission,
    found: FoundRoom,
  ): Promise<{ refusal: Outcome; isFinal?: boolean }> {
    const { host, client, greeting, request } = this;
    const { room } = found;
    const hasCreatedRoom = room.settings.initial === choice.settings;
    if (!hasCreatedRoom) {
      const entry = host.roomRegistry.lobby.directory.entries.get(room.name);
      if (choice.isGuess && !(entry && (isWanted(entry, this.wish) || hasOwnPlayer(entry, this.wish))))
        return { refusal: "the room has changed" };
      if (request.kind === "new" || request.kind === "private")
        return { refusal: new Refusal("room-exists", `the room ${room.name} exists already`) };
      // The private room has closed, and somebody has made a public one with its name.
      if (request.invitation && room.invitation === undefined) return { refusal: NO_INVITED_ROOM };
    }
    const invitation = hasCreatedRoom ? room.invitation : request.invitation;
    const lobby = { invitation, hasCreatedRoom, isTakeoverOnly: request.kind === "takeover" };
    try {
      return {
        refusal: await enterRoom(host, client, greeting, { ...found, admission, lobby }),
        isFinal: hasCreatedRoom,
      };
    } finally {
      // A client that has not got in must not leave an empty room in the list.
      if (hasCreatedRoom && !room.hasHadPlayer) room.close();
      else if (hasCreatedRoom && choice.isGuess) this.warnIfUnfindable(room);
    }
  }

  /** Clients with the same filter would each get a room of their own, which the game's author should hear of. */
  private warnIfUnfindable({ listing = {}, name, context }: LiveRoom): void {
    const { filter } = this.request;
    if (filter === undefined || passes(listing, filter) || WARNED_GAMES.has(context.game)) return;
    WARNED_GAMES.add(context.game);
    const message = `joinOrCreate has made the room ${name}, whose listing does not pass the client's filter, so the next such client will not find it: pass roomOptions from which the game makes such a listing`;
    context.log({ level: "warn", message, room: name });
  }

  /** A room that has refused a client with only one player in it may have had a reason other than its size. */
  private noteSizeOf({ players, maxPlayers }: LiveRoom): void {
    const size = players.size > 1 ? Math.min(players.size, maxPlayers) : maxPlayers;
    this.host.roomRegistry.lobby.picker.noteSize(this.wish, size);
  }

  private releasePick(): void {
    this.pick?.release(this.client.isClosed);
    this.pick = undefined;
  }
}
