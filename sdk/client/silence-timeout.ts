import type { Connection } from "../connection/connection.ts";
import type { Cancel, Clock } from "../core/clock.ts";

const CHECKS_A_PERIOD = 4;
export const SERVER_SILENT = "the server has stopped answering";

/**
 * Breaks a connection that has gone dead with no word, as after a change of network, so that the client can resume. It
 * calls `ask` after a silent period, and gives up after another.
 */
export function watchForSilence(connection: Connection, clock: Clock, periodMs: number, ask: () => void): Cancel {
  let heard = connection.bytesReceived;
  let silentChecks = 0;
  const check = (): void => {
    // One that is held reads nothing, however much is coming.
    silentChecks = connection.bytesReceived === heard && !connection.isHeld ? silentChecks + 1 : 0;
    heard = connection.bytesReceived;
    if (silentChecks === 2 * CHECKS_A_PERIOD) {
      connection.session.abandon(SERVER_SILENT);
      connection.destroy();
      return;
    }
    cancel = clock.after(periodMs / CHECKS_A_PERIOD, check);
    if (silentChecks === CHECKS_A_PERIOD) ask();
  };
  let cancel = clock.after(periodMs / CHECKS_A_PERIOD, check);
  return () => cancel();
}
