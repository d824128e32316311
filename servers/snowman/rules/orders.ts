// Checks and carries out a snowman's orders: walking, throwing, taking the flag and scoring.
import { canHit } from "./body.ts";
import {
  BASE_RADIUS,
  BASES,
  clearance,
  distance,
  type Point,
  rivalOf,
  TREE_MARGIN,
  towards,
  withinField,
} from "./field.ts";
import { FLAG_IDS, flagAtHome, type Order, type Report, type Snowman, ticksIn, type World } from "./world.ts";

/**
 * Each order says where the client thinks that its snowman is. That position may be this many metres from the true one.
 * A healthy snowman walks this far in just under a quarter of a second.
 */
export const TOLERANCE = 1.5;
const GRAB_RANGE = 1.8;
const DAMAGE = 20;
const RELOAD_SECONDS = 0.8;
/** A snowman stands still for this long after a throw, so nobody can both flee and fight. */
const THROW_SECONDS = 0.25;
const DOWN_SECONDS = 5;
const DROPPED_SECONDS = 8;

/**
 * Carries out an order if the rules allow it. The position that the client claims is checked but never adopted.
 * Otherwise a client could gain `TOLERANCE` metres with every message.
 */
export function obey(world: World, me: Snowman, order: Order): Report[] {
  const canAct = world.phase === "playing" && me.health > 0;
  if (!canAct || distance(me, order.at) > TOLERANCE) return [stop(me)];
  switch (order.kind) {
    case "MOVEME":
      return walk(me, order.to);
    case "ATTACK":
      return attack(world, me, order.id);
    case "GETFLAG":
      return order.id === FLAG_IDS[rivalOf(me.team)] && canGrab(world, me) ? grab(world, me) : [];
    case "SCORE":
      return canScore(world, me) ? score(world, me) : [];
  }
}

export function isCarrier(world: World, me: Snowman): boolean {
  return world.flags[rivalOf(me.team)].holder === me.id;
}

export function canGrab(world: World, me: Snowman): boolean {
  const flag = world.flags[rivalOf(me.team)];
  return flag.holder === null && distance(me, flag) <= GRAB_RANGE;
}

export function canScore(world: World, me: Snowman): boolean {
  return isCarrier(world, me) && distance(me, BASES[me.team]) <= BASE_RADIUS;
}

export function dropFlag(world: World, me: Snowman): Report[] {
  if (!isCarrier(world, me)) return [];
  const team = rivalOf(me.team);
  world.flags[team] = { x: me.x, y: me.y, holder: null, returnAt: world.tick + ticksIn(DROPPED_SECONDS) };
  return [["STOPMOB", FLAG_IDS[team], me.x, me.y]];
}

export function returnFlag(world: World, team: Snowman["team"]): Report {
  world.flags[team] = flagAtHome(team);
  return ["RESPAWN", FLAG_IDS[team], BASES[team].x, BASES[team].y];
}

export function stop(me: Snowman): Report {
  me.target = null;
  return ["STOPMOB", me.id, me.x, me.y];
}

/** Starts a walk. The path ends at the first tree in its way, so that clients need not know the map to follow it. */
function walk(me: Snowman, wanted: Point): Report[] {
  const end = withinField(wanted);
  const target = towards(me, end, clearance(me, end, TREE_MARGIN.walk));
  if (distance(me, target) === 0) return [stop(me)];
  me.target = target;
  return [["MOVEMOB", me.id, me.x, me.y, target.x, target.y]];
}

function attack(world: World, me: Snowman, id: number): Report[] {
  const target = world.snowmen.find((other) => other.id === id && other.team !== me.team && other.health > 0);
  if (target === undefined || world.tick < me.throwAt) return [];
  me.throwAt = world.tick + ticksIn(RELOAD_SECONDS);
  me.walkAt = world.tick + ticksIn(THROW_SECONDS);
  const damage = canHit(me, target) ? DAMAGE : 0;
  target.health -= damage;
  const reports: Report[] = [stop(me), ["ATTACKED", me.id, id, damage]];
  if (target.health > 0) return reports;
  target.respawnAt = world.tick + ticksIn(DOWN_SECONDS);
  return [...reports, stop(target), ...dropFlag(world, target)];
}

function grab(world: World, me: Snowman): Report[] {
  const team = rivalOf(me.team);
  world.flags[team] = { x: me.x, y: me.y, holder: me.id, returnAt: null };
  return [["ATTACHOBJ", FLAG_IDS[team], me.id]];
}

function score(world: World, { team, name }: Snowman): Report[] {
  world.captures[team] += 1;
  world.lastCapture = { team, name, madeAt: world.tick };
  return [returnFlag(world, rivalOf(team))];
}
