// A body only ever moves from one place where it has room to another, by less than its radius. So it passes through nothing.

import { invalidArgument } from "../../protocol/errors.ts";
import type { Vector } from "../core/api/scene.ts";
import { clamp, type Gait, gaitOf } from "./gait.ts";
import { Surroundings } from "./surroundings.ts";
import type { Terrain } from "./terrain.ts";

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

const LONGEST_MOVE = 1 / 60;
/** Bounds the work of one call. The time past it is dropped. */
const MAX_MOVES = 10_000;
const GRIP = { ground: 12, air: 2 };
const TERMINAL_SPEED = 60;
/** A body that is slower than this, and wants nothing, stops. */
const CREEP = 0.05;

const rounded = ([x, y, z]: Vector): Vector => [Math.fround(x), Math.fround(y), Math.fround(z)];

export const isResting = ({ isGrounded, velocity }: Body): boolean =>
  isGrounded && velocity.every((part) => part === 0);

/**
 * Moves a body on by some seconds: it falls, lands, follows the ground, climbs steps, and slides along walls and down steep
 * ground. Its numbers come out as 32-bit floats, so a client that is sent them goes on exactly as the server does.
 */
export function walk(terrain: Terrain, body: Body, intent: Intent, seconds: number, given?: Partial<Gait>): void {
  const gait = gaitOf(given);
  const wish = wishOf(intent, gait.speed);
  if (![seconds, ...wish, ...body.position, ...body.velocity].every(Number.isFinite))
    throw invalidArgument("walk needs finite numbers for the body, the intent and the seconds");
  // A copy, since the body can be tracked state, where each change has a price.
  const { position, velocity, isGrounded } = body;
  const own: Body = { position: rounded(position), velocity: rounded(velocity), isGrounded };
  const around = new Surroundings(terrain, gait);
  let left = seconds * gait.pace;
  for (let moves = 0; left > 1e-9 && moves < MAX_MOVES; moves++) {
    if (own.isGrounded && intent.jump && gait.jump > 0) own.velocity = [own.velocity[0], gait.jump, own.velocity[2]];
    const [x, y, z] = own.velocity;
    const fastest = Math.max(Math.sqrt(x * x + z * z), gait.speed, Math.abs(y) + gait.gravity * LONGEST_MOVE);
    const time = Math.min(left, LONGEST_MOVE, gait.radius / 2 / fastest);
    left -= time;
    if (moves === 0 && !makeRoom(own, around, gait)) break;
    moveAlong(own, around, gait, wish, time);
    if (!own.isGrounded) moveUpright(own, around, gait, time);
    if (isResting(own) && wish[0] === 0 && wish[1] === 0 && !intent.jump) break;
  }
  Object.assign(body, own, { velocity: rounded(own.velocity) });
}

/** Whether a body of this gait touches nothing above its knees there. Ask before you make one larger. */
export function hasRoom(terrain: Terrain, feet: Vector, gait?: Partial<Gait>): boolean {
  return new Surroundings(terrain, gaitOf(gait)).roomNear(feet, 0, "knee up") !== undefined;
}

function wishOf({ forward = 0, sideways = 0, heading = 0 }: Intent, speed: number): readonly [number, number] {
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
function makeRoom(body: Body, around: Surroundings, { radius }: Gait): boolean {
  const [x, y, z] = body.position;
  const room = around.roomNear(body.position, radius + 0.01, "knee up");
  if (room !== undefined) body.position = room;
  else Object.assign(body, { position: rounded([x, y + radius / 2, z]), velocity: [0, 0, 0], isGrounded: false });
  return room?.[0] === x && room[2] === z;
}

function moveAlong(body: Body, around: Surroundings, gait: Gait, wish: readonly [number, number], time: number): void {
  const [x, y, z] = body.position;
  const rise = body.velocity[1];
  body.isGrounded &&= rise <= 0;
  const kept = Math.fround(Math.exp(-time * (body.isGrounded ? GRIP.ground : GRIP.air)));
  let [vx, vz] = [wish[0] + kept * (body.velocity[0] - wish[0]), wish[1] + kept * (body.velocity[2] - wish[1])];
  if (wish[0] === 0 && wish[1] === 0 && vx * vx + vz * vz < CREEP * CREEP) [vx, vz] = [0, 0];
  const [toX, toZ] = [x + vx * time, z + vz * time];

  // The foot first finds its height, since a low kerb is no obstacle to a foot that rides over it.
  const beside = around.roomNear([toX, y, toZ], 0.45 * gait.radius, "knee up");
  const ground = beside === undefined ? y : around.groundAt(beside);
  const drop = Math.sqrt(vx * vx + vz * vz) * time * around.grade + 0.01;
  const isOnGround = ground > y || (body.isGrounded && ground >= y - drop);
  const place = beside && around.roomNear([beside[0], isOnGround ? ground : y, beside[2]], gait.radius / 2);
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

function moveUpright(body: Body, around: Surroundings, gait: Gait, time: number): void {
  const [x, y, z] = body.position;
  const [vx, before, vz] = body.velocity;
  const after = Math.min(before, Math.max(-TERMINAL_SPEED, before - gait.gravity * time));
  const change = (time * (before + after)) / 2;
  const ground = change <= 0 ? around.groundAt(body.position) : Number.NEGATIVE_INFINITY;
  const hasLanded = ground >= y + change;
  // A head slips past an edge that it grazes, and is stopped by any other.
  const leeway = change > 0 ? Math.min(2 * change + 0.01, gait.radius / 2) : 0.9 * gait.radius;
  const place = around.roomNear([x, hasLanded ? ground : y + change, z], leeway);
  // Wedged between steep sides, it stands, so that it can jump out.
  body.isGrounded = hasLanded || (place === undefined && change <= 0);
  body.position = place ?? body.position;
  body.velocity = [vx, body.isGrounded || place === undefined ? 0 : after, vz];
}
