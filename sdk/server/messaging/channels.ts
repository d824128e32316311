import { invalidArgument, withCode } from "../../../protocol/errors.ts";
import { MAX_PORT } from "../../../protocol/message.ts";
import type { ServerContext } from "../context.ts";
import { type ChannelInfo, type ChannelRoom, LiveChannel } from "./live-channel.ts";

/**
 * Holds a room's channels by name, gives each its id, and registers those that are `everywhere` with the
 * `ChannelRouter`.
 */
export class Channels {
  private readonly context: ServerContext;
  private readonly room: ChannelRoom;
  private readonly byName = new Map<string, LiveChannel>();
  private lastId = 0;

  constructor(context: ServerContext, room: ChannelRoom) {
    this.context = context;
    this.room = room;
  }

  get(name: string): LiveChannel | undefined {
    return this.byName.get(name);
  }

  values(): Iterable<LiveChannel> {
    return this.byName.values();
  }

  /** Implements `room.channel`: returns the channel of this name, which it creates if need be. */
  open(givenName: string, isEverywhere: boolean | undefined): LiveChannel {
    if (typeof givenName !== "string") throw invalidArgument("a channel's name must be a string");
    const name = givenName.toWellFormed();
    const channel =
      this.byName.get(name) ?? this.create({ name, id: this.nextId(), isEverywhere: isEverywhere === true });
    if (isEverywhere !== undefined && isEverywhere !== channel.isEverywhere)
      throw invalidArgument(`the channel ${name} exists, and ${channel.isEverywhere ? "is" : "is not"} everywhere`);
    return channel;
  }

  /**
   * Like `open`, with a given id. A stored channel must keep its id, because a chat message that was not acknowledged
   * is sent again after a resume, and carries that id.
   */
  restore(channel: ChannelInfo): LiveChannel {
    this.lastId = Math.max(this.lastId, channel.id);
    return this.byName.get(channel.name) ?? this.create(channel);
  }

  delete(channel: LiveChannel): void {
    this.unregister(channel);
    this.context.transactions.undo.push(() => this.register(channel));
  }

  /** Stops the messages from other rooms, when this room closes or leaves memory. */
  leaveChannelRouter(): void {
    for (const channel of this.byName.values()) this.context.channelRouter.leave(channel.fullName, channel);
  }

  private create(channelInfo: ChannelInfo): LiveChannel {
    const channel = new LiveChannel(this.context, this.room, channelInfo);
    this.register(channel);
    this.context.transactions.undo.push(() => this.unregister(channel));
    return channel;
  }

  private register(channel: LiveChannel): void {
    this.byName.set(channel.name, channel);
    if (channel.isEverywhere && !this.room.isClosed) this.context.channelRouter.join(channel.fullName, channel);
  }

  private unregister(channel: LiveChannel): void {
    this.byName.delete(channel.name);
    if (channel.isEverywhere && !this.room.isClosed) this.context.channelRouter.leave(channel.fullName, channel);
  }

  /**
   * Ids count up from 1. The id of a closed channel is used again only after the highest possible id has been given
   * out.
   */
  private nextId(): number {
    if (this.lastId < MAX_PORT) return ++this.lastId;
    const taken = new Set(Array.from(this.byName.values(), ({ id }) => id));
    for (let id = 1; id <= MAX_PORT; id++) if (!taken.has(id)) return id;
    const message = `a room has at most ${MAX_PORT} channels; close those that are no longer used`;
    throw withCode("limit-reached", new RangeError(message));
  }
}
