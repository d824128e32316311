// The last step of admission: the room decides whether it takes the client, and as which player.

import type { Greeting } from "../../../protocol/greeting.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Admission } from "../../transport/admission.ts";
import { type Identity, LivePlayer } from "../players/live-player.ts";
import { PlayerLink } from "../players/player-link.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import { runAdmitHook } from "./admit-hook.ts";
import type { AdmissionHost, Applicant } from "./applicant.ts";
import { DRAINING } from "./drain.ts";
import type { FoundRoom } from "./find-room.ts";
import { journalFor, offerResume } from "./resume-handshake.ts";
import { isSuperseded, noteGreeting, playerToTakeOver, takeOver } from "./takeover.ts";

/** A client at the door of a room. */
export interface Entry extends FoundRoom {
  readonly admission: Admission;
  /** What the client has asked of the lobby, if anything. */
  readonly lobby?: {
    readonly invitation: string | undefined;
    readonly isTakeoverOnly: boolean;
    readonly hasCreatedRoom: boolean;
  };
}

/** The reason for refusing the client, or undefined if it has been answered or has closed. */
export type Outcome = string | Refusal | undefined;

/** Lets a client into a room, or says why it cannot come in. Returns a promise only if it has to wait for a hook. */
export function enterRoom(
  host: AdmissionHost,
  client: Applicant,
  greeting: Greeting,
  entry: Entry,
): Outcome | Promise<Outcome> {
  const { room, id } = entry;
  const decide = (): Decision => decisionFor(host, client, greeting, entry);
  const carryOut = (decision: Decision): Outcome => {
    if (decision instanceof Refusal) return decision;
    const options = lobbyOptions(entry);
    if (decision instanceof LivePlayer) takeOver(host.sessions, client, greeting, room, decision, options);
    else joinAsNewPlayer(host, client, greeting, room, decision, options);
    return undefined;
  };
  const first = decide();
  if (first instanceof Refusal || first instanceof LivePlayer) return carryOut(first);
  const departure = room.presence.leaveBefore(first);
  if (departure !== undefined) return departure.then(() => enterRoom(host, client, greeting, entry));
  if (room.context.game.hooks.admit === undefined) return carryOut(first);
  // The hook can have to wait for its turn, and the room can change meanwhile.
  let latest: Decision = first;
  const candidate = (): Identity | undefined => {
    latest = decide();
    return latest instanceof Refusal || latest instanceof LivePlayer ? undefined : { ...latest, id };
  };
  return runAdmitHook(room, candidate, (refusal) => refusal ?? carryOut(room.isClosed ? decide() : latest));
}

/** A reason to refuse the client, the player that it takes over, or who it is as a new player. */
type Decision = Refusal | LivePlayer | Identity;

function decisionFor(host: AdmissionHost, client: Applicant, greeting: Greeting, entry: Entry): Decision {
  const { room, id, admission, lobby } = entry;
  const { seating } = room.lifecycle;
  if (room.isClosed || client.isClosed) return new Refusal("no-such-room", `the room ${room.name} has closed`);
  const identity: Omit<Identity, "id"> | undefined = seating === undefined ? admission : seating.holderOf(admission);

  const own = playerToTakeOver(host.sessions, room, greeting, identity ?? admission);
  if (own !== undefined)
    return isSuperseded(greeting, own)
      ? new Refusal("superseded", "this account is playing on another connection")
      : own;
  if (lobby?.isTakeoverOnly) return new Refusal("no-player", `you have no player in the room ${room.name}`);

  if (identity === undefined)
    return new Refusal("room-private", "a match takes only the players that its queue has sent");
  if (room.invitation !== undefined && lobby?.invitation !== room.invitation)
    return new Refusal("room-private", `the room ${room.name} is private, and needs its invitation code`);
  // A seat in a match is kept for its player, whatever the game does with the room.
  if (identity.seat === undefined) {
    // Only a queue knows whether an account has a seat in one of its matches, so it refuses the others itself.
    const mayHaveSeat = identity.account !== undefined && host.roomRegistry.isMadeByQueues(room.name);
    if (host.drain.refusesNewPlayers && !mayHaveSeat) return new Refusal("refused", DRAINING);
    // A game can lock a room in `onCreate`, which must not keep out the client that is creating it.
    if (room.locked && !lobby?.hasCreatedRoom) return new Refusal("room-locked", `the room ${room.name} is locked`);
    if (room.players.size >= room.maxPlayers) return new Refusal("room-full", `the room ${room.name} is full`);
  }
  return { ...identity, id, name: identity.name || `guest${id}` };
}

/** Sends `olleh`. The player joins its room before any further message from the client is handled. */
function joinAsNewPlayer(
  { sessions, drain }: AdmissionHost,
  client: Applicant,
  greeting: Greeting,
  room: LiveRoom,
  identity: Identity,
  options: readonly [string, string][],
): void {
  if (identity.seat !== undefined) {
    for (const other of room.players)
      if (other.seat === identity.seat) other.kick("your seat has been taken on another connection");
  }
  const journal = journalFor(sessions, client, greeting, room.context);
  const player = new LivePlayer(room.context, room, new PlayerLink(room.context, client.stream, journal), identity);
  const resumeOptions = journal === undefined ? [] : offerResume(sessions, player);
  noteGreeting(greeting, player, drain.refusesNewPlayers ? DRAINING : undefined);
  client.stream.accept(player.olleh([...resumeOptions, ...options]), () => {
    client.attach(player, "joined from");
    room.join(player);
  });
}

function lobbyOptions({ lobby }: Entry): [string, string][] {
  return lobby === undefined ? [] : [["roomJoin", lobby.hasCreatedRoom ? "created" : "joined"]];
}
