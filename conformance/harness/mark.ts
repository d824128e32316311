import { type Message, message, sameContent } from "../wire/message.ts";
import { check } from "./outcomes.ts";
import type { Peer, Received } from "./peer.ts";
import { describeUpToSilence } from "./replies.ts";

/**
 * Sends a unique marker message through a host or proxy, and returns everything that arrives before the marker. Pings
 * are left out, because any side may send them at any time.
 */
export async function upToMark(
  from: Peer,
  address: (mark: Message) => Message,
  to: Peer,
  requirement: string,
): Promise<Received[]> {
  const mark = message("zstar.mark", "s", from.attempt.marker());
  const before: Received[] = [];
  from.send(address(mark));
  const found = await to.next((one) => {
    if (one.name !== "ping" && !sameContent(one, mark)) before.push(one);
    return sameContent(one, mark);
  });
  check(found !== undefined, requirement, "zstar.mark to be passed on", describeUpToSilence(to, before));
  return before;
}
