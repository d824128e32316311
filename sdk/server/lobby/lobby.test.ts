import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { vectors } from "../../../spec/spec.fixture.ts";
import { createRoom, field, joinOrCreate, joinRoom, listRooms, proxy, watchRooms } from "../../index.ts";
import { start } from "../../sdk.fixture.ts";
import { dice } from "../../state/mutations.fixture.ts";
import { createTestServer } from "../../testing/index.ts";
import { passes } from "./room-filter.ts";
import { readRoomRequest } from "./room-request.ts";

const tables = {
  name: "tables",
  maxPlayers: 2,
  login: ({ token }) => token !== "banned" && { account: token },
  roomOptions: z.object({ stakes: z.number().positive(), secret: z.string().optional() }),
  state: () => ({ pot: 0 }),
  onCreate(room) {
    if (room.options) room.listing = { stakes: room.options.stakes };
  },
};
const at = (stakes) => ({ roomOptions: { stakes } });
const sizesOf = (rooms) => rooms.map(({ players }) => players).toSorted();
const upTo = (count) => Array.from({ length: count }, (_, n) => n);

test.each(vectors("lobby"))("the filter of the vector $name", ({ filter, listing, passes: expected }) => {
  const request = readRoomRequest({
    name: "",
    options: new Map([
      ["roomList", "1"],
      ["roomFilter", filter],
    ]),
  });
  expect(typeof request === "string" ? undefined : passes(listing, request.filter)).toBe(expected);
});

describe("the list", () => {
  test("has only the rooms that have a listing and are not private, and never their options", async () => {
    const server = createTestServer(tables);
    const { player } = await server.createRoom({ roomOptions: { stakes: 10, secret: "hush" } });
    await server.createRoom({ ...at(20), private: true });
    await server.join({ room: "unlisted" });
    expect(await server.listRooms()).toStrictEqual([
      { name: player.room, players: 1, maxPlayers: 2, listing: { stakes: 10 } },
    ]);
    expect(server.room().players.size).toBe(0);
  });

  test("needs the login, and applies the filter", async () => {
    const server = createTestServer(tables);
    for (const stakes of [1, 10, 100]) await server.createRoom(at(stakes));
    const found = await server.listRooms({ filter: { stakes: { min: 5 } } });
    expect(found.map(({ listing }) => listing.stakes)).toEqual([10, 100]);
    await expect(server.listRooms({ token: "banned" })).rejects.toMatchObject({ code: "refused" });
    await expect(server.listRooms({ filter: { stakes: { over: 5 } } })).rejects.toThrow("a filter is an object");
    await expect(server.listRooms({ filter: { x: "x".repeat(5000) } })).rejects.toThrow("at most 4096");
    await expect(server.listRooms({ filter: { stakes: upTo(65) } })).rejects.toThrow("up to 64");
  });

  test("follows every change for a watcher, and keeps the objects of the other rooms", async () => {
    const server = createTestServer(tables);
    await server.createRoom(at(5));
    const list = await server.watchRooms({ filter: { stakes: { max: 50 } } });
    const [still] = list.rooms;
    let changes = 0;
    list.onChange(() => changes++);
    const others = async () => {
      await server.advance(100);
      expect(list.rooms[0]).toBe(still);
      return list.rooms.slice(1).map(({ name: _, ...rest }) => rest);
    };
    const ada = await server.createRoom(at(10));
    const room = server.room(ada.player.room);
    await server.joinRoom({ room: room.name });
    expect(await others()).toEqual([{ players: 2, maxPlayers: 2, listing: { stakes: 10 } }]);
    await ada.close();
    Object.assign(room, { locked: true, maxPlayers: Number.POSITIVE_INFINITY });
    expect(await others()).toEqual([{ players: 1, maxPlayers: Infinity, listing: { stakes: 10 }, locked: true }]);
    room.listing = { stakes: 99 };
    expect(await others()).toEqual([]);
    room.listing = { stakes: 98 };
    expect(await others()).toEqual([]);
    room.listing = { stakes: 1 };
    expect(await others()).toHaveLength(1);
    room.close();
    expect(await others()).toEqual([]);
    expect(changes).toBe(5);
    await list.close();
    expect(await list.closed).toMatchObject({ code: "closed" });
  });

  test.each([1, 2])(
    "converges for a crowd of watchers who come during random changes, with the seed %i",
    async (seed) => {
      const below = dice(seed);
      const server = createTestServer(tables);
      const rooms = upTo(400).map((n) => server.room(`room${n}`));
      const filter = { stakes: 1 };
      const lists = [];
      for (const _ of upTo(40)) {
        for (const room of rooms) if (below(4) === 0) room.listing = below(4) === 0 ? undefined : { stakes: below(3) };
        lists.push(await server.watchRooms({ filter }));
        await server.advance(below(30));
      }
      await server.advance(1000);
      const expected = rooms.filter(({ listing }) => listing?.stakes === 1).map(({ name }) => name);
      for (const list of lists) expect(list.rooms.map(({ name }) => name).toSorted()).toEqual(expected.toSorted());
    },
  );

  test("is read again by a watcher after a restart", async () => {
    const server = createTestServer(tables, { durable: true });
    await server.createRoom(at(5));
    const list = await server.watchRooms();
    const breaks = [];
    list.onChange(() => breaks.push(list.away));
    await server.restart(tables, { downMs: 3000 });
    await server.createRoom(at(6));
    await server.advance(6000);
    expect(breaks.slice(0, 2)).toEqual([true, false]);
    expect(list.rooms.map(({ listing }) => listing.stakes).toSorted()).toEqual([5, 6]);
  });

  test("arrives whole when it is larger than a connection's queue", async () => {
    const server = createTestServer(tables, { limits: { queueBytes: 200_000 } });
    for (const n of upTo(500)) server.room(`room${n}`).listing = { text: "x".repeat(2000) };
    expect(await server.listRooms()).toHaveLength(500);
  });

  test("is separate for each inner game", async () => {
    const server = createTestServer({ name: "outer", games: { tables } });
    const inner = await server.joinOrCreate({ room: "tables", ...at(1) });
    const outer = await server.joinOrCreate();
    expect(inner.player.room).toMatch(/^tables\/\w+$/);
    expect((await server.listRooms({ room: "tables" })).map(({ name }) => name)).toEqual([inner.player.room]);
    expect((await server.listRooms()).map(({ name }) => name)).toEqual([outer.player.room]);
  });
});

