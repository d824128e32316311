import type { Player } from "zstar";
import { type Hud, hudOf, shortName } from "./hud.ts";
import { Markers } from "./markers.ts";
import { Pad } from "./pad.ts";
import { BOUNTY } from "./shop.ts";
import { play } from "./sounds.ts";
import type { TankModel } from "./tank-model.ts";
import { type Happening, ticksIn, type World } from "./world.ts";

const NEWS_SECONDS = 3;

/** One player's controls, and what it alone sees and hears. */
export class Cockpit {
  readonly pad = new Pad();
  private markers: Markers | undefined;
  private news = { text: "", endsAt: 0 };

  /** A watcher has no model. */
  tick(player: Player, world: World, model: TankModel | undefined, happenings: readonly Happening[]): void {
    const tank = world.tanks.get(player.id);
    if (tank !== undefined && model !== undefined) {
      this.markers ??= new Markers(player, model);
      this.markers.update(world, tank, this.pad.incline);
    }
    for (const happening of happenings) this.notice(player, world, happening);
    this.showHud(player, hudOf(world, player.id, world.tick < this.news.endsAt ? this.news.text : ""));
  }

  private notice(player: Player, world: World, happening: Happening): void {
    const report = (text: string): void => {
      this.news = { text, endsAt: world.tick + ticksIn(NEWS_SECONDS) };
    };
    if (happening.kind === "destroyed" && happening.by.id === player.id) {
      report(`You got ${shortName(happening.tank)}! +$${BOUNTY}`);
      play(player, "coin");
    }
    if (!("tank" in happening) || happening.tank.id !== player.id) return;
    if (happening.kind === "destroyed") report(`${shortName(happening.by)} got you`);
    else if (happening.kind === "bought") play(player, "coin");
    else if (happening.kind === "refused") {
      report(happening.reason);
      play(player, "buzz", 0.2);
    }
  }

  /** Sends only what differs from what the player has. */
  private showHud(player: Player, hud: Hud): void {
    for (const id of player.scene.ids("hud") as number[]) if (!hud.has(id)) player.send("hudRemove", id);
    for (const [id, element] of hud) {
      if ("text" in element) player.sendIfChanged("hudText", id, ...element.text);
      else player.sendIfChanged("hudBox", id, ...element.box);
    }
  }
}
