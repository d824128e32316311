import { expect, test } from "vitest";
import { startFall } from "./fall.ts";
import { COUNTDOWN_TICKS, PAUSE_TICKS, RESULT_TICKS, stepTable } from "./round.ts";
import { arrive, depart, setAway } from "./seating.ts";
import { createTable, PAUSES } from "./table.ts";

const [ADA, BOB, CY, DI] = [1, 2, 3, 4];
const act = (table, id, ...actions) => stepTable(table, new Map([[id, actions]]));
const players = (table) => table.boards.map(({ player }) => player);

function wait(table, ticks) {
  for (let tick = 0; tick < ticks; tick++) stepTable(table, new Map());
}

function playing(...ids) {
  const table = createTable(1);
  for (const id of ids) arrive(table, id, `player ${id}`);
  act(table, ids[0], "drop");
  wait(table, COUNTDOWN_TICKS);
  expect(table.phase).toBe("playing");
  return table;
}

const topOut = (table, id) => act(table, id, ...new Array(30).fill("drop"));

test("a solo game ends, shows its result, and starts again", () => {
  const table = playing(ADA);
  topOut(table, ADA);
  const { score } = table.boards[0];
  act(table, ADA, "drop");
  expect([table.phase, table.winner]).toEqual(["over", null]);
  wait(table, RESULT_TICKS);
  act(table, ADA, "drop");
  expect([table.phase, table.boards[0].score, table.best]).toEqual(["countdown", 0, score]);
});

test("a newcomer cannot disturb a solo game, and a restart makes it a match", () => {
  const table = playing(ADA);
  arrive(table, BOB, "bob");
  act(table, BOB, "pause", "restart", "drop");
  expect([table.phase, players(table), table.seats]).toEqual(["playing", [ADA], [ADA, BOB]]);
  act(table, ADA, "restart");
  expect([table.phase, players(table)]).toEqual(["countdown", [ADA, BOB]]);
});

test("the newcomer gets a fresh board when the solo player leaves", () => {
  const table = playing(ADA);
  arrive(table, BOB, "bob");
  depart(table, ADA);
  wait(table, 1);
  expect([table.phase, players(table)]).toEqual(["ready", [BOB]]);
});

test("a match has the same pieces for both, sends garbage, and cannot be restarted", () => {
  const table = playing(ADA, BOB);
  const [ada, bob] = table.boards;
  expect(ada.next).toEqual(bob.next);
  ada.well = new Array(4).fill("#########.");
  ada.secret.fall = startFall({ kind: "I", x: 7, y: 10, turns: 1 });
  act(table, ADA, "drop", "restart");
  expect([table.phase, ada.incoming, bob.incoming, table.best]).toEqual(["playing", 0, 4, 0]);
});

test("both losing in one tick is a draw", () => {
  const table = playing(ADA, BOB);
  stepTable(table, new Map([ADA, BOB].map((id) => [id, new Array(30).fill("drop")])));
  expect([table.phase, table.winner]).toEqual(["over", null]);
});

test.each([[[]], [["pause"]]])("leaving a match loses it, after %j", (actions) => {
  const table = playing(ADA, BOB, CY);
  act(table, ADA, ...actions);
  depart(table, ADA);
  wait(table, RESULT_TICKS + 1);
  expect([table.phase, table.winner, table.people.get(BOB).wins, table.seats]).toEqual(["over", BOB, 1, [BOB]]);
  act(table, CY, "drop");
  expect(table.seats).toEqual([BOB, CY]);
});

test("the loser gives way to the first in line, and only if there is one", () => {
  const table = playing(ADA, BOB, CY, DI);
  topOut(table, ADA);
  expect(table.seats).toEqual([ADA, BOB]);
  wait(table, RESULT_TICKS);
  for (const id of [DI, CY, DI, ADA]) act(table, id, "drop");
  wait(table, COUNTDOWN_TICKS);
  topOut(table, ADA);
  expect([table.phase, table.seats, table.queue]).toEqual(["over", [BOB, DI], [CY]]);
  depart(table, CY);
  expect(table.queue).toEqual([]);
});

test("a solo pause lasts until somebody has waited for it", () => {
  const table = playing(ADA);
  act(table, ADA, "pause");
  const before = structuredClone(table.boards);
  wait(table, 3 * PAUSE_TICKS);
  expect([table.phase, table.boards]).toEqual(["paused", before]);
  arrive(table, BOB, "bob");
  wait(table, PAUSE_TICKS);
  expect(table.phase).toBe("countdown");
});

test("in a match each player has a few pauses, which nobody else can end", () => {
  const table = playing(ADA, BOB, CY);
  for (let count = 0; count < PAUSES; count++) {
    for (const id of [CY, ADA, BOB, CY]) act(table, id, "pause");
    expect([table.phase, table.pausedBy]).toEqual(["paused", ADA]);
    act(table, ADA, "pause");
    wait(table, COUNTDOWN_TICKS);
  }
  act(table, ADA, "pause");
  expect(table.phase).toBe("playing");
  act(table, BOB, "pause");
  expect(table.phase).toBe("paused");
});

test("being away takes a pause, and with none left the match goes on", () => {
  const table = playing(ADA, BOB, CY);
  setAway(table, CY, true);
  wait(table, 1);
  expect(table.phase).toBe("playing");
  setAway(table, BOB, true);
  wait(table, 1);
  expect(table.pausedBy).toBe(BOB);
  wait(table, PAUSES * (PAUSE_TICKS + COUNTDOWN_TICKS) + 1);
  expect(table.phase).toBe("playing");
});
