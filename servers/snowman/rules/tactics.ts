// The small decisions that a custom client makes for itself: when to take the flag, whom to aim at, and how to get
// round a tree. The server makes them for bots and for players at a keyboard.
import { canHit } from "./body.ts";
import { clearance, distance, type Point, rivalOf, TREE_MARGIN, towards, withinField } from "./field.ts";
import { canGrab, canScore, isCarrier } from "./orders.ts";
import { FLAG_IDS, type Order, type Snowman, type World } from "./world.ts";

const STRIDE = { straight: 3, detour: 1 };
/** The turns that are tried to get round a tree, in radians, the smallest first. */
const SWERVES = [0.4, -0.4, 0.8, -0.8, 1.2, -1.2, 1.6, -1.6];

/** The order to score or to take the flag, if one of them is possible now. */
export function flagOrder(world: World, me: Snowman): Order | undefined {
  if (canScore(world, me)) return { kind: "SCORE", at: me };
  return canGrab(world, me) ? { kind: "GETFLAG", at: me, id: FLAG_IDS[rivalOf(me.team)] } : undefined;
}

/**
 * Chooses whom to throw at. Rivals that can be hit come first, and among those the flag's carrier. Then the nearest
 * wins.
 */
export function bestTarget(world: World, me: Snowman): Snowman | undefined {
  const rank = (rival: Snowman): number => {
    if (!canHit(me, rival)) return 2;
    return isCarrier(world, rival) ? 0 : 1;
  };
  return world.snowmen
    .filter(({ team, health }) => team !== me.team && health > 0)
    .sort((a, b) => rank(a) - rank(b) || distance(me, a) - distance(me, b))[0];
}

/**
 * The order to walk the next short stretch towards a place, going round any tree. Undefined if no step is possible or
 * needed.
 */
export function stride(me: Snowman, place: Point): Order | undefined {
  const heading = Math.atan2(place.y - me.y, place.x - me.x);
  const detours = SWERVES.map((swerve) => ({
    x: me.x + STRIDE.detour * Math.cos(heading + swerve),
    y: me.y + STRIDE.detour * Math.sin(heading + swerve),
  }));
  const to = [towards(me, place, STRIDE.straight), towards(me, place, STRIDE.detour), ...detours]
    .map(withinField)
    .find((end) => clearance(me, end, TREE_MARGIN.walk) === Infinity);
  return to === undefined || distance(me, to) < 0.01 ? undefined : { kind: "MOVEME", at: me, to };
}