describe("a room's settings", () => {
  test("are undone with their transaction", async () => {
    const server = createTestServer(tables);
    const room = server.room();
    const failing = room.transaction(() => {
      Object.assign(room, { listing: { a: 1 }, locked: true, maxPlayers: 9 });
      throw new Error("no");
    });
    await expect(failing).rejects.toThrow("no");
    expect(room).toMatchObject({ listing: undefined, locked: false, maxPlayers: 2 });
    expect(await server.listRooms()).toEqual([]);
  });

  test("refuse what cannot be listed, and cannot be changed in place", () => {
    const room = createTestServer(tables).room();
    const given = { seats: [1] };
    room.listing = given;
    given.seats.push(2);
    expect(room.listing).toEqual({ seats: [1] });
    expect(() => room.listing.seats.push(3)).toThrow(TypeError);
    const faults = [
      [{ listing: [] }, "must be an object"],
      [{ listing: { seats: new Map() } }, "room.listing.seats is of type Map"],
      [{ listing: { text: "x".repeat(2048) } }, "over 2048 characters"],
      [{ locked: 1 }, "true or false"],
      [{ maxPlayers: 0 }, "whole number from 1"],
    ];
    for (const [change, fault] of faults) expect(() => Object.assign(room, change)).toThrow(fault);
  });

  test("refuse a listing that would show hidden state", async () => {
    const server = createTestServer({ name: "g", state: () => ({ deck: [1] }), shape: { deck: field.hidden() } });
    const room = server.room();
    const listing = room.transaction(() => Object.assign(room, { listing: { ...room.state } }));
    await expect(listing).rejects.toThrow("room.listing.deck would show the hidden");
  });

  test("outlive an unloading and a restart, even if the state was never touched", async () => {
    const server = createTestServer(tables, { durable: true });
    const ada = await server.createRoom({ ...at(7), private: true });
    const bob = await server.join({ room: "den" });
    server.rooms.get("den").locked = true;
    await Promise.all([ada.close(), bob.close()]);
    await server.advance(120_000);
    expect([...server.rooms.keys()]).toEqual(["main"]);
    await server.restart();
    await expect(server.join({ room: ada.player.room })).rejects.toThrow("is private");
    await expect(server.join({ room: "den" })).rejects.toThrow("is locked");
    await server.joinRoom({ invitation: ada.player.invitation });
    expect(server.rooms.get(ada.player.room).options).toEqual({ stakes: 7 });
  });
});

