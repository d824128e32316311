// The bots. A bot follows one plan for a few seconds: either it raids the rivals' flag, or it guards its own.
import { roll } from "../../common/random.ts";
import { canHit } from "./body.ts";
import { BASES, distance, EDGE, type Point, rivalOf } from "./field.ts";
import { isCarrier } from "./orders.ts";
import { bestTarget, flagOrder, stride } from "./tactics.ts";
import { type Order, type Snowman, ticksIn, type World } from "./world.ts";

type Plan = NonNullable<Snowman["plan"]>;

/**
 * The chance that a bot throws, in each tick in which it could. A guard then throws about half as often as a player who
 * holds the key, and a raider about a third as often.
 */
const THROW_CHANCE = { guard: 0.08, raider: 0.03 };
const DAWDLE_CHANCE = 0.5;
/**
 * The chance that a plan is a raid, for a bot in its team's first or second seat. A player gets the first seat if it is
 * free, and most players raid. So a bot in the second seat mostly guards.
 */
const RAID_CHANCE = { first: 0.85, second: 0.3 };
const PLAN_SECONDS = { min: 4, max: 8 };
const STAND_OFF_METRES = 4;

/** Returns a bot's order for this tick. The rules check it like a player's order. */
export function botOrder(world: World, me: Snowman): Order | undefined {
  if (me.plan === null || world.tick >= me.plan.rethinkAt) me.plan = makePlan(world, me);
  return flagOrder(world, me) ?? throwOrder(world, me, me.plan) ?? walkOrder(world, me, me.plan);
}

function makePlan({ dice, tick }: World, { seat }: Snowman): Plan {
  return {
    isRaid: roll(dice) < (seat < 2 ? RAID_CHANCE.first : RAID_CHANCE.second),
    lane: roll(dice, -EDGE.y, EDGE.y),
    rethinkAt: tick + ticksIn(roll(dice, PLAN_SECONDS.min, PLAN_SECONDS.max)),
  };
}

function throwOrder(world: World, me: Snowman, { isRaid }: Plan): Order | undefined {
  const target = bestTarget(world, me);
  if (target === undefined || !canHit(me, target) || world.tick < me.throwAt || isCarrier(world, me)) return undefined;
  const chance = isRaid && !isCarrier(world, target) ? THROW_CHANCE.raider : THROW_CHANCE.guard;
  return roll(world.dice) < chance ? { kind: "ATTACK", at: me, id: target.id } : undefined;
}

function walkOrder(world: World, me: Snowman, plan: Plan): Order | undefined {
  if (me.target !== null || roll(world.dice) < DAWDLE_CHANCE) return undefined;
  const place = destinationOf(world, me, plan);
  return place && stride(me, place);
}

/** Where a bot wants to walk. Undefined if it is near enough already. */
function destinationOf(world: World, me: Snowman, { isRaid, lane }: Plan): Point | undefined {
  const home = BASES[me.team];
  const ours = world.flags[me.team];
  const theirs = world.flags[rivalOf(me.team)];
  // On a long way a bot keeps to its own lane, so that the bots do not all meet in the middle.
  const byLane = (place: Point): Point =>
    Math.abs(place.x - me.x) > 14 ? { x: (me.x + place.x) / 2, y: lane } : place;
  const near = (place: Point): Point | undefined => (distance(me, place) > STAND_OFF_METRES ? place : undefined);
  if (isCarrier(world, me)) return byLane(home);
  if (ours.holder !== null) return near(ours);
  if (theirs.holder !== null) return near(theirs);
  if (isRaid || theirs.returnAt !== null) return byLane(theirs);
  const rival = bestTarget(world, me);
  return rival !== undefined && rival.x * home.x > 0 ? near(rival) : { x: 0.7 * home.x, y: lane / 4 };
}
