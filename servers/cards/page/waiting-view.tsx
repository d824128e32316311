// A table between rounds, with the last winner, the seats and the invitation.
import { useState } from "react";
import { Coins } from "./coins.tsx";
import { linkTo } from "./links.ts";
import { Seat } from "./seat.tsx";
import type { TableClient, TableView } from "./server.ts";

interface Props {
  client: TableClient;
  table: TableView;
  attempt(call: Promise<unknown>): void;
}

export function WaitingView({ client, table: { seats, seatCount, winner, news }, attempt }: Props) {
  const isSeated = seats.some(({ hand }) => hand !== undefined);
  const places = Array.from({ length: seatCount }, (_, number) => ({ number, seat: seats[number] }));
  return (
    <div className="waiting">
      <div role="status">
        {winner === undefined ? (
          <h2>Waiting for players</h2>
        ) : (
          <h2 className="winner">
            {winner.isYou ? "You win" : <bdi>{winner.name} wins</bdi>}{" "}
            {winner.prize > 0 && <Coins amount={winner.prize} />}
          </h2>
        )}
        <p className="news">{news}</p>
      </div>
      <ul className="seats">
        {places.map(({ number, seat }) =>
          seat === undefined ? (
            <li key={number} className="seat free">
              Free seat
            </li>
          ) : (
            <Seat key={number} seat={seat} />
          ),
        )}
      </ul>
      <div className="actions">
        <button
          type="button"
          className={isSeated ? undefined : "primary large"}
          onClick={() => attempt(client.call(isSeated ? "cards.stand" : "cards.sit"))}
        >
          {isSeated ? "Stand up" : "Take a seat"}
        </button>
        {isSeated && seats.length >= 2 && (
          <button type="button" className="primary" onClick={() => attempt(client.call("cards.deal"))}>
            Deal now
          </button>
        )}
      </div>
      <Invitation link={linkTo(client.player)} code={client.player.invitation} />
    </div>
  );
}

function Invitation({ link, code }: { link: string; code: string | undefined }) {
  const [isCopied, setCopied] = useState(false);
  // Only a page that comes over TLS or from this machine has a clipboard.
  const copy = isSecureContext && (() => navigator.clipboard.writeText(link).then(() => setCopied(true), alert));
  return (
    <div className="invitation">
      <p className="quiet">
        Invite a friend with this link{code && ", or with the code "}
        <code>{code}</code>
      </p>
      <div className="row">
        <input aria-label="Link to this table" readOnly value={link} onFocus={({ target }) => target.select()} />
        {copy && (
          <button type="button" onClick={copy}>
            {isCopied ? "Copied" : "Copy"}
          </button>
        )}
      </div>
    </div>
  );
}
