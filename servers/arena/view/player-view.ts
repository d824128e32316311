import type { Player } from "zstar";
import type { Fighter } from "../rules/fighter.ts";
import type { Match, MatchEvent } from "../rules/match.ts";
import { shortName, showHud } from "./hud.ts";
import { meshFor } from "./meshes.ts";
import { showSight } from "./sight.ts";
import { play } from "./sounds.ts";

/** The id of the object that the player's camera is attached to. */
export const EYE = 0;
const GUN = 1;
/**
 * The gun in the player's view is small and near, so that it stays inside the body's radius and never enters a wall.
 */
const GUN_SIZE = 0.27;
const FLASH_MS = 150;
const FEED_MS = 4000;

/** Shows what only one player sees: its HUD, its gun, and the light. `SharedView` shows the rest. */
export class PlayerView {
  private readonly player: Player;
  private readonly match: Match;
  private readonly own: Fighter;
  /** The time at which each short effect ends. */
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

  show(event: MatchEvent): void {
    const { own, until, player } = this;
    const { now } = this.match;
    if (event.kind === "shot" && event.fighter === own) until.recoil = now + 1;
    else if (event.kind === "hit" && (event.fighter === own || event.by === own)) {
      const sound = event.fighter === own ? "hurt" : "hit";
      until[sound] = now + FLASH_MS;
      play(player, sound, 0.5);
    } else if (event.kind === "kill") {
      const by = shortName(event.by);
      const victim = shortName(event.fighter);
      this.feed = event.by === event.fighter ? `${by} stood too close` : `${by} shot ${victim}`;
      until.feed = now + FEED_MS;
    }
  }

  /**
   * Brings the player's view up to date. It runs in each tick, and also after the player's own action so that a shot
   * shows at once.
   */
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
    const isLowered = own.kit.isReloading || !own.isAlive;
    const isKicked = now < until.recoil;
    const place = [0.075, isLowered ? -0.15 : -0.095, isKicked ? -0.145 : -0.17] as const;
    player.sendIfChanged("objectMove", GUN, own.isAlive ? meshFor(own.kit.held) : -1, place, isKicked ? 0 : 0.12);
  }
}
