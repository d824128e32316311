// The physics of walking. Time is cut into short moves. Each move takes a body from one position where it touches
// nothing to another, less than the body's radius away. So a body cannot pass through the terrain, however fast it is.

import { invalidArgument } from "../../protocol/errors.ts";
import type { Vector } from "../core/api/scene.ts";
import { clamp, type Gait, gaitOf } from "./gait.ts";
import type { Terrain } from "./terrain.ts";
import { TerrainCollider } from "./terrain-collider.ts";

/** The physical state of something that walks. A body is plain data, so it can be part of a game's state. */
export interface Body {
  /** The position of the feet. */
  position: Vector;
  /** The velocity in metres per second. */
  velocity: Vector;
  /** Whether the body stands on the ground. It is false in the air, and on ground that is too steep. */
  isGrounded: boolean;
}

/** What a body tries to do. */
export interface Intent {
  /** The wish to walk forward, from -1 to 1. */
  readonly forward?: number;
  /** The wish to walk sideways, from -1 to 1. Positive is to the right. */
  readonly sideways?: number;
  /** If true, the body jumps whenever it is on the ground. */
  readonly jump?: boolean;
  /** The rotation about the y axis in degrees: 0 faces -z, and 90 faces -x. */
  readonly heading?: number;
}

const MAX_MOVE_SECONDS = 1 / 60;
/** Bounds the work of one call. Any time that is left after this many moves is dropped. */
const MAX_MOVES = 10_000;
/** How quickly the velocity approaches the intended one, as a rate per second. */
const GRIP = { ground: 12, air: 2 };
const TERMINAL_SPEED = 60;
/** A body with no intent to move stops when it is slower than this, in metres per second. */
const STOP_SPEED = 0.05;

const rounded = ([x, y, z]: Vector): Vector => [Math.fround(x), Math.fround(y), Math.fround(z)];

export const isResting = ({ isGrounded, velocity }: Body): boolean =>
  isGrounded && velocity.every((part) => part === 0);

/**
 * Advances a body by some seconds. The body falls, lands, follows the ground, climbs steps, and slides along walls and
 * down steep ground. The results are rounded to 32-bit floats, so a client that receives them continues exactly as the
 * server does.
 *
 * @throws A `TypeError` with the code `invalid-argument` if a number of the body, the intent or the gait, or `seconds`,
 * is not finite.
 *
 * @example
 * ```ts
 * const body: Body = { position: [0, 2, 0], velocity: [0, 0, 0], isGrounded: false };
 * walk(terrain, body, { forward: 1, heading: 90 }, 0.05, { speed: 2 });
 * ```
 */
export function walk(terrain: Terrain, body: Body, intent: Intent, seconds: number, given?: Partial<Gait>): void {
  const gait = gaitOf(given);
  const target = targetVelocityOf(intent, gait.speed);
  if (![seconds, ...target, ...body.position, ...body.velocity].every(Number.isFinite))
    throw invalidArgument("walk needs finite numbers for the body, the intent and the seconds");
  // The moves start from rounded numbers, so they work on a copy of the body.
  const { position, velocity, isGrounded } = body;
  const copy: Body = { position: rounded(position), velocity: rounded(velocity), isGrounded };
  const collider = new TerrainCollider(terrain, gait);
  let remaining = seconds * gait.pace;
  for (let moves = 0; remaining > 1e-9 && moves < MAX_MOVES; moves++) {
    if (copy.isGrounded && intent.jump && gait.jump > 0)
      copy.velocity = [copy.velocity[0], gait.jump, copy.velocity[2]];
    const [x, y, z] = copy.velocity;
    const fastest = Math.max(Math.sqrt(x * x + z * z), gait.speed, Math.abs(y) + gait.gravity * MAX_MOVE_SECONDS);
    const time = Math.min(remaining, MAX_MOVE_SECONDS, gait.radius / 2 / fastest);
    remaining -= time;
    if (moves === 0 && !depenetrate(copy, collider, gait)) break;
    moveHorizontally(copy, collider, gait, target, time);
    if (!copy.isGrounded) moveVertically(copy, collider, gait, time);
    if (isResting(copy) && target[0] === 0 && target[1] === 0 && !intent.jump) break;
  }
  body.position = copy.position;
  body.velocity = rounded(copy.velocity);
  body.isGrounded = copy.isGrounded;
}

/**
 * Returns whether a body of this gait, standing at `feet`, touches nothing above its knees. Check this before you make
 * a body larger.
 *
 * @throws A `TypeError` with the code `invalid-argument` if a value of the gait is not a finite number.
 */
