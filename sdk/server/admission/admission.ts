// Admission takes a client from its greeting to a place in a room. `runAdmission` is the whole sequence.
//
// The sequence awaits only where something is really pending. A server with no store, a synchronous `login` and a
// synchronous `onCreate` therefore sends `olleh` in the turn in which the greeting arrived. The client can close during
// any wait, so each step that follows a wait checks for that.

import type { Greeting } from "../../../protocol/greeting.ts";
import { Connection } from "../../connection/connection.ts";
import { isThenable } from "../../core/guard.ts";
import type { Admission } from "../../transport/admission.ts";
import type { ServerContext } from "../context.ts";
import { NoSuchMatch } from "../matchmaking/match.ts";
import { LivePlayer } from "../players/live-player.ts";
import { PlayerLink } from "../players/player-link.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import { DEFAULT_ROOM, isRoomName, ROOM_NAME_RULE, type RoomRegistry } from "../rooms/room-registry.ts";
import type { Applicant } from "./applicant.ts";
import { logIn } from "./login.ts";
import type { ResumableSessions } from "./resumable-sessions.ts";
import { journalFor, offerResume, resumeSession, roomOfToken } from "./resume-handshake.ts";

/** The parts of a `GameHost` that admission uses. */
export interface AdmissionHost {
  readonly context: ServerContext;
  readonly roomRegistry: RoomRegistry;
  readonly sessions: ResumableSessions;
  nextPlayerId(): number;
}

/**
 * Answers a client's greeting. The client ends up resumed, joined, refused, or handed off to another node.
 * The promise never rejects.
 */
export async function runAdmission(host: AdmissionHost, client: Applicant, greeting: Greeting): Promise<void> {
  const { context, roomRegistry, sessions } = host;
  const { info, stream } = client;
  const store = context.groupCommit?.store;

  // 1. Read the greeting. A player on a gathered link cannot resume, since its stay ends with its connection to the
  // proxy.
  const requestedRoom = greeting.options.get("room") || info.room || DEFAULT_ROOM;
  const wantsResume = stream instanceof Connection && greeting.options.has("resume");
  // This is set if another node has logged the client in and then handed it off. Steps 2 and 3 are then skipped.
  let admission: Admission | string | undefined = info.admission;
  if (client.isClosed) return;

  try {
    // 2. Resume the session that the greeting's token names, if there is one.
    if (admission === undefined && wantsResume) {
      const attempt = resumeSession(sessions, client, greeting);
      let outcome = isThenable(attempt) ? await attempt : attempt;
      const tokenRoom = outcome === "unknown" && store !== undefined ? roomOfToken(greeting) : undefined;
      if (isRoomName(tokenRoom)) {
        // The player can be in a room that is only in the store, or on another node.
        await loadRoomOrHandOff(roomRegistry, client, tokenRoom, undefined);
        outcome = await resumeSession(sessions, client, greeting);
      }
      // The old player's `onLeave` runs in a microtask. Waiting for it puts it before the new player's `onJoin`.
      if (outcome === "ended") await Promise.resolve();
      if (outcome === "answered" || client.isClosed) return;
    }

    // 3. Log in. The game's `login` can refuse the client, or choose its name and its room.
    if (admission === undefined) {
      const login = logIn(roomRegistry, client, greeting, requestedRoom);
      admission = isThenable(login) ? await login : login;
      if (client.isClosed) return;
    }
    if (typeof admission === "string") {
      client.refuse(admission);
      return;
    }
    if (!isRoomName(admission.room)) {
      client.refuse(ROOM_NAME_RULE);
      return;
    }

    // 4. Find, create or load the room, or hand the client off to the node that has it. Then take an id for the player.
    let room: LiveRoom | undefined;
    let id = 0;
    if (store === undefined) {
      const closing = roomRegistry.whenClosed(admission.room);
      if (closing !== undefined) await closing;
      if (client.isClosed) return;
      room = roomRegistry.open(admission.room, stream.source);
      // A room whose `onCreate` fails closes, and step 5 refuses the client for that reason.
      if (room?.lifecycle.creating !== undefined) await room.lifecycle.creating.catch(() => {});
      id = host.nextPlayerId();
    } else if (await loadRoomOrHandOff(roomRegistry, client, admission.room, admission)) {
      id = await store.nextPlayerId();
      // The room can have been unloaded while the store was asked for the id.
      room = await loadRoomOrHandOff(roomRegistry, client, admission.room, admission);
    }
    if (client.isClosed) return;
    if (room === undefined) {
      client.refuse("the server has no place for another room");
      return;
    }

    // 5. Take a seat. The room refuses the client if it has closed, is full, or is a match that has no seat for it.
    const identity = room.seatFor(admission);
    if (typeof identity === "string") {
      client.refuse(identity);
      return;
    }
    const journal = wantsResume ? journalFor(sessions, greeting, room.context) : undefined;
    const link = new PlayerLink(room.context, stream, journal);
    const player = new LivePlayer(room.context, room, link, { ...identity, id, name: identity.name || `guest${id}` });

    // 6. Send `olleh`. The player joins its room before any further message from the client is handled.
    const resumeOptions = journal === undefined ? [] : offerResume(sessions, player);
    stream.accept(player.olleh(resumeOptions), () => {
      client.attach(player, "joined from");
      player.room.join(player);
    });
  } catch (error) {
    if (error instanceof NoSuchMatch) {
      client.refuse(error.message);
      return;
    }
    const message = `could not admit a player to room ${requestedRoom}`;
    context.log({ level: "error", message, error, room: requestedRoom });
    client.refuse("the server failed to admit you");
  }
}

/**
 * Loads a room from the store. If another node has the room, the client is handed off to that node, and its session
 * here closes. Resolves to undefined in that case, and also if there is no such room or no place for it.
 *
 * `admission` is undefined for a client that only looks for its old session. No room is created for such a client.
 */
async function loadRoomOrHandOff(
  { loader }: RoomRegistry,
  client: Applicant,
  name: string,
  admission: Admission | undefined,
): Promise<LiveRoom | undefined> {
  const { info, stream } = client;
  const mustExist = admission === undefined;
  // The other node can be unreachable. The loop then asks again, since the room moves when that node's lease ends.
  while (!client.isClosed) {
    const found = await loader?.locate(name, mustExist, mustExist ? undefined : stream.source);
    if (found === undefined || !("node" in found)) return found;
    if (await info.passOn?.(found, admission)) stream.session.abandon("it has been passed on to another node");
  }
  return undefined;
}
