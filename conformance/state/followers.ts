import type { Violation } from "../talk/outcomes.ts";
import { type Message, optionOf } from "../wire/message.ts";
import { Follower } from "./follower.ts";
import { isOfPatch } from "./replica.ts";

/** No case seats more on one link, and each can take a replica's worth of memory. */
const MAX_PLAYERS = 2;

/** The followers of one connection: that of its player, or on a gathered link one for each pair. */
export class Followers {
  /** What the runner has handled of the session that it asks to resume. Its replica goes on from there. */
  earlier: readonly Message[] = [];
  private readonly isGathered: boolean;
  private readonly byPair = new Map<string, Follower>();
  private hasLostTrack = false;

  constructor(isGathered: boolean) {
    this.isGathered = isGathered;
  }

  /** That of a direct connection, once a patch has begun. */
  get direct(): Follower | undefined {
    return this.byPair.get("");
  }

  check(message: Message): Violation[] {
    const pair = this.isGathered ? `${message.address} ${message.port}` : "";
    if (message.name === "olleh" && !this.isGathered && optionOf(message, "resumed") === "1") {
      this.byPair.set(pair, Follower.after(this.earlier));
    }
    if (!isOfPatch(message)) return [];
    // Only a proxy knows who gets what is sent to everyone or to a channel.
    this.hasLostTrack ||= this.isGathered && message.address === 0;
    if (!this.byPair.has(pair) && this.byPair.size < MAX_PLAYERS) this.byPair.set(pair, new Follower());
    return this.hasLostTrack ? [] : (this.byPair.get(pair)?.check(message) ?? []);
  }
}
