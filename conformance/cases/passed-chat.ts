// A helper for cases that use chat to see which connections a server sends to.
import { QUIET_MS } from "../harness/attempt.ts";
import { NotApplicable } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { chat } from "../wire/message.ts";
import { answersStill, heard } from "./other-player.ts";

/**
 * Says a new line, and returns its marker once the listener has it. Whatever the server passed on earlier has then
 * arrived too. Returns undefined if the line does not come within `milliseconds` after both players' pongs.
 */
export async function sayTo(
  speaker: Peer,
  listener: Peer,
  milliseconds?: number,
  requirement = "CONN-20",
): Promise<string | undefined> {
  const { attempt } = speaker;
  const marker = attempt.marker();
  attempt.isHarmless = false;
  await answersStill(speaker, requirement, chat(marker));
  if (heard(listener, marker).length > 0) return marker;
  await answersStill(listener, requirement);
  const isOver = (): boolean => heard(listener, marker).length > 0 || listener.ending !== undefined;
  await attempt.waitFor(isOver, milliseconds);
  return heard(listener, marker).length > 0 ? marker : undefined;
}

/** Ends the case as not applicable unless the server passes the speaker's chat on to the listener. */
export async function requireChat(speaker: Peer, listener: Peer): Promise<void> {
  if ((await sayTo(speaker, listener, QUIET_MS)) === undefined) throw new NotApplicable("it does not pass chat on");
}
