// Tetris, for one or two players. This file connects the SDK's hooks to the rules in rules/ and to `TableView`.
import { defineGame, field, type Room } from "zstar";
import { CONTROLS, press } from "./controls.ts";
import { type Result, ranked } from "./rules/high-scores.ts";
import { Keys } from "./rules/keys.ts";
import { stepTable } from "./rules/round.ts";
import { arrive, depart, setAway } from "./rules/seating.ts";
import { createTable, type Table } from "./rules/table.ts";
import { TICK_RATE } from "./rules/time.ts";
import { TableView } from "./table-view.ts";

export interface TetrisOptions {
  /** A whole number that fixes the pieces and the garbage. Without one, each room has a random seed of its own. */
  readonly seed?: number;
}

type HighScores = { results: Result[] };

export function createTetris({ seed }: TetrisOptions = {}) {
  const views = new WeakMap<Room, TableView>();

  return defineGame({
    name: "tetris",
    expireAfterMs: 30_000,
    tickRate: TICK_RATE,
    controls: CONTROLS,
    state: () => createTable(seed ?? Math.floor(Math.random() * 2 ** 32)),
    shape: { secret: field.hidden(), boards: field.each({ secret: field.hidden() }) },
    playerData: () => ({ keys: new Keys() }),

    onCreate: (room) => views.set(room, new TableView(room)),
    onJoin(room, player) {
      room.state.highScores = ranked(room.named<HighScores>("high-scores")?.results ?? []);
      arrive(room.state, player.id, player.name);
    },
    onLeave(room, player) {
      depart(room.state, player.id);
      scheduleResults(room);
    },
    onResume: (room, player) => setAway(room.state, player.id, false),
    onDrop(room, player) {
      player.data.keys.releaseAll();
      setAway(room.state, player.id, true);
    },

    // Controls are only recorded here and take effect in the next tick, so a flood of them costs almost nothing.
    onControl: (_room, player, name, value) => press(player.data.keys, name, value),
    onTick(room) {
      const inputs = new Map([...room.players].map(({ id, data }) => [id, data.keys.take()]));
      const events = stepTable(room.state, inputs);
      scheduleResults(room);
      views.get(room)?.show(room.state, events);
    },
    tasks: { enterResult },
  });
}

export default createTetris();

/**
 * Schedules a task for each finished game. The high scores are a named object, and a transaction that must wait for a
 * named object is undone and run again. So tasks enter the results, and the tick never runs twice.
 */
function scheduleResults(room: Room<Table>): void {
  const { results } = room.state.secret;
  if (results.length > 0) for (const result of results.splice(0)) room.schedule("enterResult", { afterMs: 0 }, result);
}

function enterResult(room: Room<Table>, result: Result): void {
  const shared = room.named("high-scores", (): HighScores => ({ results: [] }));
  shared.results = ranked([...shared.results, result]);
  room.state.highScores = ranked(shared.results);
}
