import type { Audience, Thing } from "zstar";
import { mortarFlight, placeOf } from "./ballistics.ts";
import { distance } from "./geometry.ts";
import { MESH } from "./meshes.ts";
import { paintOf, rgba } from "./palette.ts";
import type { TankModel } from "./tank-model.ts";
import { type Tank, TICK, type World } from "./world.ts";

/**
 * The markers that only a tank's driver sees: a ring and a label on its own tank, and the spot where its mortar would
 * land.
 */
export class Markers {
  private readonly halo: Thing;
  private readonly label: Thing;
  private readonly sight: Thing;

  /** The markers are children of the tank's model, so they follow it with no further messages. */
  constructor(player: Audience, { anchor, hull }: TankModel) {
    this.halo = player.spawn({ parent: anchor.id, position: { y: 0.15 }, scale: [2.5, 1, 2.5], glow: 1 });
    this.label = player.spawn({ parent: anchor.id, position: { y: 3 }, rotation: { x: -70 }, glow: 1 });
    this.sight = player.spawn({ parent: hull.id, scale: [1.3, 1, 1.3], glow: 1, smooth: TICK });
  }

  update(world: World, tank: Tank, incline: number): void {
    const { halo, label, sight } = this;
    const paint = paintOf(tank).rgb;
    halo.mesh = MESH.ring;
    halo.color = rgba(paint);

    label.mesh = tank.shielded ? MESH.you : MESH.none;
    // The label goes on the side towards the arena's middle, where the HUD does not cover it.
    if (tank.shielded) label.position.z = tank.z > 0 ? -2.8 : 5;

    const landing = placeOf(mortarFlight(tank, incline));
    sight.mesh = tank.health > 0 ? MESH.sight : MESH.none;
    sight.position = { x: 0, y: landing.y + 0.25, z: -distance(tank, landing) };
    sight.color = rgba(paint, world.tick >= tank.inner.mortarAt ? 0.8 : 0.25);
  }
}
