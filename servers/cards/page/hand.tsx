// The player's cards and moves. The page marks the moves that look legal, but sends any move: the server decides.
import { useEffect, useRef, useState } from "react";
import { type Card, DECK, isEight, matches, nameOf, SUITS, type Suit } from "../deck.ts";
import { CardFace, SuitSymbol } from "./card-face.tsx";
import type { TableClient, TableView } from "./server.ts";
import { useKeys } from "./use-keys.ts";

interface Props {
  client: TableClient;
  hand: readonly Card[];
  round: NonNullable<TableView["round"]>;
  isOwnTurn: boolean;
  attempt(call: Promise<unknown>): void;
}

export function Hand({ client, hand, round, isOwnTurn, attempt }: Props) {
  const list = useRef<HTMLDivElement>(null);
  /** The eight for which the player is choosing a suit. */
  const [eight, setEight] = useState<Card>();
  if (eight !== undefined && !isOwnTurn) setEight(undefined);

  const play = (card: Card, suit?: Suit) => attempt(client.call("cards.play", { card, suit }));
  const draw = () => attempt(client.call("cards.draw"));
  const pass = () => attempt(client.call("cards.pass"));

  function moveFocus(step: 1 | -1) {
    const buttons = [...(list.current?.querySelectorAll("button") ?? [])];
    const index = buttons.indexOf(document.activeElement as HTMLButtonElement);
    buttons.at(index === -1 ? Math.min(step, 0) : (index + step) % buttons.length)?.focus();
  }

  const keys = { ArrowLeft: () => moveFocus(-1), ArrowRight: () => moveFocus(1), d: draw, p: pass };
  useKeys(eight === undefined && !client.away ? keys : {});

  return (
    <>
      <div className="hand" ref={list}>
        {DECK.filter((card) => hand.includes(card)).map((card) => (
          <button
            key={card}
            type="button"
            className={isOwnTurn && matches(card, round) ? "card playable" : "card"}
            aria-label={nameOf(card)}
            onClick={() => (isOwnTurn && isEight(card) ? setEight(card) : play(card))}
          >
            <CardFace card={card} />
          </button>
        ))}
      </div>
      <div className="actions">
        <button type="button" aria-keyshortcuts="d" disabled={!isOwnTurn || round.hasDrawn} onClick={draw}>
          Draw <kbd>D</kbd>
        </button>
        <button type="button" aria-keyshortcuts="p" disabled={!isOwnTurn || !round.hasDrawn} onClick={pass}>
          Pass <kbd>P</kbd>
        </button>
      </div>
      {eight !== undefined && <SuitDialog onChoose={(suit) => play(eight, suit)} onClose={() => setEight(undefined)} />}
    </>
  );
}

function SuitDialog({ onChoose, onClose }: { onChoose(suit: Suit): void; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className="panel" aria-label="Name a suit" onClose={onClose}>
      <h2>Name a suit</h2>
      <form method="dialog">
        {SUITS.map((suit) => (
          <button key={suit} type="submit" className="suit-button" onClick={() => onChoose(suit)}>
            <SuitSymbol suit={suit} />
            {suit}
          </button>
        ))}
        <button type="submit">Cancel</button>
      </form>
    </dialog>
  );
}
