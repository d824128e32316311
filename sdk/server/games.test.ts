import { expect, test } from "vitest";
import { defineGame } from "../index.ts";
import { chatOf } from "../sdk.fixture.ts";
import { createTestServer } from "../testing/index.ts";

const echoing = (name, signature, more = {}) => ({
  name,
  messages: { move: signature },
  on: { move: (room, player, value) => player.chat(`${name} in ${room.name} got ${value}`) },
  ...more,
});

test("each further game has its own rooms, messages and name, also after a resume", async () => {
  const server = createTestServer({ ...echoing("hall", "i"), games: { chess: echoing("chess", "s") } });
  const [inHall, atChess] = [await server.join({ room: "chessboard" }), await server.join({ room: "chess/1" })];
  atChess.drop(100);
  await server.advance(2000);
  for (const client of [inHall, atChess]) client.sendUnchecked({ name: "move", signature: "s", values: ["e4"] });
  await server.settle();
  expect([inHall.valuesOf("error")[0][0], atChess.server.name, chatOf(atChess)]).toEqual([
    "wrong-signature",
    "chess",
    ["chess in chess/1 got e4"],
  ]);
});

test("both logins are asked, and the second chooses among its own rooms", async () => {
  const chess = echoing("chess", "s", {
    login: ({ name }) => (name === "BOB" ? { refuse: "not you" } : { room: "blitz" }),
  });
  const server = createTestServer({
    name: "hall",
    login: ({ name, token }) => token === "t" && { name: name.toUpperCase() },
    games: { chess },
  });
  await expect(server.join({ room: "chess" })).rejects.toThrow("the login failed");
  await expect(server.join({ room: "chess", name: "bob", token: "t" })).rejects.toThrow("not you");
  const { options } = (await server.join({ room: "chess", name: "ada", token: "t" })).server;
  expect([options.get("room"), options.get("player")]).toEqual(["chess/blitz", "ADA"]);
});

test.each([
  [{ "a/b": { name: "g" } }, "a key in games"],
  [{ main: { name: "g" } }, "is not main"],
  [{ a: { name: "g", games: { b: { name: "g" } } } }, "cannot have games of its own"],
  [{ a: { name: "g", onjoin() {} } }, "no member onjoin"],
])("games %j are refused", (games, cause) => {
  expect(() => defineGame({ name: "hall", games })).toThrow(cause);
});
