import type { Message } from "../../../protocol/message.ts";
import type { Ledger, Writer } from "../../store/ledger.ts";
import type { Batch } from "../../store/store.ts";
import { decodeMessage, encodeMessage } from "../persistence/graph.ts";

export interface Member {
  /** Passes a message to its own players only. */
  hear(message: Message): void;
}

/** Joins the channels of one name that reach beyond their rooms, on this node and on others. */
export class Hub implements Writer {
  private readonly ledger: Ledger | undefined;
  private readonly members = new Map<string, Set<Member>>();
  private outgoing: [string, string][] = [];

  constructor(ledger: Ledger | undefined) {
    this.ledger = ledger;
  }

  join(name: string, member: Member): void {
    const members = this.members.get(name) ?? new Set();
    if (members.size === 0) this.ledger?.store.listenTo?.(name, true);
    this.members.set(name, members.add(member));
  }

  leave(name: string, member: Member): void {
    const members = this.members.get(name);
    if (!members?.delete(member) || members.size > 0) return;
    this.members.delete(name);
    this.ledger?.store.listenTo?.(name, false);
  }

  /** Other nodes get it with the next commit, and so only if that stands. */
  publish(name: string, message: Message, from: Member): void {
    for (const member of this.members.get(name) ?? []) if (member !== from) member.hear(message);
    if (!this.ledger?.store.isShared) return;
    this.outgoing.push([name, encodeMessage(message)]);
    this.ledger.mark(this);
  }

  /** From another node. */
  hear(name: string, encoded: string): void {
    for (const member of this.members.get(name) ?? []) member.hear(decodeMessage(encoded));
  }

  forgetAll(): void {
    this.outgoing = [];
  }

  write(batch: Batch): void {
    batch.broadcasts = this.outgoing;
    this.outgoing = [];
  }
}
