// Admission takes a client from its greeting to a place in a room. `runAdmission` is the whole sequence.
//
// The sequence awaits only where something is really pending. A server with no store, a synchronous `login` and a
// synchronous `onCreate` therefore sends `olleh` in the turn in which the greeting arrived. The client can close during
// any wait, so each step that follows a wait checks for that.

import type { Greeting } from "../../../protocol/greeting.ts";
import { isThenable } from "../../core/guard.ts";
import { isRefusal, Refusal } from "../../core/refusal.ts";
import type { Admission } from "../../transport/admission.ts";
import { type RoomRequest, readRoomRequest } from "../lobby/room-request.ts";
import { NO_SETTINGS } from "../lobby/room-settings.ts";
import { NoSuchMatch } from "../matchmaking/match.ts";
import { DEFAULT_ROOM, isRoomName, ROOM_NAME_RULE } from "../rooms/room-registry.ts";
import type { AdmissionHost, Applicant } from "./applicant.ts";
import { DRAINING } from "./drain.ts";
import { enterRoom, type Outcome } from "./enter-room.ts";
import { findRoom, loadRoomOrHandOff, NO_PLACE } from "./find-room.ts";
import { logIn } from "./login.ts";
import { placeInRoom } from "./place-in-room.ts";
import { checkEndedInStore, resumeSession, roomOfToken, wantsResume } from "./resume-handshake.ts";

/**
 * Answers a client's greeting. The client ends up resumed, in a room, watching the list of rooms, refused, or handed off
 * to another node. The promise never rejects.
 */
export async function runAdmission(host: AdmissionHost, client: Applicant, greeting: Greeting): Promise<void> {
  const { context, roomRegistry, sessions } = host;
  const { info } = client;
  const requestedRoom = greeting.options.get("room") || info.room || DEFAULT_ROOM;
  if (client.isClosed) return;

  try {
    // 1. Resume the session that the greeting's token names, if there is one. A node that has logged the client in and
    // then handed it off has tried that already.
    if (!info.hasLoggedIn && wantsResume(client, greeting)) {
      const attempt = resumeSession(sessions, client, greeting);
      let outcome = isThenable(attempt) ? await attempt : attempt;
      const tokenRoom = outcome === "unknown" && roomRegistry.loader !== undefined ? roomOfToken(greeting) : undefined;
      if (isRoomName(tokenRoom)) {
        // The player can be in a room that is only in the store, or on another node.
        await loadRoomOrHandOff(host, client, tokenRoom);
        outcome = await resumeSession(sessions, client, greeting);
        if (outcome === "unknown") outcome = await checkEndedInStore(sessions, client, greeting);
      }
      // The old player's `onLeave` runs in a microtask. Waiting for it puts it before the new player's `onJoin`.
      if (outcome === "ended") await Promise.resolve();
      if (outcome === "answered" || client.isClosed) return;
    }

    // 2. Read what the client asks of the lobby, if anything.
    const request = readRoomRequest(greeting);
    if (typeof request === "string") {
      client.refuse(request);
      return;
    }

    // 3. Log in. The game's `login` can refuse the client, or choose its name, its account and its room.
    const login = info.admission ?? logIn(roomRegistry, client, greeting, requestedRoom);
    const admission = isThenable(login) ? await login : login;
    if (client.isClosed) return;

    // 4. Find the room, and enter it.
    const entering = typeof admission === "string" ? admission : goToRoom(host, client, greeting, admission, request);
    const refusal = isThenable(entering) ? await entering : entering;
    if (refusal !== undefined) client.refuse(refusal);
  } catch (error) {
    if (error instanceof NoSuchMatch || isRefusal(error)) {
      client.refuse(isRefusal(error) ? error : new Refusal("no-such-room", error.message));
      return;
    }
    const message = `could not admit a player to room ${requestedRoom}`;
    context.log({ level: "error", message, error, room: requestedRoom });
    client.refuse("the server failed to admit you");
  }
}

function goToRoom(
  host: AdmissionHost,
  client: Applicant,
  greeting: Greeting,
  admission: Admission,
  request: RoomRequest | undefined,
): Outcome | Promise<Outcome> {
  if (!isRoomName(admission.room)) return ROOM_NAME_RULE;
  if (request?.kind === "list") return watchList(host, client, admission, request);
  if (request !== undefined) return placeInRoom(host, client, greeting, request, admission);
  if (host.drain.refusesToOpen(admission)) return DRAINING;
  const enter = (found: Awaited<typeof finding>): Outcome | Promise<Outcome> =>
    found === undefined ? NO_PLACE : enterRoom(host, client, greeting, { ...found, admission });
  const finding = findRoom(host, client, admission, NO_SETTINGS);
  return isThenable(finding) ? finding.then(enter) : enter(finding);
}

function watchList(
  { roomRegistry }: AdmissionHost,
  client: Applicant,
  { room }: Admission,
  request: RoomRequest,
): Outcome {
  const { name } = roomRegistry.gameContextOf(room).game.hooks;
  client.stream.accept({ name, options: new Map([["roomList", "1"]]) }, () => {
    const watch = roomRegistry.lobby.watchers.add(client.stream, roomRegistry.prefixOf(room), request.filter);
    client.attachWatch(watch);
    watch.wake();
  });
  return undefined;
}
