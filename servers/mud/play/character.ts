// A player's character, and the arithmetic of levels and blows.
import { type Dice, roll } from "../../common/random.ts";
import type { Ware } from "./items.ts";

export const MAX_LEVEL = 20;
export const MAX_GOLD = 1_000_000_000;
export const PACK_SLOTS = 10;
export const SLOTS = ["right", "left", "body"] as const;
export const TRAITS = ["strength", "constitution", "agility", "intelligence"] as const;

export type Slot = (typeof SLOTS)[number];
type Trait = (typeof TRAITS)[number];

export interface Character {
  /** The traits at level 1. `traitOf` adds the levels. */
  readonly traits: Record<Trait, number>;
  readonly worn: Record<Slot, Ware | null>;
  readonly pack: Ware[];
  gold: number;
  kills: number;
  wounds: number;
  /** The number of further blows that a potion strengthens. */
  chargedBlows: number;
  hasHadGift: boolean;
}

/** The numbers that decide a fight, for a character or a monster. */
export interface Prowess {
  readonly health: number;
  readonly damage: number;
  readonly armour: number;
  readonly agility: number;
}

export function createCharacter(dice: Dice): Character {
  const traits = Object.fromEntries(
    TRAITS.map((trait) => [trait, Math.floor(roll(dice, 8, 13))]),
  ) as Character["traits"];
  return {
    traits,
    worn: { right: null, left: null, body: null },
    pack: [],
    gold: 100,
    kills: 0,
    wounds: 0,
    chargedBlows: 0,
    hasHadGift: false,
  };
}

/** The total of kills that a level needs. Going from level N - 1 to level N takes N kills. */
export const killsFor = (level: number): number => (level * (level + 1)) / 2 - 1;

export function levelOf({ kills }: Character): number {
  let level = 1;
  while (level < MAX_LEVEL && kills >= killsFor(level + 1)) level++;
  return level;
}

export const traitOf = (character: Character, trait: Trait): number => character.traits[trait] + levelOf(character) - 1;

export const fullHealthOf = (character: Character): number => 3 * traitOf(character, "constitution");

export function prowessOf(character: Character): Prowess {
  const { worn, wounds, chargedBlows } = character;
  const swords = Number(worn.right !== null) + Number(worn.left !== null);
  const magic = chargedBlows > 0 ? traitOf(character, "intelligence") / 2 : 0;
  return {
    health: Math.max(1, fullHealthOf(character) - wounds),
    damage: Math.round(traitOf(character, "strength") / 2 + ([0, 5, 8][swords] as number) + magic),
    armour: worn.body === null ? 0 : 3,
    agility: traitOf(character, "agility"),
  };
}

/** Rolls the damage of one blow. 0 is a miss. */
export function blow(from: Prowess, to: Prowess, dice: Dice): number {
  const chance = Math.min(0.95, Math.max(0.3, 0.75 + 0.03 * (from.agility - to.agility)));
  return roll(dice) < chance ? Math.max(1, Math.round(from.damage * roll(dice, 0.6, 1.2)) - to.armour) : 0;
}

export function addGold(character: Character, gold: number): void {
  character.gold = Math.max(0, Math.min(MAX_GOLD, character.gold + gold));
}
