// A body only ever moves from one place where it has room to another, by less than its radius. So it passes through nothing.

import { invalidArgument } from "../../protocol/errors.ts";
import type { Vector } from "../core/api/scene.ts";
import { clamp, type Gait, gaitOf } from "./gait.ts";
import type { Terrain } from "./terrain.ts";
import { TerrainCollider } from "./terrain-collider.ts";

/** Something that walks. It is plain data, so it can be part of a game's state. */
export interface Body {
  /** Of its feet. */
  position: Vector;
  /** Metres a second. */
  velocity: Vector;
  /** False in the air, and on ground that is too steep. */
  isGrounded: boolean;
}

/** What a body tries to do. */
export interface Intent {
  /** From -1 to 1. */
  readonly forward?: number;
  /** From -1 to 1. Positive is right. */
  readonly sideways?: number;
  /** It jumps whenever it is on the ground. */
  readonly jump?: boolean;
  /** A y angle in degrees: 0 faces -z, and 90 faces -x. */
  readonly heading?: number;
}

const MAX_MOVE_SECONDS = 1 / 60;
/** Bounds the work of one call. The time past it is dropped. */
const MAX_MOVES = 10_000;
const GRIP = { ground: 12, air: 2 };
const TERMINAL_SPEED = 60;
/** A body that is slower than this, and wants nothing, stops. */
const STOP_SPEED = 0.05;

const rounded = ([x, y, z]: Vector): Vector => [Math.fround(x), Math.fround(y), Math.fround(z)];

export const isResting = ({ isGrounded, velocity }: Body): boolean =>
  isGrounded && velocity.every((part) => part === 0);

/**
 * Moves a body on by some seconds: it falls, lands, follows the ground, climbs steps, and slides along walls and down steep
 * ground. Its numbers come out as 32-bit floats, so a client that is sent them goes on exactly as the server does.
 */
export function walk(terrain: Terrain, body: Body, intent: Intent, seconds: number, given?: Partial<Gait>): void {
  const gait = gaitOf(given);
  const target = targetVelocityOf(intent, gait.speed);
  if (![seconds, ...target, ...body.position, ...body.velocity].every(Number.isFinite))
    throw invalidArgument("walk needs finite numbers for the body, the intent and the seconds");
  // A copy, since the body can be tracked state, where each change has a price.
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
  Object.assign(body, copy, { velocity: rounded(copy.velocity) });
}

/** Whether a body of this gait touches nothing above its knees there. Ask before you make one larger. */
export function hasRoom(terrain: Terrain, feet: Vector, gait?: Partial<Gait>): boolean {
  return new TerrainCollider(terrain, gaitOf(gait)).freePositionNear(feet, 0, "knee up") !== undefined;
}

function targetVelocityOf(
  { forward = 0, sideways = 0, heading = 0 }: Intent,
  speed: number,
): readonly [number, number] {
  const [ahead, right] = [clamp(forward, -1, 1), clamp(sideways, -1, 1)];
  const scale = speed / Math.max(1, Math.sqrt(ahead * ahead + right * right));
  // Rounded, since engines differ in the last digits of these functions.
  const [sine, cosine] = [Math.sin, Math.cos].map((of) => Math.fround(of((heading * Math.PI) / 180))) as [
    number,
    number,
  ];
  return [scale * (right * cosine - ahead * sine), -scale * (ahead * cosine + right * sine)];
}

/** A body that its game has put into a triangle is moved aside, or else rises a little in each call until it is free. */
function depenetrate(body: Body, collider: TerrainCollider, { radius }: Gait): boolean {
  const [x, y, z] = body.position;
  const free = collider.freePositionNear(body.position, radius + 0.01, "knee up");
  if (free !== undefined) body.position = free;
  else Object.assign(body, { position: rounded([x, y + radius / 2, z]), velocity: [0, 0, 0], isGrounded: false });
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
  let [vx, vz] = [
    target[0] + decay * (body.velocity[0] - target[0]),
    target[1] + decay * (body.velocity[2] - target[1]),
  ];
  if (target[0] === 0 && target[1] === 0 && vx * vx + vz * vz < STOP_SPEED * STOP_SPEED) [vx, vz] = [0, 0];
  const [toX, toZ] = [x + vx * time, z + vz * time];

  // The foot first finds its height, since a low kerb is no obstacle to a foot that rides over it.
  const beside = collider.freePositionNear([toX, y, toZ], 0.45 * gait.radius, "knee up");
  const ground = beside === undefined ? y : collider.groundAt(beside);
  const drop = Math.sqrt(vx * vx + vz * vz) * time * collider.grade + 0.01;
  const isOnGround = ground > y || (body.isGrounded && ground >= y - drop);
  const place = beside && collider.freePositionNear([beside[0], isOnGround ? ground : y, beside[2]], gait.radius / 2);
  if (place === undefined || (place[0] - x) ** 2 + (place[2] - z) ** 2 > (0.95 * gait.radius) ** 2) {
    body.velocity = [0, body.isGrounded ? 0 : rise, 0];
    return;
  }

  const [pushX, pushZ] = [place[0] - Math.fround(toX), place[2] - Math.fround(toZ)];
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
  // A head slips past an edge that it grazes, and is stopped by any other.
  const leeway = change > 0 ? Math.min(2 * change + 0.01, gait.radius / 2) : 0.9 * gait.radius;
  const place = collider.freePositionNear([x, hasLanded ? ground : y + change, z], leeway);
  // Wedged between steep sides, it stands, so that it can jump out.
  body.isGrounded = hasLanded || (place === undefined && change <= 0);
  body.position = place ?? body.position;
  body.velocity = [vx, body.isGrounded || place === undefined ? 0 : after, vz];
}
