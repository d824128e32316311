import type { Violation } from "../harness/outcomes.ts";
import { type Message, optionOf } from "../wire/message.ts";
import { PatchMonitor } from "./patch-monitor.ts";
import { isPatchMessage } from "./replica.ts";

/** No case seats more on one link, and each can take a replica's worth of memory. */
const MAX_PLAYERS = 2;

/** The followers of one connection: that of its player, or on a gathered link one for each pair. */
export class PatchMonitors {
  /** What the runner has handled of the session that it asks to resume. Its replica goes on from there. */
  earlier: readonly Message[] = [];
  private readonly isGathered: boolean;
  private readonly byPair = new Map<string, PatchMonitor>();
  private hasLostTrack = false;

  constructor(isGathered: boolean) {
    this.isGathered = isGathered;
  }

  /** That of a direct connection, once a patch has begun. */
  get direct(): PatchMonitor | undefined {
    return this.byPair.get("");
  }

  check(message: Message): Violation[] {
    const pair = this.isGathered ? `${message.address} ${message.port}` : "";
    if (message.name === "olleh" && !this.isGathered && optionOf(message, "resumed") === "1") {
      this.byPair.set(pair, PatchMonitor.after(this.earlier));
    }
    if (!isPatchMessage(message)) return [];
    // Only a proxy knows who gets what is sent to everyone or to a channel.
    this.hasLostTrack ||= this.isGathered && message.address === 0;
    if (!this.byPair.has(pair) && this.byPair.size < MAX_PLAYERS) this.byPair.set(pair, new PatchMonitor());
    return this.hasLostTrack ? [] : (this.byPair.get(pair)?.check(message) ?? []);
  }
}
