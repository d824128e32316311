// The log of a server or a proxy. It is a function that the user can supply, and it writes to standard error by
// default.

import { inspect } from "node:util";
import { guard } from "./guard.ts";
import { printable } from "./printable.ts";

/** Something that a server's operator may want to know. */
export interface LogEntry {
  /**
   * `error` is a failure in the game or the server, and `warn` is trouble outside the game. `info` is an ordinary
   * event, such as a player who joins, leaves or is refused. `debug` is a detail, such as a client's bad message.
   */
  readonly level: "error" | "warn" | "info" | "debug";
  /** What happened, in one sentence. It can include text from players, which is not escaped. */
  readonly message: string;
  /** What was thrown, if anything. */
  readonly error?: unknown;
  /** The name of the room that the entry is about, if any. */
  readonly room?: string;
  /** The id of the player that the entry is about, if any. */
  readonly player?: number;
}

/** A function that receives a server's log entries. */
export type Log = (entry: LogEntry) => void;

export const LOG_LEVELS: readonly LogEntry["level"][] = ["error", "warn", "info", "debug"];

/** Wraps a user's log, so that an error in it goes to standard error and does not crash the server. @internal */
export function catchLogErrors(log: Log): Log {
  const fallback = logToStandardError("error");
  return (entry) => {
    void guard(
      () => log(entry),
      (error) => fallback({ level: "error", message: `the log failed to take: ${entry.message}`, error }),
    );
  };
}

/** Writes the entries of a level, and those more serious, to standard error. */
export function logToStandardError(lowest: LogEntry["level"]): Log {
  return (entry) => {
    if (LOG_LEVELS.indexOf(entry.level) > LOG_LEVELS.indexOf(lowest)) return;
    const thrown = "error" in entry ? `\n${inspect(entry.error)}` : "";
    console.error("%s", `${new Date().toISOString()} ${entry.level} ${printable(entry.message + thrown)}`);
  };
}
