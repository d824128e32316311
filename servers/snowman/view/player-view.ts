import type { Audience, Thing } from "zstar";
import { canHit, rangeOf, sizeOf } from "../rules/body.ts";
import { bestTarget } from "../rules/tactics.ts";
import { type Snowman, TICK, type World } from "../rules/world.ts";
import { type Element, hudOf } from "./hud.ts";
import { MESH } from "./meshes.ts";
import { GOLD, rgba, WHITE } from "./palette.ts";
import type { SharedView } from "./shared-view.ts";

/** Shows what only one player sees: its HUD, an arrow over its snowman, its range, and the rival that it would hit. */
export class PlayerView {
  private readonly player: Audience;
  private readonly arrow: Thing;
  private readonly range: Thing;
  private readonly sight: Thing;

  constructor(player: Audience) {
    this.player = player;
    this.arrow = player.spawn({ rotation: { z: 180 }, color: GOLD, glow: 0.8, smooth: 3 * TICK });
    this.range = player.spawn({ position: { y: 0.1 }, color: rgba(WHITE, 0.55), glow: 1, smooth: 3 * TICK });
    this.sight = player.spawn({ position: { y: 0.16 }, color: rgba(GOLD, 0.7), glow: 1 });
  }

  show(world: World, me: Snowman | undefined, wins: number, sharedView: SharedView): void {
    const { arrow, range, sight } = this;
    // Each marker is a child of a figure, so it follows the figure with no further messages.
    const pin = (thing: Thing, mesh: number, snowman: Snowman | undefined): void => {
      const parent = snowman && sharedView.figures.get(snowman.id)?.anchor.id;
      thing.parent = parent ?? -1;
      thing.mesh = parent === undefined ? MESH.none : mesh;
    };
    const fighter = world.phase === "playing" && me !== undefined && me.health > 0 ? me : undefined;
    const target = fighter && bestTarget(world, fighter);
    pin(arrow, MESH.arrow, me);
    pin(range, MESH.ring, fighter);
    pin(sight, MESH.disc, fighter && target && canHit(fighter, target) ? target : undefined);
    if (me !== undefined) arrow.position.y = me.health > 0 ? 1.3 + 4.6 * Math.sqrt(sizeOf(me)) : 3;
    if (fighter !== undefined) {
      range.scale.z = rangeOf(fighter);
      range.scale.x = range.scale.z;
    }
    if (target !== undefined) {
      sight.scale.z = 1.9 * sizeOf(target);
      sight.scale.x = sight.scale.z;
    }
    this.showHud(hudOf(world, me, wins));
  }

  /**
   * Sends the elements that have changed, and removes those that are no longer wanted. An element's index is its id.
   */
  private showHud(hud: readonly Element[]): void {
    const { player } = this;
    for (const [id, element] of hud.entries()) {
      if ("text" in element)
        player.sendIfChanged("hudText", id, element.text, element.at, element.size, [...element.color, 1]);
      else player.sendIfChanged("hudBox", id, [0, element.top], [1, element.height], [...element.color, 0.8]);
    }
    for (const id of player.scene.ids("hud") as number[]) if (id >= hud.length) player.send("hudRemove", id);
  }
}
