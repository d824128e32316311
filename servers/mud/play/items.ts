// The items that the merchant sells.
import { choose } from "../words.ts";

export const ITEMS = {
  sword: { label: "a sword", price: 30, effect: "a weapon for either hand" },
  armour: { label: "leather armour", price: 40, effect: "softens each blow" },
  herb: { label: "a healing herb", price: 5, effect: "restores health" },
  potion: { label: "a magic potion", price: 15, effect: "strengthens your next ten blows" },
  scroll: { label: "a return scroll", price: 10, effect: "takes you to your bind spot" },
} as const;

export type Ware = keyof typeof ITEMS;

export const WARES = Object.keys(ITEMS) as Ware[];
export const isWare = (text: string): text is Ware => Object.hasOwn(ITEMS, text);

/** Parses an item's name. It also accepts plurals, and the label that the game prints, such as "a healing herb". */
export function wareOf(words: string, usage: string): Ware {
  const word = words
    .toLowerCase()
    .replace(/^(an? |the )?(leather |healing |magic |return )?/, "")
    .replace(/(?<=...)s$/, "");
  return choose(word.replace(/^weapon$/, "sword").replace(/^armor$/, "armour"), WARES, usage);
}
