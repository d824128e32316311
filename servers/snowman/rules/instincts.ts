// The small decisions that a client with a mouse makes for itself. Bots and players at a keyboard share them.
import { canHit } from "./body.ts";
import { BERTH, clearance, distance, type Point, rivalOf, towards, withinField } from "./field.ts";
import { canGrab, canScore, isCarrier } from "./orders.ts";
import { FLAG_IDS, type Order, type Snowman, type World } from "./world.ts";

const STRIDE = { straight: 3, detour: 1 };
/** In radians, the smallest first. */
const SWERVES = [0.4, -0.4, 0.8, -0.8, 1.2, -1.2, 1.6, -1.6];

/** Takes the flag or scores, whenever that is possible. */
export function flagOrder(world: World, me: Snowman): Order | undefined {
  if (canScore(world, me)) return { kind: "SCORE", at: me };
  return canGrab(world, me) ? { kind: "GETFLAG", at: me, id: FLAG_IDS[rivalOf(me.team)] } : undefined;
}

/** Of the rivals that can be hit, the one with the flag, or else the nearest. Failing those, the nearest of any. */
export function bestTarget(world: World, me: Snowman): Snowman | undefined {
  const rank = (rival: Snowman): number => (canHit(me, rival) ? (isCarrier(world, rival) ? 0 : 1) : 2);
  return world.snowmen
    .filter(({ team, health }) => team !== me.team && health > 0)
    .sort((a, b) => rank(a) - rank(b) || distance(me, a) - distance(me, b))[0];
}

/** The next straight stretch towards a place, which swerves round a tree. Undefined if it leads nowhere. */
export function stride(me: Snowman, place: Point): Order | undefined {
  const heading = Math.atan2(place.y - me.y, place.x - me.x);
  const detours = SWERVES.map((swerve) => ({
    x: me.x + STRIDE.detour * Math.cos(heading + swerve),
    y: me.y + STRIDE.detour * Math.sin(heading + swerve),
  }));
  const to = [towards(me, place, STRIDE.straight), towards(me, place, STRIDE.detour), ...detours]
    .map(withinField)
    .find((end) => clearance(me, end, BERTH.walk) === Infinity);
  return to === undefined || distance(me, to) < 0.01 ? undefined : { kind: "MOVEME", at: me, to };
}
