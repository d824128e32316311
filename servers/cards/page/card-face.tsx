import { type Card, rankOf, type Suit, suitOf } from "../deck.ts";

const SYMBOLS = { clubs: "♣", diamonds: "♦", spades: "♠", hearts: "♥" };

export function SuitSymbol({ suit }: { suit: Suit }) {
  // U+FE0E keeps a phone from drawing the symbol as an emoji.
  return <span className={`suit ${suit}`} aria-hidden="true">{`${SYMBOLS[suit]}\ufe0e`}</span>;
}

/** The picture of a card. The element around it names the card for screen readers. */
export function CardFace({ card }: { card: Card }) {
  const suit = suitOf(card);
  return (
    <span className={`face ${suit}`} aria-hidden="true">
      <span className="corner">
        {rankOf(card)}
        <SuitSymbol suit={suit} />
      </span>
      <SuitSymbol suit={suit} />
    </span>
  );
}
