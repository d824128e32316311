// What a tank can buy, and what the upgrades do.
import type { Tank, Upgrade } from "./world.ts";

export type Ware = "repair" | Upgrade;

/** The wares, in the order of their keys from 1. */
export const WARES: readonly Ware[] = ["repair", "armour", "gun", "engine"];
export const FULL_HEALTH = 100;
export const BOUNTY = 100;

const REPAIR_PRICE = 50;
const UPGRADE_PRICES = [100, 200, 300];

/** The price of a ware for this tank. Undefined for an upgrade that is at its top level. */
export function priceOf(tank: Tank, ware: Ware): number | undefined {
  return ware === "repair" ? REPAIR_PRICE : UPGRADE_PRICES[tank.upgrades[ware]];
}

/** The reason why a tank cannot buy a ware, or undefined if it can. */
export function refusalOf(tank: Tank, ware: Ware): string | undefined {
  const price = priceOf(tank, ware);
  if (price === undefined) return `No better ${ware}`;
  if (ware === "repair" && (tank.health === 0 || tank.health >= FULL_HEALTH)) return "Nothing to repair";
  return tank.money < price ? `You need $${price}` : undefined;
}

export function canBuy(tank: Tank, ware: Ware): boolean {
  return refusalOf(tank, ware) === undefined;
}

/** Buys a ware. Returns the reason if the purchase is refused. */
export function buy(tank: Tank, ware: Ware): string | undefined {
  const refusal = refusalOf(tank, ware);
  if (refusal !== undefined) return refusal;
  tank.money -= priceOf(tank, ware) ?? 0;
  if (ware === "repair") tank.health = FULL_HEALTH;
  else tank.upgrades[ware] += 1;
  return undefined;
}

/** The share of a hit's damage that gets through the armour. */
export function exposureOf({ upgrades }: Tank): number {
  return 1 / (1 + 0.25 * upgrades.armour);
}

/** The time between two shells, in seconds. */
export function reloadOf({ upgrades }: Tank): number {
  return 0.72 - 0.12 * upgrades.gun;
}

/** The top speed, in metres a second. */
export function topSpeedOf({ upgrades }: Tank): number {
  return 6.5 + 1.25 * upgrades.engine;
}
