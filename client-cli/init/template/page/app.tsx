import { useState } from "react";
import { useConnection, useGameState, useMessage } from "zstar/react";
import { SIZE, SQUARES } from "../src/rules.ts";
import { type GameClient, join } from "./join.ts";

export function App() {
  const { client, player, status, error, ending, reconnect } = useConnection(join, []);
  const [news, setNews] = useState("Dig for the treasure. A hole shows how many steps away it is.");
  useMessage(client, "chatMSG", (text) => setNews(text));

  if (status === "failed" || status === "closed") {
    return (
      <>
        <p role="alert">Not connected: {error?.message ?? ending?.reason}</p>
        <button type="button" onClick={reconnect}>
          Connect again
        </button>
      </>
    );
  }
  if (client === undefined) return <p>Connecting…</p>;

  const dig = async (square: number) => {
    try {
      const { steps } = await client.call("treasure.dig", { square });
      if (steps > 0) setNews(`Steps to the treasure: ${steps}`);
    } catch (refusal) {
      setNews((refusal as Error).message);
    }
  };

  return (
    <>
      <h1>Treasure hunt</h1>
      <p role="status">{status === "away" ? "Reconnecting…" : news}</p>
      <div className="island" style={{ gridTemplateColumns: `repeat(${SIZE}, 1fr)` }}>
        {[...Array(SQUARES).keys()].map((square) => (
          <Square key={square} client={client} square={square} onDig={dig} />
        ))}
      </div>
      <Players client={client} me={player?.id} />
    </>
  );
}

function Square({ client, square, onDig }: { client: GameClient; square: number; onDig(square: number): void }) {
  // A change to another part of the state does not render this square again.
  const steps = useGameState(client, (state) => state.holes.get(square));
  const label = steps === undefined ? `Dig at square ${square}` : `Square ${square}: ${steps} away`;
  return (
    <button
      type="button"
      className={steps === undefined ? "sand" : "hole"}
      aria-label={label}
      onClick={() => onDig(square)}
    >
      {steps}
    </button>
  );
}

function Players({ client, me }: { client: GameClient; me: number | undefined }) {
  const ranking = useGameState(client, (state) => [...state.players].sort(([, a], [, b]) => b.coins - a.coins));
  return (
    <ol>
      {ranking?.map(([id, { name, coins }]) => (
        <li key={id}>
          {name}
          {id === me && " (you)"}: {coins} coins
        </li>
      ))}
    </ol>
  );
}
