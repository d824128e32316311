import type { Received } from "./receiver.ts";
import type { Reply } from "./replies.ts";

/** One wait for replies on one connection. conformance/blame/ compares its two lists after a failure. */
export interface Expectation {
  /** The rule that the case checks with these replies. */
  readonly requirement: string;
  /** The replies that were due, in order. They include the pong for a barrier. */
  readonly replies: readonly Reply[];
  /** Every well-formed message that came instead. */
  readonly received: readonly Received[];
}