export function hasRoom(terrain: Terrain, feet: Vector, gait?: Partial<Gait>): boolean {
  return new TerrainCollider(terrain, gaitOf(gait)).freePositionNear(feet, 0, "knee up") !== undefined;
}

function targetVelocityOf(
  { forward = 0, sideways = 0, heading = 0 }: Intent,
  speed: number,
): readonly [number, number] {
  const ahead = clamp(forward, -1, 1);
  const right = clamp(sideways, -1, 1);
  const scale = speed / Math.max(1, Math.sqrt(ahead * ahead + right * right));
  // The results are rounded, because JavaScript engines differ in the last digits of `sin` and `cos`.
  const radians = (heading * Math.PI) / 180;
  const sine = Math.fround(Math.sin(radians));
  const cosine = Math.fround(Math.cos(radians));
  return [scale * (right * cosine - ahead * sine), -scale * (ahead * cosine + right * sine)];
}

/**
 * Frees a body that the game has put inside a triangle. The body is moved aside, or else raised a little in each call
 * until it is free. Returns true if the body was free already.
 */
function depenetrate(body: Body, collider: TerrainCollider, { radius }: Gait): boolean {
  const [x, y, z] = body.position;
  const free = collider.freePositionNear(body.position, radius + 0.01, "knee up");
  if (free !== undefined) body.position = free;
  else {
    body.position = rounded([x, y + radius / 2, z]);
    body.velocity = [0, 0, 0];
    body.isGrounded = false;
  }
  return free?.[0] === x && free[2] === z;
}

function moveHorizontally(
  body: Body,
  collider: TerrainCollider,
  gait: Gait,
  target: readonly [number, number],
  time: number,
): void {
  const [x, y, z] = body.position;
  const rise = body.velocity[1];
  body.isGrounded &&= rise <= 0;
  const decay = Math.fround(Math.exp(-time * (body.isGrounded ? GRIP.ground : GRIP.air)));
  let vx = target[0] + decay * (body.velocity[0] - target[0]);
  let vz = target[1] + decay * (body.velocity[2] - target[1]);
  if (target[0] === 0 && target[1] === 0 && vx * vx + vz * vz < STOP_SPEED * STOP_SPEED) {
    vx = 0;
    vz = 0;
  }
  const toX = x + vx * time;
  const toZ = z + vz * time;

  // The feet find their new height before they are tested, so that a low kerb is stepped over and does not block.
  const beside = collider.freePositionNear([toX, y, toZ], 0.45 * gait.radius, "knee up");
  const ground = beside === undefined ? y : collider.groundAt(beside);
  const drop = Math.sqrt(vx * vx + vz * vz) * time * collider.grade + 0.01;
  const isOnGround = ground > y || (body.isGrounded && ground >= y - drop);
  const place = beside && collider.freePositionNear([beside[0], isOnGround ? ground : y, beside[2]], gait.radius / 2);
  if (place === undefined || (place[0] - x) ** 2 + (place[2] - z) ** 2 > (0.95 * gait.radius) ** 2) {
    body.velocity = [0, body.isGrounded ? 0 : rise, 0];
    return;
  }

  const pushX = place[0] - Math.fround(toX);
  const pushZ = place[2] - Math.fround(toZ);
  const into = Math.min(0, (vx * pushX + vz * pushZ) / (pushX * pushX + pushZ * pushZ) || 0);
  body.isGrounded = isOnGround && rise <= 0;
  body.position = place;
  body.velocity = [vx - into * pushX, body.isGrounded ? 0 : rise, vz - into * pushZ];
}

function moveVertically(body: Body, collider: TerrainCollider, gait: Gait, time: number): void {
  const [x, y, z] = body.position;
  const [vx, before, vz] = body.velocity;
  const after = Math.min(before, Math.max(-TERMINAL_SPEED, before - gait.gravity * time));
  const change = (time * (before + after)) / 2;
  const ground = change <= 0 ? collider.groundAt(body.position) : Number.NEGATIVE_INFINITY;
  const hasLanded = ground >= y + change;
  // A rising body may be pushed sideways only a little. Its head slips past an edge that it only grazes, and any other
  // edge stops it.
  const leeway = change > 0 ? Math.min(2 * change + 0.01, gait.radius / 2) : 0.9 * gait.radius;
  const place = collider.freePositionNear([x, hasLanded ? ground : y + change, z], leeway);
  // A body that is wedged between steep sides counts as grounded, so that it can jump out.
  body.isGrounded = hasLanded || (place === undefined && change <= 0);
  body.position = place ?? body.position;
  body.velocity = [vx, body.isGrounded || place === undefined ? 0 : after, vz];
}