describe.each([{}, { durable: true }])("joining, with %o", (options) => {
  test("joinRoom creates nothing, and createRoom joins nothing", async () => {
    const server = createTestServer(tables, options);
    await expect(server.joinRoom({ room: "den" })).rejects.toThrow("there is no room den");
    expect(server.rooms.has("den")).toBe(false);
    await server.createRoom({ room: "den", ...at(3) });
    await expect(server.createRoom({ room: "den" })).rejects.toThrow("exists already");
    await server.joinOrCreate({ room: "den", ...at(4) });
    expect(server.rooms.get("den").options).toEqual({ stakes: 3 });
    await expect(server.joinRoom({ room: "den" })).rejects.toThrow("is full");
  });

  test("each refusal has a detail for programs", async () => {
    const server = createTestServer(tables, options);
    const detailOf = (joining) => joining.catch(({ code, detail }) => `${code} ${detail}`);
    const { player } = await server.createRoom({ private: true });
    for (const room of ["full", "full", "locked"]) await server.join({ room });
    server.rooms.get("locked").locked = true;
    const expected = [
      [server.join({ room: "full" }), "room-full"],
      [server.join({ room: "locked", encoding: "binary" }), "room-locked"],
      [server.join({ room: player.room }), "room-private"],
      [server.joinRoom({ room: "nowhere" }), "no-such-room"],
      [server.joinRoom({ invitation: "AAAAA" }), "bad-invitation"],
      [server.joinRoom({ invitation: undefined }), "bad-invitation"],
      [server.createRoom({ room: "full" }), "room-exists"],
      [server.createRoom(at(-1)), "invalid-options"],
      [server.join({ token: "banned" }), "undefined"],
    ].map(([joining, detail]) => [detailOf(joining), detail]);
    for (const [found, detail] of expected) expect(await found).toBe(`refused ${detail}`);
  });

  test("a client that gives no options gets the schema's defaults, and takes a room with any options", async () => {
    const server = createTestServer({ ...tables, roomOptions: z.object({ stakes: z.number().default(3) }) }, options);
    const high = await server.createRoom(at(9));
    expect((await server.joinOrCreate()).player.room).toBe(high.player.room);
    expect(server.rooms.get((await server.joinOrCreate()).player.room).options).toEqual({ stakes: 3 });
  });

  test("joinOrCreate gives no name twice, and none that follows from the options alone", async () => {
    const [server, twin] = [createTestServer(tables, options), createTestServer(tables, options)];
    const names = [];
    for (const one of [twin, server, server, server]) {
      names.push((await one.joinOrCreate(at(1))).player.room);
      one.rooms.get(names.at(-1)).close();
      await one.settle();
    }
    expect(new Set(names).size).toBe(4);
  });

  test("joinOrCreate warns once of a filter that its own rooms do not pass", async () => {
    const warnings = [];
    const log = ({ level, message }) => level === "warn" && warnings.push(message);
    const server = createTestServer(tables, { ...options, log });
    for (const _ of upTo(2)) await server.joinOrCreate({ filter: { stakes: 5 } });
    expect(warnings).toEqual([expect.stringContaining("does not pass the client's filter")]);
  });

  test("bad options make no room", async () => {
    const server = createTestServer(tables, options);
    await expect(server.createRoom(at(-1))).rejects.toThrow(/options are not valid: stakes: /);
    await expect(server.createRoom({ roomOptions: { stakes: new Date() } })).rejects.toThrow(TypeError);
    await expect(createTestServer({ name: "g" }).createRoom(at(1))).rejects.toThrow("has no roomOptions");
    expect([...server.rooms.keys()]).toEqual(["main"]);
  });

  test("a private room takes its code as people type it, and nothing else", async () => {
    const server = createTestServer(tables, options);
    const { player } = await server.createRoom({ private: true, token: "ada" });
    expect(player.invitation).toMatch(/^[0-9A-Z]{5}-[0-9A-Z]{5}$/);
    await expect(server.join({ room: player.room })).rejects.toThrow("is private");
    await expect(server.joinRoom({ room: player.room, invitation: "AAAAA" })).rejects.toThrow("is private");
    await expect(server.joinRoom({ invitation: "AAAAA-AAAAA" })).rejects.toThrow("no room has this invitation");
    expect((await server.joinOrCreate()).player.room).not.toBe(player.room);
    const typed = ` ${player.invitation.toLowerCase().replace("-", " ").replace(/0/g, "o").replace(/1/g, "l")}\n`;
    const bob = await server.joinRoom({ invitation: typed });
    expect(bob.player).toMatchObject({ room: player.room, invitation: player.invitation });
    expect((await server.join({ room: player.room, token: "ada" })).player).toEqual(player);
  });

  test("joinOrCreate matches the options, or else the filter, and passes over locked rooms", async () => {
    const server = createTestServer({ ...tables, maxPlayers: 5 }, options);
    const roomOf = async (given) => (await server.joinOrCreate(given)).player.room;
    const low = await roomOf(at(1));
    const high = await roomOf(at(100));
    expect(high).not.toBe(low);
    expect(await roomOf(at(100))).toBe(high);
    expect(await roomOf({ ...at(2), filter: { stakes: { max: 5 } } })).toBe(low);
    expect(await roomOf(at(1))).toBe(low);
    expect(await roomOf()).toBe(low);
    server.rooms.get(low).locked = true;
    expect([low, high]).not.toContain(await roomOf(at(1)));
  });

  test("joinOrCreate leads an account back to its player in a full room", async () => {
    const server = createTestServer(tables, options);
    const ada = await server.joinOrCreate({ token: "ada" });
    for (const token of ["bob", "cy"]) await server.joinOrCreate({ token });
    expect((await server.joinOrCreate({ token: "ada" })).player).toEqual(ada.player);
    expect((await server.joinOrCreate({ token: "ada", filter: { phase: "waiting" } })).player).toEqual(ada.player);
    expect((await server.joinOrCreate({ token: "ada", ...at(5) })).player).not.toEqual(ada.player);
  });

  test.each([
    ["plain hooks", {}],
    ["async hooks", { login: async () => true, onCreate: async () => {} }],
    ["a limit that each room sets", { maxPlayers: 7, onCreate: (room) => Object.assign(room, { maxPlayers: 2 }) }],
    [
      "a limit that an async onCreate sets",
      { maxPlayers: undefined, onCreate: async (room) => void Object.assign(room, { maxPlayers: 2 }) },
    ],
    ["a limit that admit applies", { maxPlayers: 3, admit: (room) => room.players.size < 2 }],
  ])("a crowd fills one room after another, in a game with %s", async (_, more) => {
    const server = createTestServer({ ...tables, ...more }, options);
    await Promise.all(upTo(41).map(() => server.joinOrCreate(at(1))));
    expect(sizesOf(await server.listRooms())).toEqual([1, ...Array(20).fill(2)]);
  });

  test("a client that the game refuses leaves no room behind", async () => {
    const server = createTestServer({ ...tables, admit: (_room, { name }) => name !== "eve" }, options);
    await server.createRoom();
    await expect(server.joinOrCreate({ name: "eve" })).rejects.toThrow("refused you");
    await expect(server.createRoom({ name: "eve" })).rejects.toThrow("refused you");
    expect(sizesOf(await server.listRooms())).toEqual([1]);
  });

  test("a client whose session has expired comes back to its room, and creates no other", async () => {
    const server = createTestServer(tables, options);
    const ada = await server.createRoom({ private: true });
    const { room } = ada.player;
    ada.drop(35_000);
    await server.advance(45_000);
    expect(ada.player).toMatchObject({ id: 2, room });
  });
});

