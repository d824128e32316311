// The idle timeout of a connection over UDP. It has a module of its own so that the client can recognise this ending
// without putting the rest of the UDP code into a browser's bundle.

import type { Role } from "../session.ts";

/** A connection closes when no new packet has come from the peer for this long. */
export const IDLE_MS = 30_000;

/** Returns the cause that a connection reports when it closes for the idle timeout. */
export function idleCause(peer: Role): string {
  return `nothing has come from the ${peer} for ${IDLE_MS / 1000} s`;
}
