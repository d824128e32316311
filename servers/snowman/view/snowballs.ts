import type { Room, Vector } from "zstar";
import { rangeOf } from "../rules/body.ts";
import { clearance, type Point, TREE_MARGIN, towards } from "../rules/field.ts";
import type { Snowman } from "../rules/world.ts";
import { MESH } from "./meshes.ts";
import { type Rgb, WHITE } from "./palette.ts";

const FLIGHT_SECONDS = 0.22;
const SPRAY_SECONDS = 0.45;
const GRAVITY = 50;
const HAND_HEIGHT = 2.6;

/** Shows snowballs and sprays of snow. Each piece is sent once, as a trajectory that clients animate. */
export class Snowballs {
  private readonly room: Room;
  /** The last object id that was used. `room.spawn` uses the negative ids, so these count up from 1. */
  private lastId = 0;

  constructor(room: Room) {
    this.room = room;
  }

  /** Shows a throw. The rules have already decided whether it hits, so the flight is kept short. */
  throw(thrower: Snowman, target: Snowman, isHit: boolean): void {
    const end = towards(thrower, target, Math.min(rangeOf(thrower), clearance(thrower, target, TREE_MARGIN.throw)));
    const height = isHit ? HAND_HEIGHT : 0.3;
    const speed = (metres: number): number => metres / FLIGHT_SECONDS;
    const climb = speed(height - HAND_HEIGHT) + (GRAVITY * FLIGHT_SECONDS) / 2;
    const velocity: Vector = [speed(end.x - thrower.x), climb, speed(end.y - thrower.y)];
    this.launch(0.5, WHITE, [thrower.x, HAND_HEIGHT, thrower.y], velocity, FLIGHT_SECONDS);
    this.room.after(1000 * FLIGHT_SECONDS, () => this.spray(end, height, isHit ? 7 : 3));
  }

  spray({ x, y }: Point, height: number, count: number, color = WHITE): void {
    for (let piece = 0; piece < count; piece++) {
      const angle = x + (2 * Math.PI * piece) / count;
      const speed = 5 + 1.5 * (piece % 3);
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
