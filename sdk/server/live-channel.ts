import { direct } from "../../protocol/message.ts";
import type { Outgoing } from "../link/packer.ts";
import type { Key } from "../scene/key.ts";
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
  }

  remove(given: Player): void {
    const player = given as LivePlayer;
    if (!this.players.delete(player)) return;
    player.channels.delete(this);
    const things = new Map(Array.from(this.scene.stored.entries, ({ key }) => [`${key.family} ${key.id}`, key]));
    for (const thing of things.values()) this.retract(player, thing);
    player.send("channelLeave", this.id);
  }

  close(): void {
    for (const player of this.players) this.remove(player);
    if (this.room.channels.get(this.name) === this) this.room.channels.delete(this.name);
  }

  /** SCENE-6. Things with no removal, such as the camera, can only be set back to what a wider audience has. */
  private retract(player: LivePlayer, thing: Key): void {
    const removal = this.context.game.removals.get(thing.family);
    if (removal !== undefined) {
      const values = removal.signature === "" ? [] : [thing.id];
      player.deliver(this.context.packer.pack(direct(removal.name, removal.signature, values)));
    }
    for (const audience of [this.room, ...player.channels, player]) {
      for (const outgoing of audience.replay(thing)) player.deliver(outgoing);
    }
  }
}
