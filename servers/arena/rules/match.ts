// The rules of the deathmatch. They send no messages: they add what happens to `Match.events`, which the views read.
import type { Vector } from "zstar";
import { directionOf, SHOWN_DELAY_MS } from "zstar/walk";
import { type Dice, roll } from "../../common/random.ts";
import { SPAWNS, SUPPLIES } from "../level.ts";
import { FALLEN_GAIT, type Fighter, GAIT } from "./fighter.ts";
import { Kit, type Supply, WEAPONS, type WeaponName } from "./kit.ts";
import { blastAt, type Impact, mostOpenHeading, ROCKET, type Rocket, trace } from "./shots.ts";
import { along, chestOf, distance, wayBetween } from "./vectors.ts";
import { type Forecast, nextWeather } from "./weather.ts";

export const KILLS_TO_WIN = 20;
/**
 * A Pulse is an item that slows down all fighters but its user. For `ms` milliseconds, their speed is `pace` times the
 * normal one.
 */
export const PULSE = { ms: 6000, pace: 0.3 };
const RETURN_MS = 3000;
const BREAK_MS = 6000;
const BULLET_RANGE = 60;
const REACH = 1.1;
const RESTOCK_MS: Readonly<Record<Supply, number>> = {
  machineGun: 8000,
  launcher: 15_000,
  health: 15_000,
  glasses: 15_000,
  pulse: 40_000,
};

/** Something that has happened in the match, and that the views show. */
export type MatchEvent =
  | { readonly kind: "arrival" | "departure" | "reload"; readonly fighter: Fighter }
  | { readonly kind: "shot"; readonly fighter: Fighter; readonly weapon: WeaponName; readonly to: Vector }
  | { readonly kind: "hit" | "kill"; readonly fighter: Fighter; readonly by: Fighter }
  | { readonly kind: "pickup"; readonly fighter: Fighter; readonly supply: Supply }
  | { readonly kind: "blast"; readonly point: Vector };

/** The fighters, rockets, supplies and weather of one room, and the rules that change them. */
export class Match {
  /** The match's clock, in milliseconds. The fighters' past positions are recorded by this clock too. */
  now = 0;
  readonly dice: Dice;
  readonly fighters = new Set<Fighter>();
  readonly rockets = new Set<Rocket>();
  readonly supplies = SUPPLIES.map((spot) => ({ ...spot, readyAt: 0 }));
  readonly events: MatchEvent[] = [];
  forecast: Forecast;
  pulse: { readonly user: Fighter; readonly endsAt: number } | undefined;
  victory: { readonly winner: Fighter; readonly endsAt: number } | undefined;
  private rocketsFired = 0;

  constructor(seed: number) {
    this.dice = { seed };
    this.forecast = nextWeather(undefined, 0, this.dice);
  }

  get freeSeat(): number {
    const taken = new Set(Array.from(this.fighters, ({ seat }) => seat));
    let seat = 0;
    while (taken.has(seat)) seat++;
    return seat;
  }

  /** How fast time passes for a fighter: 1, or less during another fighter's Pulse. */
  paceOf(fighter: Fighter): number {
    return this.pulse === undefined || this.pulse.user === fighter ? 1 : PULSE.pace;
  }

  add(fighter: Fighter): void {
    this.fighters.add(fighter);
    this.revive(fighter);
  }

  remove(fighter: Fighter): void {
    this.fighters.delete(fighter);
    if (this.pulse?.user === fighter) this.setPulse(undefined);
    this.events.push({ kind: "departure", fighter });
  }

  fire(fighter: Fighter): void {
    const { kit, mover } = fighter;
    if (!fighter.isAlive || this.victory !== undefined || !kit.fire()) return;
    const weapon = kit.held;
    const direction = directionOf(mover.heading, mover.pitch);
    if (weapon === "launcher") {
      this.rockets.add({
        number: this.rocketsFired++,
        owner: fighter,
        position: mover.eyes,
        direction,
        leftMs: ROCKET.lifeMs,
      });
      this.events.push({ kind: "shot", fighter, weapon, to: mover.eyes });
      return;
    }
    const impact = trace(mover.eyes, direction, BULLET_RANGE, this.others(fighter), mover.momentSeen(this.now));
    this.events.push({
      kind: "shot",
      fighter,
      weapon,
      to: impact?.point ?? along(mover.eyes, direction, BULLET_RANGE),
    });
    if (impact?.victim !== undefined) this.hurt(impact.victim, WEAPONS[weapon].damage, fighter);
  }

  reload(fighter: Fighter): void {
    if (fighter.isAlive && fighter.kit.reload()) this.events.push({ kind: "reload", fighter });
  }

  /** Uses the fighter's Pulse. Only one Pulse runs at a time, and a second one stays in its owner's kit. */
  startPulse(fighter: Fighter): void {
    if (!fighter.isAlive || !fighter.kit.hasPulse || this.pulse !== undefined) return;
    fighter.kit.hasPulse = false;
    this.setPulse({ user: fighter, endsAt: this.now + PULSE.ms });
  }

