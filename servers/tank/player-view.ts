import type { Player } from "zstar";
import { ControlReader } from "./controls.ts";
import { type Hud, hudOf, shortName } from "./hud.ts";
import { Markers } from "./markers.ts";
import { BOUNTY } from "./shop.ts";
import { play } from "./sounds.ts";
import type { TankModel } from "./tank-model.ts";
import { type GameEvent, ticksIn, type World } from "./world.ts";

const NEWS_SECONDS = 3;

/**
 * Shows and plays what only one player sees and hears: its HUD, its markers and its own sounds. It also holds its
 * controls.
 */
export class PlayerView {
  readonly controls = new ControlReader();
  private markers: Markers | undefined;
  private news = { text: "", endsAt: 0 };

  /** Brings the player's view up to date. `model` is undefined for a watcher. */
  tick(player: Player, world: World, model: TankModel | undefined, events: readonly GameEvent[]): void {
    const tank = world.tanks.get(player.id);
    if (tank !== undefined && model !== undefined) {
      this.markers ??= new Markers(player, model);
      this.markers.update(world, tank, this.controls.incline);
    }
    for (const event of events) this.notice(player, world, event);
    this.showHud(player, hudOf(world, player.id, world.tick < this.news.endsAt ? this.news.text : ""));
  }

  private notice(player: Player, world: World, event: GameEvent): void {
    const report = (text: string): void => {
      this.news = { text, endsAt: world.tick + ticksIn(NEWS_SECONDS) };
    };
    if (event.kind === "destroyed" && event.by.id === player.id) {
      report(`You got ${shortName(event.tank)}! +$${BOUNTY}`);
      play(player, "coin");
    }
    if (!("tank" in event) || event.tank.id !== player.id) return;
    if (event.kind === "destroyed") report(`${shortName(event.by)} got you`);
    else if (event.kind === "bought") play(player, "coin");
    else if (event.kind === "refused") {
      report(event.reason);
      play(player, "buzz", 0.2);
    }
  }

  /** Sends the elements that have changed, and removes those that are no longer wanted. */
  private showHud(player: Player, hud: Hud): void {
    for (const id of player.scene.ids("hud") as number[]) if (!hud.has(id)) player.send("hudRemove", id);
    for (const [id, element] of hud) {
      if ("text" in element) player.sendIfChanged("hudText", id, ...element.text);
      else player.sendIfChanged("hudBox", id, ...element.box);
    }
  }
}
