import type { Connection } from "../connection/connection.ts";
import type { Cancel, Clock } from "../core/clock.ts";

const CHECKS_PER_PERIOD = 4;
export const SERVER_SILENT = "the server has stopped answering";

/**
 * Detects a connection that has died without closing, as happens after a change of network. After one silent period it
 * calls `ask`, which should provoke an answer. After two silent periods, it breaks the connection so that the client
 * can resume.
 */
export function watchForSilence(connection: Connection, clock: Clock, periodMs: number, ask: () => void): Cancel {
  let heard = connection.bytesReceived;
  let silentChecks = 0;
  const check = (): void => {
    // A held connection reads nothing, whatever the server sends, so that time does not count as silence.
    silentChecks = connection.bytesReceived === heard && !connection.isHeld ? silentChecks + 1 : 0;
    heard = connection.bytesReceived;
    if (silentChecks === 2 * CHECKS_PER_PERIOD) {
      connection.session.abandon(SERVER_SILENT);
      connection.destroy();
      return;
    }
    cancel = clock.after(periodMs / CHECKS_PER_PERIOD, check);
    if (silentChecks === CHECKS_PER_PERIOD) ask();
  };
  let cancel = clock.after(periodMs / CHECKS_PER_PERIOD, check);
  return () => cancel();
}