  tick(milliseconds: number): void {
    this.now += milliseconds;
    const isOver = (spell: { endsAt: number } | undefined): boolean => spell !== undefined && this.now >= spell.endsAt;
    if (isOver(this.forecast)) this.forecast = nextWeather(this.forecast.weather, this.now, this.dice);
    if (isOver(this.pulse)) this.setPulse(undefined);
    if (isOver(this.victory)) this.startRound();
    for (const fighter of this.fighters) {
      if (fighter.isAlive) this.tickFighter(fighter, milliseconds);
      else if (this.now >= (fighter.returnsAt as number)) this.revive(fighter);
    }
    for (const rocket of this.rockets) this.fly(rocket, milliseconds * this.paceOf(rocket.owner));
  }

  private others(fighter: Fighter): Fighter[] {
    return [...this.fighters].filter((other) => other !== fighter);
  }

  /** One tick for a living fighter: its weapon's timers run, and it picks up the supplies in reach. */
  private tickFighter(fighter: Fighter, milliseconds: number): void {
    const { kit, mover } = fighter;
    const wasReloading = kit.isReloading;
    kit.pass(milliseconds * this.paceOf(fighter));
    if (kit.isReloading && !wasReloading) this.events.push({ kind: "reload", fighter });
    for (const spot of this.supplies) {
      if (spot.readyAt > this.now || distance(spot.place, mover.position) > REACH || !kit.take(spot.supply)) continue;
      spot.readyAt = this.now + RESTOCK_MS[spot.supply];
      this.events.push({ kind: "pickup", fighter, supply: spot.supply });
    }
  }

  private fly(rocket: Rocket, milliseconds: number): void {
    const { position, direction, owner } = rocket;
    const far = (ROCKET.speed * milliseconds) / 1000;
    const impact = trace(position, direction, far, this.others(owner), this.now - SHOWN_DELAY_MS);
    rocket.position = along(position, direction, far);
    rocket.leftMs -= milliseconds;
    if (impact === undefined && rocket.leftMs > 0) return;
    this.rockets.delete(rocket);
    this.explode(impact ?? { point: rocket.position }, owner);
  }

  private explode({ point, victim }: Impact, owner: Fighter): void {
    this.events.push({ kind: "blast", point });
    for (const fighter of this.fighters) {
      const { mover } = fighter;
      const feet = fighter === owner ? mover.position : fighter.placeAt(this.now - SHOWN_DELAY_MS);
      const force = fighter === victim ? 1 : blastAt(point, feet);
      if (force === 0 || !fighter.isAlive) continue;
      const away = wayBetween(point, chestOf(feet));
      mover.velocity = along(mover.velocity, away, (ROCKET.push * force) / Math.max(0.1, Math.hypot(...away)));
      mover.isGrounded = false;
      this.hurt(fighter, Math.ceil(WEAPONS.launcher.damage * force * (fighter === owner ? 0.4 : 1)), owner);
    }
  }

  private hurt(fighter: Fighter, damage: number, by: Fighter): void {
    if (this.victory !== undefined) return;
    fighter.kit.health = Math.max(0, fighter.kit.health - damage);
    this.events.push({ kind: "hit", fighter, by });
    if (fighter.kit.health > 0) return;
    fighter.returnsAt = this.now + RETURN_MS;
    fighter.deaths++;
    fighter.mover.setGait(FALLEN_GAIT);
    by.kills += by === fighter ? -1 : 1;
    this.events.push({ kind: "kill", fighter, by });
    if (this.pulse?.user === fighter) this.setPulse(undefined);
    if (by.kills >= KILLS_TO_WIN) this.victory = { winner: by, endsAt: this.now + BREAK_MS };
  }

  /** Respawns a fighter far from the others. The choice is partly random, so that nobody can wait at the spot. */
  private revive(fighter: Fighter): void {
    const others = this.others(fighter).filter(({ isAlive }) => isAlive);
    const safety = (place: Vector): number =>
      Math.min(20, ...others.map(({ mover }) => distance(place, mover.position)));
    const rated = SPAWNS.map((place) => ({ place, rating: safety(place) + roll(this.dice, 0, 4) }));
    const { place } = rated.reduce((best, one) => (one.rating > best.rating ? one : best));
    fighter.kit = new Kit();
    fighter.returnsAt = undefined;
    fighter.shown = undefined;
    fighter.mover.setGait({ ...GAIT, pace: this.paceOf(fighter) });
    fighter.mover.place(place, mostOpenHeading(place));
    this.events.push({ kind: "arrival", fighter });
  }

  private setPulse(pulse: Match["pulse"]): void {
    this.pulse = pulse;
    for (const fighter of this.fighters) fighter.mover.setGait({ pace: this.paceOf(fighter) });
  }

  private startRound(): void {
    this.victory = undefined;
    this.setPulse(undefined);
    this.rockets.clear();
    for (const spot of this.supplies) spot.readyAt = 0;
    for (const fighter of this.fighters) {
      fighter.kills = 0;
      fighter.deaths = 0;
      this.revive(fighter);
    }
  }
}
