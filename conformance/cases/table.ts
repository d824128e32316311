import { Dismissed, Violation } from "../talk/outcomes.ts";
import type { Input, Peer } from "../talk/peer.ts";
import { exchange, type Reply } from "../talk/replies.ts";
import type { Trial } from "../talk/trial.ts";
import type { Variant } from "../variant.ts";
import { type Message, pongOf } from "../wire/message.ts";

/** A server or a client. Most rules of a connection are the same for both. */
export interface Talk {
  readonly role: "server" | "client";
  readonly trial: Trial;
  readonly variant: Variant;
  /** A connection on which the runner has said nothing. */
  open(): Promise<Peer>;
  /** One on which the greetings are done. */
  join(): Promise<Peer>;
}

export type Row = readonly [name: string, inputs: Input[], replies: Reply[]];

const MOST_FAILED_ROWS = 5;

export function echo(name: string, sent: Message): Row {
  return [name, [sent], [pongOf(sent)]];
}

/** Judges each row by itself, so that one run shows several mistakes. After a failure it takes a new connection. */
export async function table(stage: Talk, requirement: string, rows: readonly Row[]): Promise<void> {
  const { trial } = stage;
  let peer = await stage.join();
  let failures = 0;
  for (const [name, inputs, replies] of rows) {
    const startedAt = performance.now();
    trial.transcript.cut();
    try {
      await exchange(peer, requirement, inputs, replies);
    } catch (error) {
      // A dismissal starts the whole case again, and if it is repeated the report must say which row brought it on.
      if (error instanceof Dismissed) trial.transcript.note("", `the input was: ${name}`);
      if (!(error instanceof Violation)) throw error;
      trial.note(error, name);
      if (++failures === MOST_FAILED_ROWS || performance.now() - startedAt >= trial.timeoutMs) return;
      peer.leave();
      // If it has crashed, the check for life that follows the case says so.
      const next = await stage.join().catch(() => undefined);
      if (next === undefined) return;
      peer = next;
    }
  }
}
