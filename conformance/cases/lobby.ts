// Cases for how a server finds a room for a client. No message deletes a room, so they make as few as they can. A game
// can lock a room or refuse a player at any time, so they never require that a client is admitted.
import type { Case } from "../case.ts";
import { check, NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import { vectors } from "../standard/vectors.ts";
import {
  type Answer,
  expectRefused,
  findRoom,
  greet,
  joinExisting,
  quit,
  requireJoined,
} from "../subjects/lobby-greeting.ts";
import { RoomList } from "../subjects/lobby-list.ts";
import { expectOption } from "../subjects/resumable-session.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describe, quote } from "../wire/describe.ts";
import { optionOf } from "../wire/message.ts";
import { listCases } from "./lobby-list.ts";
import { alter, findWeakness } from "./tokens.ts";

/** The one room that the runner names itself. The name is fixed, so that later runs leave no further rooms behind. */
const OWN_ROOM = "zstar-conform";
const NO_ROOM_PASSES = 'roomFilter={"zstar.unknown":true}';
const CODE_BITS = 48;
const MAX_CODES = 4;

/** Requires that a client is in this room if it has been admitted, and then frees its seat. */
async function expectJoined(answer: Answer, room: string | undefined): Promise<void> {
  if (!answer.isAdmitted) return;
  expectOption(answer.first, "room", room, "LOBBY-6");
  expectOption(answer.first, "roomJoin", "joined", "LOBBY-6");
  await quit(answer.peer);
}

/** Whether a room is in the list, and takes one more player. */
async function isSuitable(context: ServerContext, { room = "" }: Answer): Promise<boolean> {
  if (!(await RoomList.openIfAny(context))?.rooms.has(room)) return false;
  const guest = await greet(context, `room=${room}`, "roomJoin=existing");
  await quit(guest.peer);
  return guest.room === room && !guest.isTakeover;
}

const isCreated = ({ first }: Answer): boolean => optionOf(first, "roomJoin") === "created";

async function createPrivate(context: ServerContext): Promise<Answer & { code: string }> {
  const host = await findRoom(context, "private");
  expectOption(host.first, "roomJoin", "created", "LOBBY-6");
  const code = optionOf(host.first, "invitation");
  check(code !== undefined, "LOBBY-8", "olleh with an invitation", describe(host.first));
  return { ...host, code };
}

/** Requires that the codes are hard to guess. A few can look weak by chance, so more are then drawn. */
async function expectStrong(context: ServerContext, codes: string[]): Promise<void> {
  while (findWeakness(codes, CODE_BITS) !== undefined && codes.length < MAX_CODES) {
    codes.push((await createPrivate(context)).code);
  }
  const weakness = findWeakness(codes, CODE_BITS);
  check(weakness === undefined, "LOBBY-9", `${CODE_BITS} random bits in each code`, weakness ?? "");
}

const joinCases: Case<ServerContext>[] = [
  {
    id: "lobby/bad-requests",
    title: "It refuses an unknown roomJoin, a filter that is none, and options that are not JSON",
    requirements: ["LOBBY-5"],
    async run(context) {
      await quit((await joinExisting(context)).peer);
      const filters = vectors("lobby").filter(({ isFilter }) => isFilter === false);
      const requests = [
        ["roomJoin=zstar.unknown"],
        ["roomJoin=new", "roomOptions={stakes:10}"],
        ["roomJoin=any", "roomFilter=[1]"],
        ...filters.map(({ filter }) => ["roomList=1", `roomFilter=${filter}`]),
      ];
      for (const options of requests) {
        const answer = await greet(context, ...options);
        // A server that has no list need not read a filter for one.
        if (options[0] === "roomList=1" && answer.isAdmitted && optionOf(answer.first, "roomList") !== "1") return;
        expectRefused(answer, "LOBBY-5", options.map(quote).join(" and "));
      }
    },
  },
  {
    // This case comes before the others that make rooms, so that on a new server its two clients compete to make one.
    id: "lobby/any-room",
    title: "Two clients that ask for any room at once meet, and a filter that no room passes gets a new room",
    requirements: ["LOBBY-7", "LOBBY-6"],
    async run(context) {
      const [one, other] = await Promise.all([findRoom(context, "any"), findRoom(context, "any")]);
      if (one.room !== other.room && (isCreated(one) || isCreated(other))) {
        // If both clients have made a room, the runner cannot tell which room was there first.
        const spurned = [...(isCreated(one) ? [other] : []), ...(isCreated(other) ? [one] : [])];
        const verdicts = await Promise.all(spurned.map((answer) => isSuitable(context, answer)));
        // A game may have listed or unlocked the room just now, but then the next attempt finds it.
        const violation = new Violation("LOBBY-7", "one room for both, since it is listed and has a seat", "two rooms");
        if (verdicts.every(Boolean)) throw new RetryCase(violation);
      }
      await Promise.all([quit(one.peer), quit(other.peer)]);
      const choosy = await findRoom(context, "any", NO_ROOM_PASSES);
      if (!isCreated(choosy)) {
        await quit(choosy.peer);
        const astray = await greet(context, `room=${context.attempt.marker()}`, "roomJoin=existing");
        if (astray.isAdmitted) throw new NotApplicable("its login chooses the room");
      }
      expectOption(choosy.first, "roomJoin", "created", "LOBBY-6");
    },
  },
  {
    id: "lobby/new-room",
    title: "With no room's name, existing gives the default room, and new gives another",
    requirements: ["LOBBY-6"],
    async run(context) {
      const usual = await greet(context);
      await quit(usual.peer);
      const existing = requireJoined(await greet(context, "roomJoin=existing"), "roomJoin=existing");
      if (usual.isAdmitted) expectOption(existing.first, "room", usual.room, "LOBBY-6");
      const created = await findRoom(context, "new");
      expectOption(created.first, "roomJoin", "created", "LOBBY-6");
      check(created.room !== existing.room, "LOBBY-6", "a room that did not exist yet", describe(created.first));
    },
  },
  {
    id: "lobby/named-room",
    title: "It makes a named room only where roomJoin allows that, and joins one only where it allows that",
    requirements: ["LOBBY-6"],
    async run(context) {
      await quit((await joinExisting(context)).peer);
      const ask = (room: string, way: string): Promise<Answer> => greet(context, `room=${room}`, `roomJoin=${way}`);
      const before = await ask(OWN_ROOM, "existing");
      const host = before.isAdmitted ? before : requireJoined(await ask(OWN_ROOM, "any"), "a room's name");
      if (host.room !== OWN_ROOM) throw new NotApplicable("its login chooses the room");
      expectOption(host.first, "roomJoin", before.isAdmitted ? "joined" : "created", "LOBBY-6");
      for (const way of ["new", "private", "takeover"]) {
        const answer = await ask(OWN_ROOM, way);
        if (way === "takeover" && answer.isTakeover) continue;
        expectRefused(answer, "LOBBY-6", `roomJoin=${way} in a room that exists`);
      }
      await expectJoined(await ask(OWN_ROOM, "any"), OWN_ROOM);
      // The last greeting shows that the refused ones have made no room.
      const nowhere = context.attempt.marker();
      for (const way of ["private", "takeover", "existing", "existing"]) {
        expectRefused(await ask(nowhere, way), "LOBBY-6", `roomJoin=${way} in a room that does not exist`);
      }
    },
  },
  {
    id: "lobby/private-room",
    title: "A private room is not listed, and only its own code, which is hard to guess, admits a player",
    requirements: ["LOBBY-8", "LOBBY-9", "LOBBY-6", "LOBBY-2"],
    async run(context) {
      const { room = "", code } = await createPrivate(context);
      const other = await createPrivate(context);
      const listed = (await RoomList.openIfAny(context))?.rooms.get(room);
      check(listed === undefined, "LOBBY-2", "a list with no private room", listed ? describe(listed.info) : "");
      const uninvited = [[], ["roomJoin=any"], ["roomJoin=existing", `invitation=${other.code}`]];
      for (const options of uninvited) {
        const answer = await greet(context, `room=${room}`, ...options);
        const isIntruder = answer.room === room && !answer.isTakeover;
        check(!isIntruder, "LOBBY-8", "a refusal, since the greeting lacks the room's code", describe(answer.first));
      }
      const guesser = await greet(context, "roomJoin=existing", `invitation=${alter(code)}`);
      expectRefused(guesser, "LOBBY-6", "a code that leads to no room");
      const guest = await greet(context, "roomJoin=existing", `invitation=${code}`);
      await expectJoined(guest, room);
      if (guest.isAdmitted) expectOption(guest.first, "invitation", code, "LOBBY-8");
      await expectStrong(context, [code, other.code]);
    },
  },
];

export const lobbyCases = [...joinCases, ...listCases];
