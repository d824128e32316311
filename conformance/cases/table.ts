// Table-driven cases, in which each row gives some inputs and the replies that they must get.
import type { Attempt } from "../harness/attempt.ts";
import { RetryCase, Violation } from "../harness/outcomes.ts";
import type { Input, Peer } from "../harness/peer.ts";
import { exchange, expectBefore, type Reply, sendWithBarrier } from "../harness/replies.ts";
import type { Variant } from "../variant.ts";
import { type Message, pongOf } from "../wire/message.ts";

/** The context of a case that runs on both servers and clients. Most rules of a connection are the same for both. */
export interface ConnectionContext {
  readonly role: "server" | "client";
  readonly attempt: Attempt;
  readonly variant: Variant;
  /** Opens a connection on which the runner has sent nothing. */
  open(): Promise<Peer>;
  /** Opens a connection, and exchanges the greetings. */
  join(): Promise<Peer>;
}

export type Row = readonly [name: string, inputs: Input[], replies: Reply[]];

const MAX_FAILED_ROWS = 5;

export function echo(name: string, sent: Message): Row {
  return [name, [sent], [pongOf(sent)]];
}

/**
 * Sends all rows at once, which is fast even if the server answers only once a tick. From the first row that fails, it
 * repeats the rows one at a time, so that each failure is reported with its own bytes.
 */
export async function table(context: ConnectionContext, requirement: string, rows: readonly Row[]): Promise<void> {
  const peer = await context.join();
  const barriers = rows.map(([, inputs]) => sendWithBarrier(peer, inputs));
  for (const [index, [name, inputs, replies]] of rows.entries()) {
    const outcome = await expectBefore(peer, barriers[index] as Message, requirement, replies).catch(onlyOutcomes);
    if (Array.isArray(outcome) && outcome.length === 0) continue;
    const isRepeated = await rowByRow(context, requirement, rows.slice(index), peer);
    if (isRepeated || !(outcome instanceof Violation)) return;
    // The subject has crashed, or it fails only when the rows arrive together.
    context.attempt.transcript.cut();
    peer.record(inputs);
    peer.note(`that was one of ${rows.length} inputs, sent without waiting`);
    return context.attempt.note(outcome, name);
  }
}

/** Runs the rows one at a time, with a new connection after each failure. Returns whether any row failed. */
async function rowByRow(
  context: ConnectionContext,
  requirement: string,
  rows: readonly Row[],
  usedPeer: Peer,
): Promise<boolean> {
  const { attempt } = context;
  let peer = usedPeer;
  let isFresh = false;
  let needsNew = true;
  let failures = 0;
  for (let index = 0; index < rows.length && failures < MAX_FAILED_ROWS; index++) {
    const [name, inputs, replies] = rows[index] as Row;
    if (needsNew) {
      peer.leave();
      attempt.resume();
      // If the subject has crashed, the health check after the case reports that.
      const next = await context.join().catch(() => undefined);
      if (next === undefined) break;
      peer = next;
      isFresh = true;
    }
    attempt.transcript.cut();
    const outcome = await exchange(peer, requirement, inputs, replies).catch(onlyOutcomes);
    const end = outcome instanceof RetryCase && isFresh ? outcome.ifRepeated : outcome;
    needsNew = outcome !== undefined;
    isFresh = false;
    // A server may disconnect a client because of earlier rows, so this row is repeated on a new connection.
    if (end instanceof RetryCase) index--;
    if (!(end instanceof Violation)) continue;
    attempt.note(end, name);
    failures += attempt.hasTimedOut ? MAX_FAILED_ROWS : 1;
  }
  peer.leave();
  attempt.resume();
  return failures > 0;
}

function onlyOutcomes(error: unknown): Violation | RetryCase {
  if (error instanceof Violation || error instanceof RetryCase) return error;
  throw error;
}