describe("a login", () => {
  test("that looks at the room is asked about the one that the server has chosen", async () => {
    const server = createTestServer({ name: "g", login: ({ room, token }) => room === "main" || token === "staff" });
    server.room("staff only").listing = {};
    await expect(server.joinOrCreate()).rejects.toThrow("the login failed");
    await expect(server.createRoom()).rejects.toThrow("the login failed");
    expect((await server.joinOrCreate({ token: "staff" })).player.room).toBe("staff only");
  });

  test.each(["main", "hall"])("that chooses the room %s keeps everyone there", async (room) => {
    const server = createTestServer({ name: "g", login: () => ({ room }) });
    server.room("elsewhere").listing = {};
    expect((await server.joinOrCreate()).player.room).toBe(room);
    await expect(server.createRoom()).rejects.toThrow("exists already");
    await expect(server.createRoom({ private: true })).rejects.toThrow("cannot be private");
  });

  test("that repeats the room leaves the choice to the server", async () => {
    const server = createTestServer({ name: "g", login: ({ room }) => ({ room }) });
    expect((await server.createRoom()).player.room).not.toBe("main");
  });

  test("that does not look at the room is asked once", async () => {
    const used = new Set();
    const server = createTestServer({ name: "g", login: ({ token }) => !used.has(token) && used.add(token).size > 0 });
    await server.joinOrCreate({ token: "single use" });
    expect(used.size).toBe(1);
  });
});

