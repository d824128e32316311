// The bots. A bot makes a plan once or twice a second, and turns the plan into the same inputs that a player has.
import { pick, roll } from "../common/random.ts";
import { isOpenBetween } from "./arena.ts";
import { inclineFor, MORTAR_RANGE } from "./ballistics.ts";
import { TURN_RATE } from "./driving.ts";
import { bearing, cheapest, clamp, distance, turnBetween } from "./geometry.ts";
import { nextStop } from "./route.ts";
import { canBuy, WARES } from "./shop.ts";
import { IDLE, type Input, type Plan, rivalsOf, type Tank, TICK, ticksIn, type World } from "./world.ts";

// A bot has the same tank as a player. The next four limits make it beatable.
/** How long a bot follows one plan. For that time, it aims at where its target was when the plan was made. */
const PLAN_SECONDS = { min: 0.5, max: 1 };
/** The most by which a bot's aim is off, along x and along z. */
const AIM_ERROR_METRES = 2.5;
/** The chance that a bot fires a shell, in each tick in which it has aimed. */
const TRIGGER_CHANCE = 0.07;
/** The share of the full speed and of the full rate of turning that a bot uses. */
const PACE = 0.75;

const LOB_CHANCE = 0.25;
const STAND_OFF_METRES = 9;

/** A bot's input for this tick. */
export function botInput(world: World, tank: Tank): Input {
  if (tank.health === 0) return { ...IDLE, buy: chooseWare(world, tank) };
  const { inner } = tank;
  if (inner.plan === null || isSpent(world, tank, inner.plan)) inner.plan = makePlan(world, tank);
  if (inner.plan === null) return IDLE;

  const { action, goal, thrust } = inner.plan;
  const error = turnBetween(tank.heading, bearing(tank, goal));
  const isAimed = Math.abs(error) < 4;
  return {
    turn: Math.abs(error) < 1 ? 0 : clamp(-error / (TURN_RATE * TICK), -PACE, PACE),
    thrust: Math.abs(error) < 35 ? thrust : 0,
    fire: action === "shoot" && isAimed && roll(world.dice) < TRIGGER_CHANCE,
    mortar: action === "lob" && isAimed,
    incline: inclineFor(distance(tank, goal)),
    buy: 0,
  };
}

function isSpent(world: World, tank: Tank, { goal, rethinkAt }: Plan): boolean {
  return world.tick >= rethinkAt || distance(tank, goal) < 0.5;
}

function makePlan(world: World, tank: Tank): Plan | null {
  const { dice, tick } = world;
  const targets = rivalsOf(world, tank.id).filter(({ shielded }) => !shielded);
  const target = cheapest(targets, (rival) => distance(tank, rival) * (isOpenBetween(tank, rival) ? 1 : 2));
  if (target === undefined || world.winner !== null) return null;

  const rethinkAt = tick + ticksIn(roll(dice, PLAN_SECONDS.min, PLAN_SECONDS.max));
  const range = distance(tank, target);
  const slip = (): number => roll(dice, -AIM_ERROR_METRES, AIM_ERROR_METRES);
  const goal = { x: target.x + slip(), z: target.z + slip() };
  if (isOpenBetween(tank, target, 0.5)) {
    const thrust = range > STAND_OFF_METRES ? PACE : roll(dice, -PACE, PACE / 2);
    return { action: "shoot", goal, thrust, rethinkAt };
  }
  if (range < MORTAR_RANGE && tick >= tank.inner.mortarAt && roll(dice) < LOB_CHANCE) {
    return { action: "lob", goal, thrust: 0, rethinkAt };
  }
  return { action: "drive", goal: nextStop(tank, target), thrust: PACE, rethinkAt };
}

/** A bot shops only while it is a wreck, so it never repairs itself in a fight. */
function chooseWare(world: World, tank: Tank): number {
  const affordable = WARES.flatMap((ware, index) => (canBuy(tank, ware) ? [index + 1] : []));
  return pick(world.dice, affordable) ?? 0;
}
