import { describe, expect, test } from "vitest";
import { attempt, interceptAll, many, startGame } from "./rooms.fixture.ts";

const fresh = () => ({ round: 1, board: [[0], [0]], scores: new Map([["ada", { points: 0 }]]), tags: new Set() });

function play(state) {
  state.round++;
  state.board[0][0] = 9;
  state.board.pop().push("removed");
  state.scores.get("ada").points++;
  state.tags.add("played");
}

describe.each([
  ["a constant", (constant) => () => constant],
  ["a spread constant", (constant) => () => ({ ...constant })],
  ["a shallowly frozen constant", (constant) => () => Object.freeze(constant)],
])("if `state` returns %s", (_what, stateFrom) => {
  test("each room starts afresh, and changes only its own data", async () => {
    const { room, open, logged } = await startGame({ state: stateFrom(fresh()) });
    const early = await open("early");
    attempt(room, play)();
    const late = await open("late");
    expect(early.state).toEqual(fresh());
    expect(late.state).toEqual(fresh());
    attempt(late, play)();
    expect(late.state).toEqual(room.state);
    expect(early.state).toEqual(fresh());
    expect(logged).toEqual([]);
  });

  test("a room starts afresh after the first one has closed", async () => {
    const { server, room, open } = await startGame({ state: stateFrom(fresh()) });
    attempt(room, play)();
    room.close();
    await server.settle();
    expect((await open("next")).state).toEqual(fresh());
  });
});

test("a constant is still known after its objects have been intercepted", async () => {
  const constant = { list: many((x) => ({ x })) };
  const { room, open } = await startGame({ state: () => constant });
  interceptAll(room);
  attempt(room, ({ list }) => list[3].x++)();
  expect((await open("next")).state).toStrictEqual({ list: many((x) => ({ x })) });
});

test("the copy of a constant keeps its classes, aliases and cycles", async () => {
  class Piece {}
  const king = new Piece();
  king.self = king;
  const constant = { king, pieces: [king] };
  const { open } = await startGame({ state: () => constant });
  const { state } = await open("next");
  expect(state.king).toBeInstanceOf(Piece);
  expect(state.king).not.toBe(king);
  expect(state.pieces[0]).toBe(state.king);
  expect(state.king.self).toBe(state.king);
});

test("a deeply frozen value stays itself, and a shallowly frozen one is copied for each place", async () => {
  const card = Object.freeze({ name: "ace", costs: Object.freeze([1]) });
  const template = Object.freeze({ items: [] });
  const { room } = await startGame({ state: () => ({}) });
  attempt(room, (state) => Object.assign(state, { card, one: template, other: template }))();
  attempt(room, ({ one }) => one.items.push(1))();
  expect(room.state.card).toBe(card);
  expect([room.state.one, room.state.other, template]).toEqual([{ items: [1] }, { items: [] }, { items: [] }]);
});

test("named objects that are made from one frozen constant do not share it", async () => {
  const account = Object.freeze({ items: [] });
  const { room } = await startGame({});
  await room.transaction(() => room.named("ada", () => account).items.push("tea"));
  expect(await room.transaction(() => room.named("bob", () => account))).toEqual({ items: [] });
});