test("a queue and its matches cannot be created through the lobby", async () => {
  const server = createTestServer({ ...tables, queues: { duel: { teams: [1, 1] } } });
  for (const room of ["duel", "duel.aaaaaaaaaaaa"])
    await expect(server.joinOrCreate({ room, ...at(1) })).rejects.toThrow("belongs to a matchmaking queue");
});

describe("on real sockets", () => {
  test.each(["zstar", "zstar+bin", "zstar+udp", "zstar+bin+udp", "ws"])("the lobby works over %s", async (scheme) => {
    const url = (await start(tables)).url.replace("zstar", scheme);
    const list = await watchRooms(url);
    const ada = await createRoom(url, at(1));
    const bob = await joinOrCreate(url, at(1));
    expect(bob.player.room).toBe(ada.player.room);
    await expect(joinRoom(url + ada.player.room)).rejects.toThrow("is full");
    await expect.poll(() => list.rooms).toEqual(await listRooms(url));
    await Promise.all([list.close(), ada.close(), bob.close()]);
  });

  test("the lobby works through a gathering proxy", async () => {
    const server = await start(tables, { gatherToken: "secret" });
    const front = await proxy(server.url, { port: 0, gather: { token: "secret" }, log() {} });
    const phone = await joinOrCreate(front.url, { token: "ada", ...at(1) });
    const desk = await joinOrCreate(front.url, { token: "ada", ...at(1) });
    expect(desk.player).toEqual(phone.player);
    expect(sizesOf(await listRooms(front.url))).toEqual([1]);
    await expect(joinRoom(`${front.url}nowhere`)).rejects.toMatchObject({ detail: "no-such-room" });
    await front.close();
  });

  test("a server with no lobby is told apart at once", async () => {
    const server = await scripted(["0 0 olleh s[*s", "old", "1", "version=1", "", ""].join("\n"));
    for (const ask of [listRooms, createRoom]) await expect(ask(server)).rejects.toMatchObject({ code: "unsupported" });
  });
});

/** Returns the URL of a server that answers any greeting with one text. */
async function scripted(answer) {
  const server = createServer((socket) =>
    socket
      .on("error", () => {})
      .once("data", () => socket.write(answer))
      .on("end", () => socket.end()),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `zstar://127.0.0.1:${server.address().port}/`;
}
