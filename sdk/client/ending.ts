// The ways in which a client can end, each with a code for programs, and the error that pending waits reject with.

import { idleCause } from "../../protocol/datagram/idle-timeout.ts";
import { type FailureCode, withCode } from "../../protocol/errors.ts";
import type { Ending } from "../../protocol/session.ts";
import type { ErrorCode } from "../../protocol/wire-error.ts";
import { SESSION_ENDED } from "../connection/journal.ts";
import { SERVER_SILENT } from "./silence-timeout.ts";

/**
 * Says why a client has ended. A program can rely on the code, while the `reason` beside it is a text for people.
 *
 * | code | what happened |
 * | --- | --- |
 * | `closed` | The program called `close()`, or aborted the `signal` that it gave to `connect`. |
 * | `close-unconfirmed` | The same, but the server did not confirm the close. The last messages may be lost. |
 * | `bye` | The server ended the stay, as by a kick or the room's end. That can happen while the client is away. |
 * | `connection-lost` | The connection broke, and resuming was turned off or the server did not offer it. |
 * | `resume-failed` | The connection broke, and no new one could be made within `limits.reconnectMs`. |
 * | `server-silent` | The server stopped answering on an open connection, and no new one replaced it. |
 * | an {@link ErrorCode} | An `error` such as `refused` or `too-slow` ended it. `by` says which side sent it. |
 *
 * A client notices silence only if it can resume, or over UDP. A server that refuses a greeting can also send a code
 * of its own, which is passed on as it is.
 */
export type EndingCode =
  | "closed"
  | "close-unconfirmed"
  | "bye"
  | "connection-lost"
  | "resume-failed"
  | "server-silent"
  | ErrorCode
  | (string & {});

/** How a client has ended. `client.closed` resolves to this. */
export interface ClientEnding extends Ending {
  /** Why the client has ended. If there is an `error`, this is that error's code. */
  readonly code: EndingCode;
}

/** Adds the code to an ending after which the client does not try to connect again. */
export function finalEnding(ending: Ending): ClientEnding {
  // The server sends this error in place of a `bye` that the client has missed, so the two endings look the same.
  if (ending.error?.code === SESSION_ENDED) return { by: "peer", reason: ending.reason, code: "bye" };
  return { ...ending, code: codeOf(ending) };
}

/** Returns the ending of a client that has run out of time to reconnect. `loss` is how its connection had ended. */
export function reconnectFailed(loss: Ending): ClientEnding {
  const reason = `${loss.reason}, and no new connection could be made in time`;
  return { ...loss, reason, code: isSilence(loss) ? "server-silent" : "resume-failed" };
}

/** Returns the ending of a client that closed without learning whether the server has handled its last messages. */
export function closeUnconfirmed({ code }: ClientEnding): ClientEnding {
  return {
    by: "lost",
    reason: "the server did not confirm the close, and may not have handled the last messages",
    code: code === "closed" ? "close-unconfirmed" : code,
  };
}

/** Whether the client ended with an error or a lost connection, and not with a `bye` from either side. */
export function isFailure({ by, error }: Ending): boolean {
  return error !== undefined || by === "lost";
}

/** Returns the error with which a wait rejects once the client has ended. The error has the ending's code. */
export function errorOf({ by, reason, error, code }: ClientEnding): Error {
  if (error !== undefined) return error;
  // Without a WireError, the code is one of the client's own, and each of those is a FailureCode.
  const failureCode = code as FailureCode;
  if (by === "lost") return withCode(failureCode, new Error(reason));
  const event = by === "self" ? "the client has closed" : "the server said bye";
  return withCode(failureCode, new Error(reason === "" ? event : `${event}: ${reason}`));
}

function codeOf(ending: Ending): EndingCode {
  if (ending.error !== undefined) return ending.error.code;
  if (ending.by === "self") return "closed";
  if (ending.by === "peer") return "bye";
  return isSilence(ending) ? "server-silent" : "connection-lost";
}

/**
 * Whether the connection ended because the server was silent. Comparing the text is safe, because the client itself
 * writes the reason of a lost connection.
 */
function isSilence({ reason }: Ending): boolean {
  return reason === SERVER_SILENT || reason === idleCause("server");
}
