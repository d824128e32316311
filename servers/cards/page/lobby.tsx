// The lobby has the ways to get to a table, the list of tables and the leaderboard.
import type { ConnectionResult } from "zstar/react";
import { Coins } from "./coins.tsx";
import { PlayForm } from "./play-form.tsx";
import type { LobbyClient, Visit } from "./server.ts";
import { TableList } from "./table-list.tsx";
import type { Leaders } from "./use-standings.ts";

interface Props {
  connection: ConnectionResult<LobbyClient>;
  coins: number | undefined;
  leaders: Leaders | undefined;
  onVisit(visit: Visit): void;
}

export function Lobby({ connection: { status, reconnect }, coins = 0, leaders, onVisit }: Props) {
  if (status === "failed" || status === "closed") {
    return (
      <main className="panel notice">
        <p role="alert">The server cannot be reached.</p>
        <button type="button" className="primary" onClick={reconnect}>
          Try again
        </button>
      </main>
    );
  }
  if (leaders === undefined) return <main className="notice">Connecting…</main>;
  return (
    <main className="lobby">
      {status === "away" && (
        <p className="banner" role="status">
          Reconnecting…
        </p>
      )}
      <PlayForm coins={coins} onVisit={onVisit} />
      <TableList coins={coins} onVisit={onVisit} />
      <Leaderboard leaders={leaders} />
      <section className="panel rules">
        <h2>How to play</h2>
        <p>
          Play a card of the same suit or rank as the top card. An eight goes on anything, and you name the next suit.
          If you cannot play, draw one card, and then play or pass. The first to run out of cards wins the pot.
        </p>
      </section>
    </main>
  );
}

function Leaderboard({ leaders }: { leaders: Leaders }) {
  return (
    <section className="panel leaders">
      <h2>Leaderboard</h2>
      {leaders.length === 0 && <p className="quiet">Nobody has played for coins yet.</p>}
      <ol>
        {leaders.map(({ name, coins, isYou }, place) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a row stands for a place, and names need not be unique
          <li key={place} aria-current={isYou}>
            <bdi className="name">{name}</bdi>
            <Coins amount={coins} />
          </li>
        ))}
      </ol>
    </section>
  );
}
