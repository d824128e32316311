// The page's frame. It shows the player's coins, and either the lobby or a table.
import { useCallback, useEffect, useState } from "react";
import { useConnection } from "zstar/react";
import { Coins } from "./coins.tsx";
import { visitInUrl } from "./links.ts";
import { Lobby } from "./lobby.tsx";
import { joinLobby, type Visit } from "./server.ts";
import { TableScreen } from "./table-screen.tsx";
import { useStandings } from "./use-standings.ts";

export function App() {
  const [visit, setVisit] = useState(visitInUrl);
  const lobby = useConnection(joinLobby, []);
  const { coins, leaders, refresh } = useStandings(lobby.status === "connected" ? lobby.client : undefined);
  const followUrl = useCallback(() => setVisit(visitInUrl()), []);

  useEffect(() => {
    addEventListener("popstate", followUrl);
    return () => removeEventListener("popstate", followUrl);
  }, [followUrl]);

  function go(next: Visit | undefined) {
    history.pushState(null, "", location.pathname);
    setVisit(next);
  }

  return (
    <>
      <header>
        <h1>
          Crazy <span>Eights</span>
        </h1>
        {coins !== undefined && (
          <p className="wallet" id="wallet">
            <Coins amount={coins} />
          </p>
        )}
      </header>
      {visit === undefined ? (
        <Lobby connection={lobby} coins={coins} leaders={leaders} onVisit={go} />
      ) : (
        <TableScreen visit={visit} onRejoin={followUrl} onLeave={() => go(undefined)} onPotChange={refresh} />
      )}
    </>
  );
}
