import { invalidArgument } from "../../../protocol/errors.ts";
import { MAX_PORT } from "../../../protocol/message.ts";
import { isString } from "../../../protocol/validate.ts";
import type { SavedChannel } from "../persistence/stored-players.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import { LiveChannel } from "./live-channel.ts";

/** A room's channels, by name. */
export class Channels {
  private readonly room: LiveRoom;
  private readonly all = new Map<string, LiveChannel>();
  private lastId = 0;

  constructor(room: LiveRoom) {
    this.room = room;
  }

  get(name: string): LiveChannel | undefined {
    return this.all.get(name);
  }

  values(): Iterable<LiveChannel> {
    return this.all.values();
  }

  open(name: string, isEverywhere: boolean | undefined): LiveChannel {
    if (!isString(name)) throw invalidArgument("a channel's name is a string");
    const channel = this.all.get(name) ?? this.create({ name, id: this.nextId(), isEverywhere: isEverywhere === true });
    if (isEverywhere !== undefined && isEverywhere !== channel.isEverywhere)
      throw invalidArgument(`the channel ${name} exists, and ${channel.isEverywhere ? "is" : "is not"} everywhere`);
    return channel;
  }

  /** It keeps its number, which a player's unconfirmed chat can name. */
  restore(saved: SavedChannel): LiveChannel {
    this.lastId = Math.max(this.lastId, saved.id);
    return this.all.get(saved.name) ?? this.create(saved);
  }

  delete(channel: LiveChannel): void {
    this.list(channel, false);
    this.room.context.transactions.undo.push(() => this.list(channel, true));
  }

  /** For a room that has gone. */
  leaveChannelRouter(): void {
    for (const channel of this.all.values()) this.room.context.channelRouter.leave(channel.fullName, channel);
  }

  private create(saved: SavedChannel): LiveChannel {
    const { context } = this.room;
    const channel = new LiveChannel(context, this.room, saved);
    this.list(channel, true);
    context.transactions.undo.push(() => this.list(channel, false));
    return channel;
  }

  private list(channel: LiveChannel, isListed: boolean): void {
    if (isListed) this.all.set(channel.name, channel);
    else this.all.delete(channel.name);
    if (channel.isEverywhere && !this.room.isClosed)
      this.room.context.channelRouter[isListed ? "join" : "leave"](channel.fullName, channel);
  }

  private nextId(): number {
    if (this.lastId < MAX_PORT) return ++this.lastId;
    const taken = new Set(Array.from(this.all.values(), ({ id }) => id));
    for (let id = 1; id <= MAX_PORT; id++) if (!taken.has(id)) return id;
    throw new RangeError(`a room has at most ${MAX_PORT} channels; close those that are no longer used`);
  }
}
