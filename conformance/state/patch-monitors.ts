import type { Violation } from "../harness/outcomes.ts";
import { type Message, optionOf } from "../wire/message.ts";
import { PatchMonitor } from "./patch-monitor.ts";
import { isPatchMessage } from "./replica.ts";

/** No case has more players on one gathered link, and each player's replica can take a lot of memory. */
const MAX_PLAYERS = 2;

/** The patch monitors of one connection: one for a direct connection, or one for each pair on a gathered link. */
export class PatchMonitors {
  /** When the runner resumes, the messages that it handled on earlier connections. The replica continues from them. */
  earlier: readonly Message[] = [];
  private readonly isGathered: boolean;
  private readonly byPair = new Map<string, PatchMonitor>();
  private hasLostTrack = false;

  constructor(isGathered: boolean) {
    this.isGathered = isGathered;
  }

  /** The monitor of a direct connection. It is undefined until a patch has begun. */
  get direct(): PatchMonitor | undefined {
    return this.byPair.get("");
  }

  check(message: Message): Violation[] {
    const pair = this.isGathered ? `${message.address} ${message.port}` : "";
    if (message.name === "olleh" && !this.isGathered && optionOf(message, "resumed") === "1") {
      this.byPair.set(pair, PatchMonitor.after(this.earlier));
    }
    if (!isPatchMessage(message)) return [];
    // Only a proxy knows who receives a message to everyone or to a channel, so checking stops after one.
    this.hasLostTrack ||= this.isGathered && message.address === 0;
    if (!this.byPair.has(pair) && this.byPair.size < MAX_PLAYERS) this.byPair.set(pair, new PatchMonitor());
    return this.hasLostTrack ? [] : (this.byPair.get(pair)?.check(message) ?? []);
  }
}
