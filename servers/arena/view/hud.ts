// One player's HUD. The whole HUD is described each time, and `sendIfChanged` sends only the parts that differ.
import type { Player } from "zstar";
import type { Fighter } from "../rules/fighter.ts";
import { FULL_HEALTH, WEAPON_NAMES, WEAPONS } from "../rules/kit.ts";
import { KILLS_TO_WIN, type Match } from "../rules/match.ts";

// The ids of the HUD's elements. Higher ids are drawn on top.
const TINT = 0;
const PANEL = 1;
const BAR_BACK = 2;
const BAR = 3;
const HEALTH = 4;
const AMMUNITION = 5;
const INVENTORY = 6;
const CROSSHAIR = 7;
const SCORES = 8;
const NOTICE = 9;
const FEED = 10;
const WHITE = [1, 1, 1, 1] as const;
const GOLD = [1, 0.85, 0.3, 1] as const;
const MAX_SCORES = 5;
const NAME_LETTERS = 13;

/** The parts of the HUD that show for only a short while. */
export interface Flashes {
  readonly isHurt: boolean;
  readonly hasHit: boolean;
  /** The line of text about the latest kill. */
  readonly feed: string;
}

export const shortName = ({ name }: Fighter): string => [...name].slice(0, NAME_LETTERS).join("");

export function showHud(player: Player, match: Match, own: Fighter, { isHurt, hasHit, feed }: Flashes): void {
  const { kit } = own;
  const { clip, spare } = kit.rounds;
  const inventory = inventoryOf(own);
  const health = kit.health / FULL_HEALTH;
  const hurtOpacity = isHurt ? 0.22 : 0;
  player.sendIfChanged("hudBox", TINT, [0, 0], [1, 1], [0.9, 0, 0, own.isAlive ? hurtOpacity : 0.3]);
  player.sendIfChanged("hudBox", PANEL, [0, 0.9], [1, 0.1], [0.02, 0.03, 0.07, 0.6]);
  player.sendIfChanged("hudBox", BAR_BACK, [0.09, 0.935], [0.16, 0.03], [1, 1, 1, 0.2]);
  player.sendIfChanged(
    "hudBox",
    BAR,
    [0.09, 0.935],
    [0.16 * health, 0.03],
    health > 0.3 ? [0.3, 0.95, 0.45, 1] : [1, 0.25, 0.2, 1],
  );
  player.sendIfChanged("hudText", HEALTH, String(kit.health), [0.015, 0.985], 0.07, WHITE);
  const rounds = kit.isReloading ? "reloading" : `${clip} / ${Number.isFinite(spare) ? spare : "∞"}`;
  player.sendIfChanged("hudText", AMMUNITION, rounds, [0.985, 0.985], 0.07, kit.isReloading ? GOLD : WHITE);
  player.sendIfChanged("hudText", INVENTORY, inventory, [0.53, inventory.includes("\n") ? 0.992 : 0.968], 0.036, WHITE);
  player.sendIfChanged("hudText", CROSSHAIR, hasHit ? "×" : "+", [0.5, 0.5], 0.055, hasHit ? [1, 0.2, 0.2, 1] : WHITE);
  player.sendIfChanged("hudText", SCORES, scoresOf(match, own), [0.99, 0.015], 0.036, WHITE);
  player.sendIfChanged("hudText", NOTICE, noticeOf(match, own), [0.5, 0.2], 0.06, GOLD);
  player.sendIfChanged("hudText", FEED, feed, [0.01, 0.015], 0.036, WHITE);
}

function inventoryOf({ kit }: Fighter): string {
  const weapons = WEAPON_NAMES.flatMap((name, at) => {
    const label = `${at + 1} ${WEAPONS[name].label}`;
    return kit.ammunition.has(name) ? [name === kit.held ? `[${label}]` : label] : [];
  });
  const items = [kit.glasses === "none" ? "" : `glasses ${kit.glasses}`, kit.hasPulse ? "Pulse" : ""].filter(Boolean);
  return [weapons.join(" "), items.join("  ")].filter(Boolean).join(items.length + weapons.length > 3 ? "\n" : "  ");
}

/** The score table: the leading fighters, and always the player's own line. */
function scoresOf({ fighters }: Match, own: Fighter): string {
  const ranked = [...fighters].sort((one, other) => other.kills - one.kills);
  const shown = ranked.filter(
    (fighter, at) => fighter === own || at < MAX_SCORES - Number(ranked.indexOf(own) >= MAX_SCORES),
  );
  const lines = shown.map(
    (fighter) =>
      `${fighter === own ? ">" : " "}${shortName(fighter).padEnd(NAME_LETTERS)}${String(fighter.kills).padStart(3)}`,
  );
  return [` first to ${KILLS_TO_WIN}`, ...lines].join("\n");
}

function noticeOf({ victory, pulse, forecast }: Match, own: Fighter): string {
  if (victory !== undefined)
    return victory.winner === own ? "You win the round" : `${shortName(victory.winner)} wins the round`;
  if (!own.isAlive) return "You are down";
  if (pulse !== undefined) return pulse.user === own ? "PULSE" : `${shortName(pulse.user)} has slowed time`;
  if (forecast.weather !== "blackout" || own.kit.glasses === "on") return "";
  return own.kit.glasses === "off" ? "Blackout: put your glasses on" : "Blackout";
}
