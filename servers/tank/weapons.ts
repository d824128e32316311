// Firing, the flight of shots, and the damage that they do.
import { mortarFlight, placeOf, shellFlight } from "./ballistics.ts";
import { ahead, cheapest, distance, type Point, rayToCircle } from "./geometry.ts";
import { BOUNTY, exposureOf, reloadOf } from "./shop.ts";
import {
  type Flight,
  type GameEvent,
  type Input,
  rivalsOf,
  type Shot,
  TANK_RADIUS,
  type Tank,
  TICK,
  ticksIn,
  type World,
} from "./world.ts";

export const SPLASH_RADIUS = 3;
const SHELL_RADIUS = 0.3;
const SHELL_DAMAGE = 34;
const SPLASH_DAMAGE = { centre: 70, edge: 20 };
const MORTAR_RELOAD_SECONDS = 2.5;
const WRECK_SECONDS = 3;

/** Fires each weapon that the input asks for, if that weapon is loaded. */
export function fire(world: World, tank: Tank, input: Input): GameEvent[] {
  const { inner } = tank;
  const events: GameEvent[] = [];
  if (input.fire && world.tick >= inner.shellAt) {
    inner.shellAt = world.tick + ticksIn(reloadOf(tank));
    events.push(launch(world, tank, "shell", shellFlight(tank)));
  }
  if (input.mortar && world.tick >= inner.mortarAt) {
    inner.mortarAt = world.tick + ticksIn(MORTAR_RELOAD_SECONDS);
    events.push(launch(world, tank, "mortar", mortarFlight(tank, input.incline)));
  }
  return events;
}

/** Moves every shot by one tick, and bursts those that arrive. */
export function fly(world: World): GameEvent[] {
  return world.shots.flatMap((shot) => (shot.kind === "shell" ? flyShell(world, shot) : flyMortar(world, shot)));
}

/** The seconds for which a shot has flown. */
export function ageOf(world: World, shot: Shot): number {
  return (world.tick - shot.firedAt) * TICK;
}

function launch(world: World, tank: Tank, kind: Shot["kind"], flight: Flight): GameEvent {
  const shot: Shot = { ...flight, id: ++world.shotsFired, kind, owner: tank.id, firedAt: world.tick };
  world.shots.push(shot);
  // Firing ends the shield, so that a new tank cannot attack while it is safe.
  tank.shielded = false;
  return { kind: "fired", shot };
}

/** Tests the whole stretch that a shell flies in this tick, up to the wall, so that it cannot pass through a tank. */
function flyShell(world: World, shot: Shot): GameEvent[] {
  const age = ageOf(world, shot);
  const start = placeOf(shot, age - TICK);
  const end = placeOf(shot, Math.min(age, shot.seconds));
  const rangeTo = (tank: Tank): number => rayToCircle(start, shot.heading, tank, TANK_RADIUS + SHELL_RADIUS);
  const victim = cheapest(rivalsOf(world, shot.owner), rangeTo);
  if (victim === undefined || rangeTo(victim) > distance(start, end)) {
    return age < shot.seconds ? [] : [burst(world, shot, end)];
  }
  return [burst(world, shot, ahead(start, shot.heading, rangeTo(victim))), ...hurt(world, victim, shot, SHELL_DAMAGE)];
}

function flyMortar(world: World, shot: Shot): GameEvent[] {
  if (ageOf(world, shot) < shot.seconds) return [];
  const place = placeOf(shot);
  const { centre, edge } = SPLASH_DAMAGE;
  const hits = rivalsOf(world, shot.owner).flatMap((tank) => {
    const share = distance(place, tank) / (SPLASH_RADIUS + TANK_RADIUS);
    return share > 1 ? [] : hurt(world, tank, shot, centre + (edge - centre) * share);
  });
  return [burst(world, shot, place), ...hits];
}

function burst(world: World, shot: Shot, place: Point): GameEvent {
  world.shots = world.shots.filter(({ id }) => id !== shot.id);
  return { kind: "burst", shot, place };
}

function hurt(world: World, tank: Tank, shot: Shot, damage: number): GameEvent[] {
  const by = world.tanks.get(shot.owner);
  if (by === undefined || tank.shielded || world.winner !== null) return [];
  tank.health = Math.max(0, tank.health - Math.round(damage * exposureOf(tank)));
  if (tank.health > 0) return [{ kind: "hit", tank, by }];
  tank.deaths += 1;
  tank.inner.respawnAt = world.tick + ticksIn(WRECK_SECONDS);
  by.kills += 1;
  by.money += BOUNTY;
  return [{ kind: "destroyed", tank, by }];
}
