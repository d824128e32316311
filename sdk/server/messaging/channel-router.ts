import type { Message } from "../../../protocol/message.ts";
import type { GroupCommit, Writer } from "../../store/group-commit.ts";
import type { Batch } from "../../store/store.ts";
import { decodeMessage, encodeMessage } from "../persistence/graph.ts";

export interface Member {
  /** Passes a message to its own players only. */
  hear(message: Message): void;
}

/** Joins the channels of one name that reach beyond their rooms, on this node and on others. */
export class ChannelRouter implements Writer {
  private readonly groupCommit: GroupCommit | undefined;
  private readonly members = new Map<string, Set<Member>>();
  private outgoing: [string, string][] = [];

  constructor(groupCommit: GroupCommit | undefined) {
    this.groupCommit = groupCommit;
  }

  join(name: string, member: Member): void {
    const members = this.members.get(name) ?? new Set();
    if (members.size === 0) this.groupCommit?.store.setSubscribed?.(name, true);
    this.members.set(name, members.add(member));
  }

  leave(name: string, member: Member): void {
    const members = this.members.get(name);
    if (!members?.delete(member) || members.size > 0) return;
    this.members.delete(name);
    this.groupCommit?.store.setSubscribed?.(name, false);
  }

  /** Other nodes get it with the next commit, and so only if that stands. */
  publish(name: string, message: Message, from: Member): void {
    for (const member of this.members.get(name) ?? []) if (member !== from) member.hear(message);
    if (!this.groupCommit?.store.isShared) return;
    this.outgoing.push([name, encodeMessage(message)]);
    this.groupCommit.markDirty(this);
  }

  /** From another node. */
  receiveFromNode(name: string, encoded: string): void {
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
