import type { Room, Vector } from "zstar";
import { rangeOf } from "../rules/body.ts";
import { BERTH, clearance, type Point, towards } from "../rules/field.ts";
import type { Snowman } from "../rules/world.ts";
import { MESH } from "./meshes.ts";
import { type Rgb, WHITE } from "./palette.ts";

const FLIGHT_SECONDS = 0.22;
const SPRAY_SECONDS = 0.45;
const GRAVITY = 50;
const HAND_HEIGHT = 2.6;

/** Snow in the air. Each piece is sent once, as a trajectory. */
export class Snowballs {
  private readonly room: Room;
  /** Things have the negative ids, so these count up. */
  private lastId = 0;

  constructor(room: Room) {
    this.room = room;
  }

  /** The rules have already decided the throw, so its flight is short. */
  throw(thrower: Snowman, target: Snowman, isHit: boolean): void {
    const end = towards(thrower, target, Math.min(rangeOf(thrower), clearance(thrower, target, BERTH.throw)));
    const height = isHit ? HAND_HEIGHT : 0.3;
    const speed = (metres: number): number => metres / FLIGHT_SECONDS;
    const climb = speed(height - HAND_HEIGHT) + (GRAVITY * FLIGHT_SECONDS) / 2;
    const velocity: Vector = [speed(end.x - thrower.x), climb, speed(end.y - thrower.y)];
    this.launch(0.5, WHITE, [thrower.x, HAND_HEIGHT, thrower.y], velocity, FLIGHT_SECONDS);
    this.room.after(1000 * FLIGHT_SECONDS, () => this.spray(end, height, isHit ? 7 : 3));
  }

  spray({ x, y }: Point, height: number, count: number, color = WHITE): void {
    for (let piece = 0; piece < count; piece++) {
      const [angle, speed] = [x + (2 * Math.PI * piece) / count, 5 + 1.5 * (piece % 3)];
      const velocity: Vector = [speed * Math.cos(angle), 9 + 3 * (piece % 2), speed * Math.sin(angle)];
      this.launch(0.27, color, [x, height, y], velocity, SPRAY_SECONDS);
    }
  }

  private launch(radius: number, color: Rgb, from: Vector, velocity: Vector, seconds: number): void {
    const { room } = this;
    const id = ++this.lastId;
    room.send("objectScale", id, [radius, radius, radius]);
    room.send("objectMaterial", id, -1, 0.9);
    room.send("objectColor", id, [...color, 1]);
    room.send("objectLaunch", id, MESH.ball, from, velocity, [0, -GRAVITY, 0], seconds);
    room.after(1000 * seconds, () => room.send("objectRemove", id));
  }
}
