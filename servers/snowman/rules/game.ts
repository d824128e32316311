// The course of a game: the countdown, the ticks of play, and the result.
import { speedOf } from "./body.ts";
import { distance, rivalOf, TEAMS, towards } from "./field.ts";
import { isCarrier, obey, returnFlag, stop } from "./orders.ts";
import { startOf } from "./seats.ts";
import {
  FULL_HEALTH,
  newGame,
  type Order,
  outcomeOf,
  type Report,
  type Snowman,
  TICK,
  ticksIn,
  type World,
} from "./world.ts";

export const CAPTURES_TO_WIN = 3;
const GAME_SECONDS = 180;
const COUNTDOWN_SECONDS = 3;
/** How long the players who are ready wait for the others. */
const READY_WAIT_SECONDS = 10;
const RESULT_SECONDS = 6;

/** Advances the world by one tick. The result depends on nothing but the world and the orders. */
export function step(world: World, orderOf: (snowman: Snowman) => Order | undefined): Report[] {
  world.tick += 1;
  if (world.phase === "playing") return [...play(world, orderOf), ...judge(world)];
  return world.phase === "waiting" ? countDown(world) : [];
}

/** Clears the field once a result has been shown. The caller then seats everyone anew. */
export function clearIfDone(world: World): void {
  if (world.phase === "over" && isTimeUp(world)) Object.assign(world, newGame());
}

function countDown(world: World): Report[] {
  if (world.snowmen.some(({ player, isReady }) => player !== null && isReady)) {
    const seconds = world.snowmen.every(({ isReady }) => isReady) ? COUNTDOWN_SECONDS : READY_WAIT_SECONDS;
    world.phaseEndsAt = Math.min(world.phaseEndsAt ?? Infinity, world.tick + ticksIn(seconds));
  }
  if (!isTimeUp(world)) return [];
  enter(world, "playing", GAME_SECONDS);
  return [["STARTGAME"]];
}

function play(world: World, orderOf: (snowman: Snowman) => Order | undefined): Report[] {
  // Whoever throws first wins an even fight, so the teams take turns to go first.
  const snowmen = world.tick % 2 === 0 ? world.snowmen : world.snowmen.toReversed();
  const reports = snowmen.flatMap((snowman) => {
    if (snowman.health === 0) return world.tick < snowman.respawnAt ? [] : [respawn(snowman)];
    advance(world, snowman);
    const order = orderOf(snowman);
    return order === undefined ? [] : obey(world, snowman, order);
  });
  const overdue = TEAMS.filter((team) => world.tick >= (world.flags[team].returnAt ?? Infinity));
  return [...reports, ...overdue.map((team) => returnFlag(world, team))];
}

function advance(world: World, snowman: Snowman): void {
  if (snowman.target === null || world.tick < snowman.walkAt) return;
  const place = towards(snowman, snowman.target, speedOf(snowman) * TICK);
  if (distance(place, snowman.target) === 0) snowman.target = null;
  Object.assign(snowman, place);
  if (isCarrier(world, snowman)) Object.assign(world.flags[rivalOf(snowman.team)], place);
}

function respawn(snowman: Snowman): Report {
  Object.assign(snowman, startOf(snowman.seat), { health: FULL_HEALTH, plan: null });
  return ["RESPAWN", snowman.id, snowman.x, snowman.y];
}

/** Ends the game if the time is up or a team has enough captures. */
function judge(world: World): Report[] {
  if (!isTimeUp(world) && TEAMS.every((team) => world.captures[team] < CAPTURES_TO_WIN)) return [];
  enter(world, "over", RESULT_SECONDS);
  return [...world.snowmen.map(stop), ["ENDGAME", outcomeOf(world)]];
}

function enter(world: World, phase: World["phase"], seconds: number): void {
  world.phase = phase;
  world.phaseEndsAt = world.tick + ticksIn(seconds);
}

function isTimeUp({ tick, phaseEndsAt }: World): boolean {
  return tick >= (phaseEndsAt ?? Infinity);
}
