// Holds the connection to one table, and shows the table as it waits or plays.
import { useEffect, useState } from "react";
import { useConnection, useGameState } from "zstar/react";
import { Stakes } from "./coins.tsx";
import { linkTo } from "./links.ts";
import { RoundView } from "./round-view.tsx";
import { joinTable, type TableClient, type Visit } from "./server.ts";
import { WaitingView } from "./waiting-view.tsx";

interface Props {
  visit: Visit;
  onRejoin(): void;
  onLeave(): void;
  onPotChange(): void;
}

export function TableScreen({ visit, onRejoin, onLeave, onPotChange }: Props) {
  const { client, player, status, error, ending } = useConnection((signal) => joinTable(visit, signal), [visit]);
  const pot = useGameState(client, (table) => table.pot);
  const link = player && linkTo(player);

  useEffect(() => {
    if (link !== undefined) history.replaceState(null, "", link);
  }, [link]);

  useEffect(() => {
    if (pot !== undefined) onPotChange();
  }, [pot, onPotChange]);

  if (status === "failed" || status === "closed") {
    return (
      <main className="panel notice">
        <h2>{status === "failed" ? "You could not join the table" : "You are no longer at the table"}</h2>
        <p role="alert">{error?.message ?? ending?.reason}</p>
        <div className="actions">
          {location.hash !== "" && (
            <button type="button" onClick={onRejoin}>
              Join again
            </button>
          )}
          <button type="button" className="primary" onClick={onLeave}>
            Back to the lobby
          </button>
        </div>
      </main>
    );
  }
  if (client === undefined) return <main className="notice">Joining…</main>;
  return <Table client={client} isAway={status === "away"} onLeave={onLeave} />;
}

function Table({ client, isAway, onLeave }: { client: TableClient; isAway: boolean; onLeave(): void }) {
  const table = useGameState(client);
  const [refusal, setRefusal] = useState<{ text: string; news: string }>();
  if (table === undefined) return <main className="notice">Joining…</main>;

  const { round, seats, news, stakes } = table;
  // The server sends a hand only to its owner.
  const isSeated = seats.some(({ hand }) => hand !== undefined);
  // A refusal is shown until the next thing happens at the table.
  if (refusal !== undefined && refusal.news !== news) setRefusal(undefined);

  function attempt(call: Promise<unknown>) {
    call.catch((error: Error) => setRefusal({ text: error.message, news: client.state.news }));
  }

  function leave() {
    if (!isSeated || isAway) onLeave();
    else if (round === undefined) attempt(client.call("cards.stand").then(onLeave));
    else if (confirm("Give up this round and your stake?")) attempt(client.call("cards.fold").then(onLeave));
  }

  return (
    <main className="table">
      <nav>
        <button type="button" onClick={leave}>
          Leave
        </button>
        <p className="quiet">
          {isSeated ? "Stakes" : "Watching · Stakes"} <Stakes amount={stakes} />
        </p>
      </nav>
      {isAway && (
        <p className="banner" role="status">
          Reconnecting…
        </p>
      )}
      <div className="felt" inert={isAway}>
        {round === undefined ? (
          <WaitingView client={client} table={table} attempt={attempt} />
        ) : (
          <RoundView client={client} table={table} round={round} attempt={attempt} />
        )}
      </div>
      <p className="refusal" role="alert">
        {refusal?.text}
      </p>
    </main>
  );
}
