// Cases for a server's list of rooms.
import type { Case } from "../case.ts";
import { check, NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import { exchange } from "../harness/replies.ts";
import { isPatchMessage } from "../state/replica.ts";
import { expectOlleh } from "../subjects/connector.ts";
import { findRoom, greet, quit } from "../subjects/lobby-greeting.ts";
import { type ListedRoom, RoomList } from "../subjects/lobby-list.ts";
import { expectOption } from "../subjects/resumable-session.ts";
import type { ServerContext } from "../subjects/server.ts";
import { count, describe, describeAll, quote } from "../wire/describe.ts";
import { optionOf, sameContent } from "../wire/message.ts";
import { filtersFor, passes } from "./lobby-filters.ts";

/**
 * Requires that a watched list comes to agree with a new list on one room, and returns that room if it is listed. The
 * new list shows what the game has done with the room. Listings are not compared, since one can change on every tick.
 */
async function expectCurrent(context: ServerContext, watched: RoomList, name: string): Promise<ListedRoom | undefined> {
  const fetchRoom = async (): Promise<ListedRoom | undefined> => (await RoomList.fetch(context)).get(name);
  const room = await fetchRoom();
  const awaited =
    room === undefined
      ? `roomGone for ${quote(name)}`
      : `roomInfo for ${quote(name)} with ${count(room.players, "player")}`;
  try {
    await watched.follow(() => watched.rooms.get(name)?.players === room?.players, awaited);
  } catch (error) {
    // A server can merge the awaited change with a later one.
    if (!(error instanceof Violation) || (await fetchRoom())?.players === room?.players) throw error;
    throw new RetryCase(new NotApplicable("its rooms change faster than the runner can list them"));
  }
  return room;
}

/** Returns the room whose listing has the most fields. It makes a room only if the list is empty. */
async function chooseListed(context: ServerContext): Promise<[name: string, room: ListedRoom]> {
  let rooms = await RoomList.fetch(context);
  if (rooms.size === 0) {
    await findRoom(context, "new");
    rooms = await RoomList.fetch(context);
  }
  const fields = ({ listing }: ListedRoom): number => Object.keys(listing).length;
  const [richest] = [...rooms].sort(([, one], [, other]) => fields(other) - fields(one));
  if (richest === undefined) throw new NotApplicable("its game lists no room");
  return richest;
}

export const listCases: Case<ServerContext>[] = [
  {
    id: "lobby/list",
    title: "It puts a client that asks for the list in no room, and sends it each room once",
    requirements: ["LOBBY-1", "LOBBY-2"],
    async run(context) {
      const { peer } = await RoomList.open(context);
      expectOption(expectOlleh(peer), "room", undefined, "LOBBY-1");
      await exchange(peer, "CONN-20", [], []);
      const state = peer.received.filter(isPatchMessage);
      check(state.length === 0, "LOBBY-1", "no state, since the client is in no room", describeAll(state));
    },
  },
  {
    id: "lobby/login",
    title: "A token that its login refuses gets no list",
    requirements: ["LOBBY-1"],
    async run(context) {
      await RoomList.fetch(context);
      const token = `token=${context.attempt.marker()}`;
      const lister = await greet(context, token, "roomList=1");
      if (!lister.isAdmitted) return;
      // A room can refuse a player too. A refusal is the login's if it is the same for a room that does not exist, and
      // differs from what the user's own token gets there.
      const nowhere = [`room=${context.attempt.marker()}`, "roomJoin=existing"];
      const player = await greet(context, token);
      if (player.isAdmitted) throw new NotApplicable("it admits a client with any token");
      const stranger = await greet(context, token, ...nowhere);
      const user = await greet(context, ...nowhere);
      if (!sameContent(player.first, stranger.first) || sameContent(player.first, user.first)) {
        throw new NotApplicable("its room, and not its login, may be what refuses a wrong token");
      }
      const isListed = optionOf(lister.first, "roomList") === "1";
      check(!isListed, "LOBBY-1", `what a player gets: ${describe(player.first)}`, describe(lister.first));
    },
  },
  {
    id: "lobby/watch",
    title: "A watched list follows a room that is made, and that its player leaves",
    requirements: ["LOBBY-3", "LOBBY-2"],
    async run(context) {
      const watched = await RoomList.open(context);
      const { peer, room: name = "" } = await findRoom(context, "new");
      if ((await expectCurrent(context, watched, name)) === undefined) {
        throw new NotApplicable("its game does not list a new room");
      }
      await quit(peer);
      await expectCurrent(context, watched, name);
    },
  },
  {
    id: "lobby/filters",
    title: "A filtered list has the rooms that pass the filter, and no others",
    requirements: ["LOBBY-2"],
    async run(context) {
      const [name, { info, listing }] = await chooseListed(context);
      for (const filter of filtersFor(listing)) {
        const rooms = await RoomList.fetch(context, `roomFilter=${filter}`);
        const strays = [...rooms.values()].filter((room) => !passes(filter, room.listing)).map((room) => room.info);
        check(strays.length === 0, "LOBBY-2", `only rooms that pass the filter ${filter}`, describeAll(strays));
        if (rooms.has(name) || !passes(filter, listing)) continue;
        const now = (await RoomList.fetch(context)).get(name);
        if (now === undefined || !passes(filter, now.listing)) {
          throw new RetryCase(new NotApplicable("its listings change faster than the runner can filter them"));
        }
        // The listing may have changed and changed back, but hardly in every attempt.
        throw new RetryCase(
          new Violation("LOBBY-2", `for the filter ${filter}, ${describe(info)}`, "a list without it"),
        );
      }
    },
  },
];
