// Decides which player or bot controls each of the four snowmen.
import { BASES, type Point, type Team } from "./field.ts";
import { dropFlag } from "./orders.ts";
import { FULL_HEALTH, type Report, type Snowman, snowmanOf, type World } from "./world.ts";

export interface Person {
  readonly id: number;
  readonly name: string;
  /** The seat that matchmaking has promised. */
  readonly seat?: number | undefined;
}

const BOT_NAMES = ["Flurry", "Drift", "Sleet", "Slush"];

/**
 * Fills the seats. A person keeps the seat that it has or was promised, other people get the free seats, and bots get
 * the rest. A person for whom no seat is left watches until one is free.
 */
export function seat(world: World, people: readonly Person[]): Report[] {
  const holders = BOT_NAMES.map(
    (_, seat) =>
      people.find((person) => person.seat === seat) ??
      people.find((person) => person.seat === undefined && snowmanOf(world, person.id)?.seat === seat),
  );
  const waiting = people.filter((person) => !holders.includes(person));
  for (const seat of holders.keys()) holders[seat] ??= waiting.shift();
  return holders.flatMap((person, seat) =>
    world.snowmen[seat]?.player === (person?.id ?? null) ? [] : replace(world, seat, person),
  );
}

export function startOf(seat: number): Point {
  const { x } = BASES[teamOf(seat)];
  return { x, y: Math.sign(x) * (seat < 2 ? -7 : 7) };
}

export function introduce({ id, x, y, team, name }: Snowman): Report {
  return ["ADDMOB", id, x, y, "snowman", team, name];
}

/** Seats alternate between the teams, in the same way as a matchmaking queue assigns them. */
function teamOf(seat: number): Team {
  return seat % 2 === 0 ? "red" : "blue";
}

/** Puts a new snowman in a seat, for a person or else for a bot, and removes the old one. */
function replace(world: World, seat: number, person: Person | undefined): Report[] {
  const old = world.snowmen[seat];
  const parting: Report[] = old === undefined ? [] : [...dropFlag(world, old), ["REMOVEMOB", old.id]];
  const snowman: Snowman = {
    id: ++world.lastId,
    seat,
    team: teamOf(seat),
    name: person?.name ?? BOT_NAMES[seat] ?? "",
    player: person?.id ?? null,
    ...startOf(seat),
    target: null,
    health: FULL_HEALTH,
    isReady: person === undefined,
    throwAt: 0,
    walkAt: 0,
    respawnAt: 0,
    plan: null,
  };
  world.snowmen[seat] = snowman;
  return [...parting, introduce(snowman)];
}
