import type { Message } from "../../../protocol/message.ts";

/** For each reply that the standard promises, the message that it answers. */
const REQUESTS = new Map([
  ["pong", "ping"],
  ["result", "call"],
  ["refusal", "call"],
]);

/** Keeps track of what a user's messages are still owed, to tell whether a server's `bye` has come too early. */
export class AwaitedReplies {
  private readonly counts = new Map([...REQUESTS.values()].map((name) => [name, 0]));
  /** Whether the connection closed while there was still input to send. */
  hasUnsent = false;

  noteSent({ name }: Message): void {
    this.add(name, 1);
  }

  noteReply({ name }: Message): void {
    this.add(REQUESTS.get(name) ?? "", -1);
  }

  /** Says what is missing, or is undefined if nothing is. */
  get shortfall(): string | undefined {
    const unanswered = [...this.counts].find(([, count]) => count > 0)?.[0];
    if (unanswered !== undefined) return `the ${unanswered} had no answer`;
    return this.hasUnsent ? "not all of the input was sent" : undefined;
  }

  private add(name: string, change: number): void {
    const count = this.counts.get(name);
    if (count !== undefined) this.counts.set(name, Math.max(0, count + change));
  }
}
