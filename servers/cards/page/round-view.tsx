// A round in progress, with the other players, the piles, and the player's own hand if it has one.
import { useEffect } from "react";
import { nameOf } from "../deck.ts";
import { CardFace, SuitSymbol } from "./card-face.tsx";
import { Coins } from "./coins.tsx";
import { Hand } from "./hand.tsx";
import { Seat } from "./seat.tsx";
import type { TableClient, TableView } from "./server.ts";
import { TurnTimer } from "./turn-timer.tsx";

interface Props {
  client: TableClient;
  table: TableView;
  round: NonNullable<TableView["round"]>;
  attempt(call: Promise<unknown>): void;
}

export function RoundView({ client, table: { seats, pot, news, turnEndsAt }, round, attempt }: Props) {
  const own = seats.findIndex(({ hand }) => hand !== undefined);
  const hand = seats[own]?.hand;
  const isOwnTurn = own === round.turn;
  // The others are shown in the order in which they play after this player.
  const indexes = [...seats.keys()];
  const others = [...indexes.slice(own + 1), ...indexes.slice(0, Math.max(own, 0))];
  const timer = <TurnTimer client={client} endsAt={turnEndsAt} />;
  const prompt = round.hasDrawn ? "Your turn: play or pass" : "Your turn: play or draw";

  // The title tells a player who is waiting in another tab.
  useEffect(() => {
    if (!isOwnTurn) return;
    const { title } = document;
    document.title = `Your turn! ${title}`;
    return () => {
      document.title = title;
    };
  }, [isOwnTurn]);

  return (
    <div className="round">
      <ul className="seats">
        {others.map(
          (index) => seats[index] && <Seat key={index} seat={seats[index]} timer={index === round.turn && timer} />,
        )}
      </ul>
      <div className="middle">
        <p className="fact">
          <span className="quiet">Pot</span>
          <Coins amount={pot} />
        </p>
        {isOwnTurn ? (
          <button
            type="button"
            className="card back"
            aria-label="Stock"
            onClick={() => attempt(client.call("cards.draw"))}
          />
        ) : (
          <span className="card back" />
        )}
        <span key={round.top} className="card top" role="img" aria-label={`Top card: ${nameOf(round.top)}`}>
          <CardFace card={round.top} />
        </span>
        <p className="fact">
          <span className="quiet">{round.suit}</span>
          <SuitSymbol suit={round.suit} />
        </p>
      </div>
      <p className="news" role="status">
        {news}
      </p>
      {hand !== undefined && (
        <div className="own" aria-current={isOwnTurn}>
          <h2>
            <span role="status">{isOwnTurn ? prompt : "Wait for your turn"}</span>
            {isOwnTurn && timer}
          </h2>
          <Hand client={client} hand={hand} round={round} isOwnTurn={isOwnTurn} attempt={attempt} />
        </div>
      )}
    </div>
  );
}
