import type { Cancel, Clock } from "../clock.ts";
import type { Connection } from "../link/connection.ts";

/**
 * Breaks a connection that has gone dead with no word, as after a change of network, so that the client can resume. It
 * calls `ask` after a silent period, and gives up after another.
 */
export function watchForSilence(connection: Connection, clock: Clock, periodMs: number, ask: () => void): Cancel {
  let heard = connection.bytesHeard;
  let hasAsked = false;
  const check = (): void => {
    // One that is held reads nothing, however much is coming.
    const isSilent = connection.bytesHeard === heard && !connection.isHeld;
    heard = connection.bytesHeard;
    if (isSilent && hasAsked) {
      connection.session.abandon("the server has stopped answering");
      connection.destroy();
      return;
    }
    hasAsked = isSilent;
    cancel = clock.after(periodMs, check);
    if (isSilent) ask();
  };
  let cancel = clock.after(periodMs, check);
  return () => cancel();
}
