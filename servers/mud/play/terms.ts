// The terms of trades and duels: offers, verdicts and goods, and the duel itself. deals.ts has the exchange of
// messages.
import { type Dice, roll } from "../../common/random.ts";
import { CommandError } from "../words.ts";
import { blow, MAX_GOLD, type Prowess } from "./character.ts";
import { ITEMS, type Ware, wareOf } from "./items.ts";

export interface Goods {
  readonly item: Ware | "";
  readonly gold: number;
}

/** A trade or a duel that one player proposes. While an offer is open, what it `gives` is in neither player's pack. */
export interface Offer {
  readonly number: number;
  readonly kind: "trade" | "duel";
  /** The name of the player to whom the offer is made. */
  readonly partner: string;
  /**
   * That player's address at the time when the offer was made. It is never updated. It is empty if the address was
   * unknown, and in an offer that this device has received.
   */
  readonly address: string;
  readonly gives: Goods;
  readonly wants: Goods;
  /** The fighting numbers of the player who makes the offer, as they were at that time. Only a duel uses them. */
  readonly prowess: Prowess;
  isWithdrawn: boolean;
}

/** The answer to the offer with the same number. */
export interface Verdict {
  readonly number: number;
  /** What the player who made the offer gets. */
  readonly goods: Goods;
  /** `declined` or `traded`, or for a duel `won N` or `lost N`. That is the challenger's result after N rounds. */
  readonly outcome: string;
}

export const NOTHING: Goods = { item: "", gold: 0 };
export const TRADE_USAGE = "trade bob sword for 25 gold";
const MAX_ROUNDS = 999;

export const describeGoods = ({ item, gold }: Goods): string =>
  [item && ITEMS[item].label, gold > 0 && `${gold} gold`].filter(Boolean).join(" and ") || "nothing";

/** Parses goods as a player types them, such as `sword`, `20 gold` or `a herb and 5`. */
export function goodsOf(words: string): Goods {
  const parts = /^(nothing)?$/i.test(words) ? [] : words.split(/ and | ?[+,] ?/i);
  const sums = parts.filter((part) => /^\d+( ?g(old)?)?$/i.test(part)).map((part) => Number.parseInt(part, 10));
  const names = parts.filter((part) => !/^\d+( ?g(old)?)?$/i.test(part));
  if (sums.length > 1 || names.length > 1 || names.some((name) => /\d/.test(name)) || (sums[0] ?? 0) > MAX_GOLD)
    throw new CommandError(`Each side gives one item, a whole sum of gold, or both, as in: ${TRADE_USAGE}`);
  return { item: names[0] === undefined ? "" : wareOf(names[0], TRADE_USAGE), gold: sums[0] ?? 0 };
}

/**
 * Fights a whole duel at once, so that a loss of contact cannot leave it half decided. Neither character is wounded.
 */
export function fightDuel(
  challenger: Prowess,
  other: Prowess,
  dice: Dice,
): { hasChallengerWon: boolean; rounds: number } {
  let first = challenger.health;
  let second = other.health;
  let rounds = 0;
  do {
    second -= blow(challenger, other, dice);
    first -= blow(other, challenger, dice);
    rounds++;
  } while (first > 0 && second > 0 && rounds < MAX_ROUNDS);
  return { hasChallengerWon: first === second ? roll(dice) < 0.5 : first > second, rounds };
}
