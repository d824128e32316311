import type { Outgoing } from "../link/packer.ts";
import { LiveAudience } from "./audience.ts";
import type { ServerContext } from "./context.ts";
import { LivePlayer } from "./live-player.ts";
import type { LiveRoom } from "./live-room.ts";
import type { Channel, Player } from "./room.ts";

export class LiveChannel extends LiveAudience implements Channel {
  readonly id: number;
  readonly name: string;
  readonly players = new Set<LivePlayer>();
  private readonly room: LiveRoom;

  constructor(context: ServerContext, room: LiveRoom, id: number, name: string) {
    super(context);
    this.room = room;
    this.id = id;
    this.name = name;
  }

  protected override get chatChannel(): number {
    return this.id;
  }

  deliver(outgoing: Outgoing): void {
    for (const player of this.players) player.share(outgoing);
  }

  add(player: Player): void {
    if (!(player instanceof LivePlayer) || player.room !== this.room) {
      throw new TypeError(`the channel ${this.name} takes only players of its own room`);
    }
    if (this.room.channels.get(this.name) !== this) throw new TypeError(`the channel ${this.name} is closed`);
    if (this.players.has(player) || !player.connected) return;
    this.players.add(player);
    player.channels.add(this);
    player.send("channelJoin", this.id, this.name);
    for (const outgoing of this.replay()) player.share(outgoing);
    for (const thing of this.things(false)) player.refresh(thing);
  }

  remove(given: Player): void {
    const player = given as LivePlayer;
    if (!this.players.delete(player)) return;
    player.channels.delete(this);
    for (const thing of this.things(true)) player.refresh(thing);
    player.send("channelLeave", this.id);
  }

  close(): void {
    for (const player of this.players) this.remove(player);
    if (this.room.channels.get(this.name) === this) this.room.channels.delete(this.name);
  }

  protected wider(): LiveAudience[] {
    return [this.room];
  }
}
