import type { Vector } from "zstar";
import { aimAt, type Gait, SHOWN_DELAY_MS, walk } from "zstar/walk";
import { roll } from "../../common/random.ts";
import { LEVEL } from "../level.ts";
import { Fighter, GAIT, type Mover } from "./fighter.ts";
import type { Match } from "./match.ts";
import { ARRIVED, nearestWaypoint, waysFrom } from "./routes.ts";
import { isOpenBetween } from "./shots.ts";
import { chestOf, distance } from "./vectors.ts";
import { SIGHT } from "./weather.ts";

const NAMES = "Anvil Bolt Cinder Dynamo Ember Flint Gasket Hex Ingot Jolt Kiln Lathe Magnet Nickel Ohm Piston".split(
  " ",
);
/**
 * The limits that make a bot beatable: it notices enemies late, turns slowly and aims badly. It also pauses between
 * bursts.
 */
const SKILL = { noticeMs: 450, degreesASecond: 260, errorDegrees: 5, halfView: 75, range: 26 };
/** A bot that has not reached its waypoint in this time is stuck, and heads for the nearest waypoint. */
const STUCK_MS = 3000;

/** The shorter turn from one heading to another, from -180 to 180 degrees. */
const turnBetween = (from: number, to: number): number => to - from - 360 * Math.round((to - from) / 360);

/** A fighter that the server plays. It moves and shoots by the same rules as a player, and sees no further. */
export class Bot implements Mover {
  readonly fighter: Fighter;
  position: Vector = [0, 0, 0];
  velocity: Vector = [0, 0, 0];
  isGrounded = false;
  heading = 0;
  pitch = 0;
  private readonly match: Match;
  private gait: Partial<Gait> = GAIT;
  private route: { from?: Vector; to?: Vector; leftMs: number } = { leftMs: 0 };
  private enemy: Fighter | undefined;
  private lastHealth = 0;
  private waitMs = 0;
  private burst = 0;

  constructor(match: Match) {
    const seat = match.freeSeat;
    this.match = match;
    this.fighter = new Fighter(seat, `${NAMES[seat % NAMES.length]} (bot)`, this);
  }

  get eyes(): Vector {
    return [this.position[0], this.position[1] + GAIT.eyes, this.position[2]];
  }

  momentSeen(now: number): number {
    return now - SHOWN_DELAY_MS;
  }

  setGait(changes: Partial<Gait>): void {
    this.gait = { ...this.gait, ...changes };
  }

  place(position: Vector, heading: number): void {
    this.position = position;
    this.heading = heading;
    this.velocity = [0, 0, 0];
    this.isGrounded = false;
    this.enemy = undefined;
    this.route = { leftMs: 0 };
  }

  tick(seconds: number): void {
    const { match, fighter } = this;
    if (!fighter.isAlive) {
      walk(LEVEL.terrain, this, {}, seconds, this.gait);
      return;
    }
    const milliseconds = 1000 * seconds * match.paceOf(fighter);
    const goal = this.followRoute(milliseconds);
    this.look();
    const target = this.enemy?.placeAt(this.momentSeen(match.now));
    // A rocket is aimed at the feet, where a near miss still hurts.
    const aimPoint = target && fighter.kit.held !== "launcher" ? chestOf(target) : target;
    const wanted = aimPoint ? aimAt(this.eyes, aimPoint) : aimAt(this.position, goal);
    const turn = turnBetween(this.heading, wanted.heading);
    const most = (SKILL.degreesASecond * milliseconds) / 1000;
    this.heading += Math.max(-most, Math.min(most, turn));
    this.pitch = wanted.pitch;
    this.equip(target);
    this.waitMs -= milliseconds;
    if (target !== undefined && Math.abs(turn) <= most && this.waitMs <= 0) this.shoot();
    const jump = target !== undefined && roll(match.dice) < 0.01;
    walk(LEVEL.terrain, this, { forward: 0.85, heading: aimAt(this.position, goal).heading, jump }, seconds, this.gait);
  }

