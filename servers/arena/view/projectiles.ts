import type { Sender, Vector } from "zstar";
import { aimAt, directionOf } from "zstar/walk";
import type { Mover } from "../rules/fighter.ts";
import type { Match } from "../rules/match.ts";
import { ROCKET, type Rocket } from "../rules/shots.ts";
import { along, distance, scaled, wayBetween } from "../rules/vectors.ts";
import { meshFor } from "./meshes.ts";

const FIRST_BULLET = 1000;
const BULLETS = 1000;
const FIRST_ROCKET = 2000;
const ROCKETS = 1000;
/** A bullet hits at once. This is only the speed of the streak that shows it. */
const STREAK_SPEED = 90;
const STILL = [0, 0, 0] as const;

const idOf = ({ number }: Rocket): number => FIRST_ROCKET + (number % ROCKETS);

/**
 * Shows bullets and rockets. Each is sent once, as an origin and a velocity, and clients animate the flight. A rocket
 * is sent again only when a Pulse changes its speed.
 */
export class Projectiles {
  private readonly to: Sender;
  private readonly match: Match;
  /** The pace with which each rocket in the scene was last sent. */
  private readonly paces = new Map<Rocket, number>();
  /** For each bullet's object id, the time at which its streak has ended and the object can be removed. */
  private readonly bullets = new Map<number, number>();
  private bulletsFired = 0;

  constructor(to: Sender, match: Match) {
    this.to = to;
    this.match = match;
  }

  bullet({ eyes, heading, pitch }: Mover, end: Vector, pace: number): void {
    const muzzle = along(along(eyes, directionOf(heading, pitch - 14), 0.9), directionOf(heading - 90), 0.2);
    const seconds = Math.max(0.03, distance(muzzle, end) / (STREAK_SPEED * pace));
    const id = FIRST_BULLET + (this.bulletsFired++ % BULLETS);
    this.to.send(
      "objectLaunch",
      id,
      meshFor("bullet"),
      muzzle,
      scaled(wayBetween(muzzle, end), 1 / seconds),
      STILL,
      seconds,
    );
    this.bullets.set(id, this.match.now + 1000 * seconds + 50);
  }

  tick(): void {
    const { match, to } = this;
    for (const [id, endsAt] of this.bullets) {
      if (endsAt > match.now) continue;
      this.bullets.delete(id);
      to.send("objectRemove", id);
    }
    for (const rocket of this.paces.keys()) {
      if (match.rockets.has(rocket)) continue;
      this.paces.delete(rocket);
      to.send("objectRemove", idOf(rocket));
    }
    for (const rocket of match.rockets) {
      const { heading, pitch } = aimAt(STILL, rocket.direction);
      if (!this.paces.has(rocket)) {
        to.send("objectRotation", idOf(rocket), [pitch, heading, 0]);
        to.send("objectMaterial", idOf(rocket), -1, 0.9);
      }
      if (this.paces.get(rocket) !== match.paceOf(rocket.owner)) this.launch(to, rocket);
      this.paces.set(rocket, match.paceOf(rocket.owner));
    }
  }

  /**
   * Sends the rest of each rocket's flight to a player who has joined or resumed. A client starts a flight when the
   * message arrives (SCENE-16), so the message that is stored in the scene would show the whole flight again.
   */
  catchUp(player: Sender): void {
    for (const rocket of this.paces.keys()) this.launch(player, rocket);
  }

  private launch(to: Sender, rocket: Rocket): void {
    const pace = this.match.paceOf(rocket.owner);
    const velocity = scaled(rocket.direction, ROCKET.speed * pace);
    to.send(
      "objectLaunch",
      idOf(rocket),
      meshFor("rocket"),
      rocket.position,
      velocity,
      STILL,
      rocket.leftMs / 1000 / pace,
    );
  }
}
