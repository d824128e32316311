import type { Player } from "zstar";
import type { Fighter } from "../rules/fighter.ts";
import type { Match, News } from "../rules/match.ts";
import { shortName, showHud } from "./hud.ts";
import { meshFor } from "./meshes.ts";
import { showSight } from "./sight.ts";
import { play } from "./sounds.ts";

export const EYE = 0;
const GUN = 1;
/** Small and near, so that it stays within the body's radius and out of the walls. */
const GUN_SIZE = 0.27;
const [FLASH_MS, FEED_MS] = [150, 4000];

/** What only one player sees. */
export class Visor {
  private readonly player: Player;
  private readonly match: Match;
  private readonly own: Fighter;
  private readonly until = { hurt: 0, hit: 0, recoil: 0, feed: 0 };
  private feed = "";
  private pulse: unknown;

  constructor(player: Player, match: Match, own: Fighter) {
    this.player = player;
    this.match = match;
    this.own = own;
    player.send("objectParent", GUN, EYE);
    player.send("objectScale", GUN, [GUN_SIZE, GUN_SIZE, GUN_SIZE]);
  }

  show(news: News): void {
    const { own, until, player } = this;
    const { now } = this.match;
    if (news.kind === "shot" && news.fighter === own) until.recoil = now + 1;
    else if (news.kind === "hit" && (news.fighter === own || news.by === own)) {
      const sound = news.fighter === own ? "hurt" : "hit";
      until[sound] = now + FLASH_MS;
      play(player, sound, 0.5);
    } else if (news.kind === "kill") {
      const [by, victim] = [shortName(news.by), shortName(news.fighter)];
      [this.feed, until.feed] = [
        news.by === news.fighter ? `${by} stood too close` : `${by} shot ${victim}`,
        now + FEED_MS,
      ];
    }
  }

  /** Also between ticks, so that a shot is answered at once. */
  refresh(): void {
    const { match, own, player, until } = this;
    const { now } = match;
    if (match.pulse !== undefined && match.pulse !== this.pulse) play(player, "pulse", 0.8);
    this.pulse = match.pulse;
    showSight(player, match, own);
    showHud(player, match, own, {
      isHurt: now < until.hurt,
      hasHit: now < until.hit,
      feed: now < until.feed ? this.feed : "",
    });
    const [isLowered, isKicked] = [own.kit.isReloading || !own.isAlive, now < until.recoil];
    const place = [0.075, isLowered ? -0.15 : -0.095, isKicked ? -0.145 : -0.17] as const;
    player.sendIfChanged("objectMove", GUN, own.isAlive ? meshFor(own.kit.held) : -1, place, isKicked ? 0 : 0.12);
  }
}