  /**
   * Returns the waypoint to walk to. On arrival the bot picks the next one at random, but prefers a waypoint where a
   * supply lies, and avoids the one that it came from.
   */
  private followRoute(milliseconds: number): Vector {
    const { from, to, leftMs } = this.route;
    if (to === undefined || leftMs < 0) this.route = { to: nearestWaypoint(this.position), leftMs: STUCK_MS };
    else if (distance(this.position, to) < ARRIVED) {
      const { supplies, now, dice } = this.match;
      const isStocked = (way: Vector): boolean =>
        supplies.some(({ place, readyAt }) => place === way && readyAt <= now);
      const rated = waysFrom(to).map((way) => ({
        way,
        rating: roll(dice) + 0.4 * Number(isStocked(way)) - Number(way === from),
      }));
      const [best] = rated.sort((one, other) => other.rating - one.rating);
      this.route = { from: to, to: best?.way ?? to, leftMs: STUCK_MS };
    }
    this.route.leftMs -= milliseconds;
    return this.route.to as Vector;
  }

  /**
   * Chooses the bot's enemy. A bot keeps an enemy while it can see that enemy, and looks behind itself only when it is
   * hurt.
   */
  private look(): void {
    const { match, fighter, eyes } = this;
    const { weather } = match.forecast;
    const range = Math.min(
      SKILL.range,
      SIGHT[weather === "blackout" && fighter.kit.glasses === "on" ? "clear" : weather],
    );
    const isHurt = fighter.kit.health < this.lastHealth;
    this.lastHealth = fighter.kit.health;
    const away = ({ mover }: Fighter): number => distance(this.position, mover.position);
    const sees = (other: Fighter): boolean =>
      other !== fighter &&
      other.isAlive &&
      away(other) < range &&
      (isHurt ||
        other === this.enemy ||
        Math.abs(turnBetween(this.heading, aimAt(eyes, other.mover.eyes).heading)) < SKILL.halfView) &&
      isOpenBetween(eyes, chestOf(other.mover.position));
    if (this.enemy !== undefined && match.fighters.has(this.enemy) && sees(this.enemy)) return;
    this.enemy = [...match.fighters].sort((one, other) => away(one) - away(other)).find(sees);
    this.waitMs = SKILL.noticeMs;
  }

  /** Chooses the glasses and the weapon, reloads when no enemy is in sight, and uses a Pulse when one is. */
  private equip(target: Vector | undefined): void {
    const { match, fighter } = this;
    const { kit } = fighter;
    if (kit.glasses !== "none") kit.glasses = match.forecast.weather === "blackout" ? "on" : "off";
    if (target === undefined) {
      if (kit.rounds.clip < 4) match.reload(fighter);
      return;
    }
    match.startPulse(fighter);
    const isArmed = (weapon: "launcher" | "machineGun"): boolean => (kit.ammunition.get(weapon)?.clip ?? 0) > 0;
    if (isArmed("launcher") && distance(this.position, target) > 6) kit.choose("launcher");
    else if (isArmed("machineGun") || kit.held === "launcher")
      kit.choose(isArmed("machineGun") ? "machineGun" : "pistol");
  }

  private shoot(): void {
    const { match, fighter, heading, pitch } = this;
    const error = (): number => SKILL.errorDegrees * (roll(match.dice) - roll(match.dice));
    const { clip } = fighter.kit.rounds;
    this.heading = heading + error();
    this.pitch = pitch + error();
    match.fire(fighter);
    this.heading = heading;
    this.pitch = pitch;
    const hasFired = fighter.kit.rounds.clip !== clip;
    if (!hasFired) return;
    // The bot pauses after each shot, or after six from the machine gun.
    if (fighter.kit.held === "machineGun") {
      this.burst++;
      if (this.burst % 6 > 0) return;
    }
    this.waitMs = roll(match.dice, 350, 800);
  }
}
