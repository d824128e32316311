// One tick of the game, and the end of a round. The rules use no SDK and no clock.
import { drive } from "./driving.ts";
import { enter, respawn } from "./seats.ts";
import { buy, WARES, type Ware } from "./shop.ts";
import { fire, fly } from "./weapons.ts";
import { type GameEvent, type Input, rivalsOf, type Tank, ticksIn, type World } from "./world.ts";

export const KILLS_TO_WIN = 10;
const PAUSE_SECONDS = 6;

/** Advances the world by one tick. The result depends on nothing but the world and the inputs. */
export function step(world: World, inputOf: (tank: Tank) => Input): GameEvent[] {
  world.tick += 1;
  // Shots move before tanks fire, so that a new shot is still at its start when clients are told of it.
  const events = fly(world);
  for (const tank of world.tanks.values()) {
    if (!tank.away) events.push(...act(world, tank, inputOf(tank)));
  }
  return [...events, ...judge(world)];
}

function sell(tank: Tank, ware: Ware): GameEvent {
  const reason = buy(tank, ware);
  return reason === undefined ? { kind: "bought", tank } : { kind: "refused", tank, reason };
}

function act(world: World, tank: Tank, input: Input): GameEvent[] {
  const ware = WARES[input.buy - 1];
  const sales: GameEvent[] = ware === undefined ? [] : [sell(tank, ware)];
  if (tank.health === 0) {
    if (world.tick >= tank.inner.respawnAt) respawn(world, tank);
    return sales;
  }
  if (world.tick >= tank.inner.unshieldAt) tank.shielded = false;
  drive(tank, input, rivalsOf(world, tank.id));
  return [...sales, ...fire(world, tank, input)];
}

/** Ends a round that has been won, and after a pause starts the next, to which only money carries over. */
function judge(world: World): GameEvent[] {
  if (world.winner !== null) {
    if (world.tick >= world.nextRoundAt || !world.tanks.has(world.winner)) startRound(world);
    return [];
  }
  const tank = [...world.tanks.values()].find(({ kills }) => kills >= KILLS_TO_WIN);
  if (tank === undefined) return [];
  world.winner = tank.id;
  world.nextRoundAt = world.tick + ticksIn(PAUSE_SECONDS);
  return [{ kind: "won", tank }];
}

function startRound(world: World): void {
  const tanks = [...world.tanks.values()];
  world.winner = null;
  world.shots = [];
  world.tanks.clear();
  for (const tank of tanks) enter(world, tank, tank.seat);
}
