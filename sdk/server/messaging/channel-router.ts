import type { Message } from "../../../protocol/message.ts";
import type { GroupCommit, Writer } from "../../store/group-commit.ts";
import type { Batch } from "../../store/store.ts";
import { decodeMessage, encodeMessage } from "../persistence/message-text.ts";

/** One room's channel, as the router sees it. */
interface RoutedChannel {
  /** Passes a message from another room on to the players in this room's channel. */
  receive(message: Message): void;
}

/**
 * Connects the channels that were made with `everywhere`. What is sent to one of them reaches the channels of the same
 * name in all other rooms: directly on this node, and through the store on the other nodes of a cluster.
 */
export class ChannelRouter implements Writer {
  private readonly groupCommit: GroupCommit | undefined;
  private readonly channelsByName = new Map<string, Set<RoutedChannel>>();
  /** The encoded messages that the next commit broadcasts to the other nodes. */
  private outgoing: [name: string, message: string][] = [];

  constructor(groupCommit: GroupCommit | undefined) {
    this.groupCommit = groupCommit;
  }

  join(name: string, channel: RoutedChannel): void {
    const channels = this.channelsByName.get(name) ?? new Set();
    if (channels.size === 0) this.groupCommit?.store.setSubscribed?.(name, true);
    this.channelsByName.set(name, channels.add(channel));
  }

  leave(name: string, channel: RoutedChannel): void {
    const channels = this.channelsByName.get(name);
    if (!channels?.delete(channel) || channels.size > 0) return;
    this.channelsByName.delete(name);
    this.groupCommit?.store.setSubscribed?.(name, false);
  }

  /**
   * Rooms on this node get the message at once. Other nodes get it with the next commit, and so only if that commit
   * succeeds.
   */
  publish(name: string, message: Message, from: RoutedChannel): void {
    for (const channel of this.channelsByName.get(name) ?? []) if (channel !== from) channel.receive(message);
    if (!this.groupCommit?.store.isShared) return;
    this.outgoing.push([name, encodeMessage(message)]);
    this.groupCommit.markDirty(this);
  }

  receiveFromNode(name: string, encoded: string): void {
    for (const channel of this.channelsByName.get(name) ?? []) channel.receive(decodeMessage(encoded));
  }

  /** Drops the messages that wait for a commit, for a node that has lost its lease. */
  forgetAll(): void {
    this.outgoing = [];
  }

  write(batch: Batch): void {
    batch.broadcasts = this.outgoing;
    this.outgoing = [];
  }
}
