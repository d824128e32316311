// A hold stops a connection from handling its input. Many parts of the SDK place holds, independently of one another,
// and the connection goes on only when all are released. Each hold names its reason, so that a stalled connection can
// say why.

/** Why a connection handles no input at the moment. */
export type HoldReason =
  /** The process is busy, and the connection waits for its turn in the `Scheduler`. */
  | "scheduler"
  /** The connection waits in its address's `DecodingQueue` to decode a large message. */
  | "decoding-queue"
  /** The player has sent more messages or bytes than its `RateLimiter` allows. */
  | "rate-limit"
  /** The player has caused more traffic to other players than its `FloodControl` allows. */
  | "flood-control"
  /** The client asks faster than it reads the replies, so its own send queue is half full. */
  | "send-queue"
  /** The place where the input goes is full, such as another connection, a file or a terminal. */
  | "backpressure"
  /**
   * The next message is a `ping`, a `bye` or the like, which has to wait for the replies to earlier messages (CONN-21).
   */
  | "pending-replies"
  /** The peer has stopped sending, and the connection stays open so that the peer still gets what is due to it. */
  | "linger"
  /** A proxy is still connecting to the server for this player. */
  | "upstream"
  /** The game has not finished handling the player's previous message. */
  | "game"
  /** The server is stopping, and takes no new work. */
  | "stopping"
  /** The program that uses a client is not ready for more messages. */
  | "application";

/**
 * The holds on one connection, oldest first. It is undefined while there are none, so an idle connection needs no
 * array.
 */
export type Holds = HoldReason[] | undefined;

/** Records a hold, and returns the new value for the caller's field. The same reason can hold several times. */
export function addHold(holds: Holds, reason: HoldReason): Holds {
  if (holds === undefined) return [reason];
  holds.push(reason);
  return holds;
}

/**
 * Removes one hold, and returns the new value for the caller's field.
 *
 * @throws An error if there is no hold for that reason. That is a bug in zstar, and without the check it would release
 * a hold that other code has placed.
 */
export function removeHold(holds: Holds, reason: HoldReason): Holds {
  const index = holds?.lastIndexOf(reason) ?? -1;
  if (holds === undefined || index < 0) {
    const heldBy = holdReasons(holds).join(", ") || "nothing";
    throw new Error(`cannot release a "${reason}" hold on a connection that is held by ${heldBy}`);
  }
  if (holds.length === 1) return undefined;
  holds.splice(index, 1);
  return holds;
}

/** Lists each reason once, oldest first. */
export function holdReasons(holds: Holds): HoldReason[] {
  return [...new Set(holds)];
}

/** Explains the `too-slow` error of a connection whose unhandled input has grown past its limit. */
export function explainInputOverflow(heldBy: readonly HoldReason[]): string {
  const explanation = "messages arrive faster than they are handled";
  return heldBy.length === 0 ? explanation : `${explanation} (held by: ${heldBy.join(", ")})`;
}
