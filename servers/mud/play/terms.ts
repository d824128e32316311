import { type Dice, roll } from "../../common/random.ts";
import { Mistake } from "../words.ts";
import { blow, MAX_GOLD, type Prowess } from "./character.ts";
import { ITEMS, type Ware, wareOf } from "./items.ts";

export interface Goods {
  readonly item: Ware | "";
  readonly gold: number;
}

/** While it is open, what it `gives` is in neither player's pack. */
export interface Offer {
  readonly number: number;
  readonly kind: "trade" | "duel";
  /** The other's name, and where it was heard. */
  readonly partner: string;
  readonly address: string;
  readonly gives: Goods;
  readonly wants: Goods;
  readonly prowess: Prowess;
  readonly isWithdrawn: boolean;
}

export interface Verdict {
  readonly number: number;
  /** What the one who has offered gets. */
  readonly goods: Goods;
  /** `declined`, `traded`, or for the challenger `won` or `lost` and the number of rounds. */
  readonly outcome: string;
}

export const NOTHING: Goods = { item: "", gold: 0 };
export const TRADE_USAGE = "trade bob sword for 25 gold";
const MAX_ROUNDS = 999;

export const describeGoods = ({ item, gold }: Goods): string =>
  [item && ITEMS[item].label, gold > 0 && `${gold} gold`].filter(Boolean).join(" and ") || "nothing";

/** Such as `sword`, `20 gold` or `a herb and 5`. */
export function goodsOf(words: string): Goods {
  const parts = /^(nothing)?$/i.test(words) ? [] : words.split(/ and | ?[+,] ?/i);
  const sums = parts.filter((part) => /^\d+( ?g(old)?)?$/i.test(part)).map((part) => Number.parseInt(part, 10));
  const names = parts.filter((part) => !/^\d+( ?g(old)?)?$/i.test(part));
  if (sums.length > 1 || names.length > 1 || names.some((name) => /\d/.test(name)) || (sums[0] ?? 0) > MAX_GOLD)
    throw new Mistake(`Each side gives one item, a whole sum of gold, or both, as in: ${TRADE_USAGE}`);
  return { item: names[0] === undefined ? "" : wareOf(names[0], TRADE_USAGE), gold: sums[0] ?? 0 };
}

/** It is fought in one go, so that no loss of contact can leave it half decided. Nobody is harmed. */
export function fightDuel(
  challenger: Prowess,
  other: Prowess,
  dice: Dice,
): { hasChallengerWon: boolean; rounds: number } {
  let [first, second, rounds] = [challenger.health, other.health, 0];
  for (; rounds === 0 || (first > 0 && second > 0 && rounds < MAX_ROUNDS); rounds++) {
    second -= blow(challenger, other, dice);
    first -= blow(other, challenger, dice);
  }
  return { hasChallengerWon: first === second ? roll(dice) < 0.5 : first > second, rounds };
}
