// The 52 cards, and which of them can be played on which. The server and the page both use this module.

export const SUITS = ["clubs", "diamonds", "spades", "hearts"] as const;
export const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"] as const;

export type Suit = (typeof SUITS)[number];
export type Rank = (typeof RANKS)[number];
export type Card = `${Rank}-${Suit}`;

/** Returns a random whole number from 0 up to but not including `limit`. */
export type Random = (limit: number) => number;

export const DECK: readonly Card[] = SUITS.flatMap((suit) => RANKS.map((rank): Card => `${rank}-${suit}`));

const RANK_NAMES: Partial<Record<Rank, string>> = { J: "jack", Q: "queen", K: "king", A: "ace" };

export const rankOf = (card: Card) => card.split("-")[0] as Rank;
export const suitOf = (card: Card) => card.split("-")[1] as Suit;
export const isEight = (card: Card) => rankOf(card) === "8";

/** Returns a card's name for people, such as "queen of hearts". */
export function nameOf(card: Card): string {
  return `${RANK_NAMES[rankOf(card)] ?? rankOf(card)} of ${suitOf(card)}`;
}

/** Whether a card can go on the pile. `suit` is the suit of the top card, or the one that was named with an eight. */
export function matches(card: Card, { top, suit }: { top: Card; suit: Suit }): boolean {
  return isEight(card) || suitOf(card) === suit || rankOf(card) === rankOf(top);
}

/** Returns the cards in a new order. Every order is equally likely. */
export function shuffled(cards: readonly Card[], random: Random): Card[] {
  const result: Card[] = [];
  for (const card of cards) result.splice(random(result.length + 1), 0, card);
  return result;
}
