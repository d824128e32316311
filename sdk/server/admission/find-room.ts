// The step of admission that gets hold of a room: in memory, in the store, or on another node.

import type { Admission } from "../../transport/admission.ts";
import type { SettingValues } from "../lobby/room-settings.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import type { AdmissionHost, Applicant } from "./applicant.ts";

export const NO_PLACE = "the server has no place for another room";

/** A room in this process, and the id that a new player in it would get. */
export interface FoundRoom {
  readonly room: LiveRoom;
  readonly id: number;
}

/**
 * Finds the admission's room, and creates it with `settings` if it is missing. With no `settings` it must exist. The
 * result is undefined if there is no such room or no place for it, or if the client has been handed off to another node.
 * It is a promise only if something has to be waited for.
 */
export function findRoom(
  host: AdmissionHost,
  client: Applicant,
  admission: Admission,
  settings: SettingValues | undefined,
): FoundRoom | undefined | Promise<FoundRoom | undefined> {
  const { roomRegistry } = host;
  if (roomRegistry.loader !== undefined) return findStoredRoom(host, client, admission, settings);
  const closing = roomRegistry.whenClosed(admission.room);
  if (closing !== undefined)
    return closing.then(() => (client.isClosed ? undefined : findRoom(host, client, admission, settings)));
  const room =
    roomRegistry.rooms.get(admission.room) ??
    (settings && roomRegistry.create(admission.room, { requester: client.stream.source, settings }));
  if (room === undefined) return undefined;
  const withId = (): FoundRoom => ({ room, id: host.nextPlayerId() });
  // A room whose `onCreate` fails closes, and refuses the client for that reason.
  return room.lifecycle.creating?.then(withId, withId) ?? withId();
}

async function findStoredRoom(
  host: AdmissionHost,
  client: Applicant,
  admission: Admission,
  settings: SettingValues | undefined,
): Promise<FoundRoom | undefined> {
  const load = (): Promise<LiveRoom | undefined> =>
    loadRoomOrHandOff(host, client, admission.room, admission, settings);
  if ((await load()) === undefined) return undefined;
  const id = (await host.context.groupCommit?.store.nextPlayerId()) as number;
  // The room can have been unloaded while the store was asked for the id.
  const room = await load();
  return room && { room, id };
}

/**
 * Loads a room from the store. If another node has the room, the client is handed off to that node, and its session
 * here closes. Resolves to undefined in that case, and also if there is no such room or no place for it.
 *
 * `admission` is undefined for a client that only looks for its old session.
 */
export async function loadRoomOrHandOff(
  { roomRegistry }: AdmissionHost,
  client: Applicant,
  name: string,
  admission?: Admission,
  settings?: SettingValues,
): Promise<LiveRoom | undefined> {
  const { info, stream } = client;
  const creation = settings && { requester: stream.source, settings };
  // The other node can be unreachable. The loop then asks again, since the room moves when that node's lease ends.
  while (!client.isClosed) {
    const found = await roomRegistry.loader?.locate(name, creation);
    if (found === undefined || !("node" in found)) return found;
    if (await info.passOn?.(found, admission)) stream.session.abandon("it has been passed on to another node");
  }
  return undefined;
}
