import type { Room, Thing } from "zstar";
import { sizeOf } from "../rules/body.ts";
import { distance, type Point } from "../rules/field.ts";
import { type Snowman, TICK } from "../rules/world.ts";
import { MESH } from "./meshes.ts";
import { NIGHT, PAINTS, rgba } from "./palette.ts";

const WADDLE_DEGREES = 9;

/** The things that show one snowman. */
export class Figure {
  /** An invisible parent that moves with the snowman, but neither turns nor grows. */
  readonly anchor: Thing;
  private readonly body: Thing;
  private readonly clothes: Thing;
  private readonly shadow: Thing;
  private readonly room: Room;

  constructor(room: Room, { x, y, team }: Snowman) {
    this.room = room;
    this.anchor = room.spawn({ position: [x, 0, y] });
    const parent = this.anchor.id;
    this.body = room.spawn({ parent, mesh: MESH.body, glow: 0.45, smooth: 3 * TICK });
    this.clothes = room.spawn({ parent: this.body.id, mesh: MESH.clothes, color: PAINTS[team], glow: 0.4 });
    this.shadow = room.spawn({ parent, mesh: MESH.disc, position: [0.3, 0.12, 0], color: rgba(NIGHT, 0.35) });
  }

  /** Sets every field each tick. The SDK sends only those that differ. */
  update(snowman: Snowman, tick: number): void {
    const { anchor, body } = this;
    const { x, y, target, health } = snowman;
    // A snowman that respawns must jump to its new position, and not glide there.
    anchor.smooth = distance(this.place(), snowman) > 2 ? 0 : TICK;
    anchor.position = { x, y: 0, z: y };
    if (target !== null) this.face(target);

    const size = sizeOf(snowman);
    // A snowman grows more in width than in height, so that it hides less of what is behind it.
    body.scale = { x: size, y: health > 0 ? Math.sqrt(size) : 0.2, z: size };
    const waddle = tick % 6 < 3 ? WADDLE_DEGREES : -WADDLE_DEGREES;
    body.rotation.z = target === null ? 0 : waddle;
    this.shadow.scale = { x: 1.45 * size, y: 1, z: 1.3 * size };
  }

  face(point: Point): void {
    const { x, y } = this.place();
    const turn = (Math.atan2(point.x - x, point.y - y) * 180) / Math.PI - this.body.rotation.y;
    // Clients interpolate angles as plain numbers (SCENE-14). So the angle counts on past 360, or the body would spin
    // back.
    this.body.rotation.y += Math.round(turn - 360 * Math.round(turn / 360));
  }

  remove(): void {
    for (const thing of [this.anchor, this.body, this.clothes, this.shadow]) this.room.despawn(thing);
  }

  private place(): Point {
    return { x: this.anchor.position.x, y: this.anchor.position.z };
  }
}
