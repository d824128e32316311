import type { Room, Sender, Thing } from "zstar";
import { placeOf } from "./ballistics.ts";
import { ahead } from "./geometry.ts";
import { MESH } from "./meshes.ts";
import { paintOf, rgba } from "./palette.ts";
import { ageOf, SPLASH_RADIUS } from "./weapons.ts";
import type { Shot, World } from "./world.ts";

/**
 * Shows the shots in flight. Each is sent once, as a trajectory that clients animate. A shot's id is also its object's
 * id.
 */
export class Tracers {
  private readonly room: Room;
  /** The ids of the shots in the scene. A mortar's entry holds the ring that marks where it will land. */
  private readonly shown = new Map<number, Thing | undefined>();

  constructor(room: Room) {
    this.room = room;
  }

  update(world: World): void {
    for (const [id, warning] of this.shown) {
      if (world.shots.some((shot) => shot.id === id)) continue;
      this.room.send("objectRemove", id);
      if (warning !== undefined) this.room.despawn(warning);
      this.shown.delete(id);
    }
    for (const shot of world.shots) if (!this.shown.has(shot.id)) this.add(world, shot);
  }

  private add(world: World, shot: Shot): void {
    const { room } = this;
    const paint = paintOf(world.tanks.get(shot.owner)).rgb;
    room.send("objectColor", shot.id, [...paint, 1]);
    room.send("objectMaterial", shot.id, -1, 1);
    room.send("objectRotation", shot.id, [0, shot.heading, 0]);
    room.send("objectScale", shot.id, shot.kind === "shell" ? [0.42, 0.42, 0.85] : [0.65, 0.65, 0.65]);
    launch(room, world, shot);

    const { x, z } = placeOf(shot);
    const ring = { mesh: MESH.ring, position: [x, 0.2, z], scale: [SPLASH_RADIUS, 1, SPLASH_RADIUS], glow: 1 };
    this.shown.set(shot.id, shot.kind === "mortar" ? room.spawn({ ...ring, color: rgba(paint, 0.7) }) : undefined);
  }
}

/**
 * Sends the rest of each flight to a player who has joined or resumed. A client starts a flight when the message
 * arrives (SCENE-16), so the stored message would show the whole flight again.
 */
export function relaunch(player: Sender, world: World): void {
  for (const shot of world.shots) launch(player, world, shot);
}

/** Sends what is left of a flight. */
function launch(to: Sender, world: World, shot: Shot): void {
  const age = ageOf(world, shot);
  const { x, y, z } = placeOf(shot, age);
  const over = ahead({ x: 0, z: 0 }, shot.heading, shot.speed);
  const velocity = [over.x, shot.climb - shot.gravity * age, over.z] as const;
  to.send("objectLaunch", shot.id, MESH.ball, [x, y, z], velocity, [0, -shot.gravity, 0], shot.seconds - age);
}
