import { useCallback, useEffect, useState } from "react";
import type { LobbyClient } from "./server.ts";

const REFRESH_MS = 5000;

type Standings = Awaited<ReturnType<typeof fetchStandings>>;
export type Leaders = Standings["leaders"];

/** Gives the player's coins and the leaderboard. Named objects are not sent by themselves, so this asks regularly. */
export function useStandings(client: LobbyClient | undefined) {
  const [standings, setStandings] = useState<Standings>();
  const refresh = useCallback(() => {
    // After a failure, the old numbers stay until the next try.
    if (client !== undefined) fetchStandings(client).then(setStandings, () => {});
  }, [client]);

  useEffect(() => {
    refresh();
    const timer = setInterval(refresh, REFRESH_MS);
    return () => clearInterval(timer);
  }, [refresh]);

  return { ...standings, refresh };
}

async function fetchStandings(client: LobbyClient) {
  const [coins, leaders] = await Promise.all([client.call("cards.coins"), client.call("cards.leaders")]);
  return { coins, leaders };
}
