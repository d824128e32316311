import { useEffect, useState } from "react";
import type { TableClient } from "./server.ts";

/** Counts down by the server's clock, since the player's own can be wrong. */
export function TurnTimer({ client, endsAt }: { client: TableClient; endsAt: number }) {
  const [now, setNow] = useState(() => client.serverNow());
  useEffect(() => {
    const timer = setInterval(() => client.away || setNow(client.serverNow()), 250);
    return () => clearInterval(timer);
  }, [client]);
  const seconds = Math.max(0, Math.round((endsAt - now) / 1000));
  return (
    <span className={seconds <= 10 ? "timer urgent" : "timer"} role="timer" aria-label={`${seconds} seconds left`}>
      {seconds}
    </span>
  );
}
