import type { Room, Thing } from "zstar";
import { distance, turnBetween } from "./geometry.ts";
import { MESH } from "./meshes.ts";
import { NIGHT, paintOf, type Rgb, rgba, WHITE } from "./palette.ts";
import { FULL_HEALTH } from "./shop.ts";
import { isInPlay, TANK_RADIUS, type Tank, TICK } from "./world.ts";

const CHARRED: Rgb = [0.22, 0.2, 0.2];
const BAR = { width: 2.8, depth: 0.36, y: 3, z: -1.6 };

/** The things that show one tank. */
export class TankModel {
  /**
   * An invisible parent that moves with the tank but does not turn, for the parts that must stay upright on the screen.
   */
  readonly anchor: Thing;
  /** The tank's body, which moves and turns. */
  readonly hull: Thing;
  private readonly gun: Thing;
  private readonly shield: Thing;
  private readonly bar: Thing;
  private readonly barBack: Thing;
  private readonly room: Room;

  constructor(room: Room) {
    this.room = room;
    this.anchor = room.spawn();
    const parent = this.anchor.id;
    this.hull = room.spawn({ parent, mesh: MESH.hull, glow: 0.2 });
    this.gun = room.spawn({ parent: this.hull.id, glow: 0.3, smooth: 2 * TICK });
    this.shield = room.spawn({ parent, scale: [2.3, 2.3, 2.3], color: [0.7, 0.9, 1, 0.2], glow: 1 });
    this.bar = room.spawn({ parent, position: [0, BAR.y, BAR.z], scale: [BAR.width, 0.1, BAR.depth], glow: 1 });
    this.barBack = room.spawn({
      parent,
      position: [0, BAR.y - 0.1, BAR.z - 0.04],
      scale: [BAR.width + 0.16, 0.1, BAR.depth + 0.16],
      color: NIGHT,
    });
  }

  /** Sets every field each tick. The SDK sends only those that differ. */
  update(tank: Tank, hasFired: boolean, isHit: boolean): void {
    const { anchor, hull, gun } = this;
    // A tank that respawns must not glide there through the walls.
    hull.smooth = distance(anchor.position, tank) > TANK_RADIUS ? 0 : TICK;
    anchor.smooth = hull.smooth;
    anchor.position.x = tank.x;
    anchor.position.z = tank.z;
    // Clients interpolate angles as plain numbers (SCENE-14). So the angle counts on past 360, or the hull would spin
    // back.
    hull.rotation.y += turnBetween(hull.rotation.y, tank.heading);

    const paint = paintOf(tank).rgb;
    const opacity = tank.away ? 0.3 : 1;
    const livingColor = isHit ? WHITE : paint;
    hull.color = rgba(tank.health === 0 ? CHARRED : livingColor, opacity);
    gun.mesh = isInPlay(tank) ? MESH.gun : MESH.none;
    gun.position.z = hasFired ? 0.8 : 0;
    this.shield.mesh = tank.shielded && !tank.away ? MESH.ball : MESH.none;
    this.showHealth(tank, paint);
  }

  remove(): void {
    for (const thing of [this.anchor, this.hull, this.gun, this.shield, this.bar, this.barBack])
      this.room.despawn(thing);
  }

  private showHealth(tank: Tank, paint: Rgb): void {
    const { bar, barBack } = this;
    barBack.mesh = isInPlay(tank) && tank.health < FULL_HEALTH ? MESH.box : MESH.none;
    bar.mesh = barBack.mesh;
    bar.scale.x = (BAR.width * tank.health) / FULL_HEALTH;
    bar.position.x = (bar.scale.x - BAR.width) / 2;
    bar.color = rgba(paint);
  }
}
