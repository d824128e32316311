import type { Outgoing } from "../link/packer.ts";
import { LiveAudience } from "./audience.ts";
import type { ServerContext } from "./context.ts";
import { LivePlayer } from "./live-player.ts";
import type { LiveRoom } from "./live-room.ts";
import type { Channel, Player } from "./room.ts";
import { resetOf } from "./undo.ts";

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

  override get chatChannel(): number {
    return this.id;
  }

  deliver(outgoing: Outgoing, except?: ReadonlySet<unknown>): void {
    for (const player of this.players) if (!except?.has(player)) player.share(outgoing);
  }

  add(player: Player): void {
    if (!(player instanceof LivePlayer) || player.room !== this.room) {
      throw new TypeError(`the channel ${this.name} takes only players of its own room`);
    }
    if (this.isGone) throw new TypeError(`the channel ${this.name} is closed`);
    this.admit(player, this.name);
  }

  /** `shownName` is the channel's name for this player. */
  admit(player: LivePlayer, shownName: string): void {
    if (this.players.has(player) || !player.connected) return;
    // So that the stored scene has no thing that has just been removed or hidden.
    if (this.hasSpawned) this.room.spawned?.flush(this.room.players);
    this.players.add(player);
    player.channels.add(this);
    player.send("channelJoin", this.id, shownName);
    for (const outgoing of this.replay()) player.share(outgoing);
    for (const thing of this.things(false)) player.refresh(thing);
  }

  remove(given: Player): void {
    const player = given as LivePlayer;
    if (!this.players.delete(player)) return;
    player.channels.delete(this);
    for (const { key } of this.scene.stored.entries) {
      const reset = resetOf(key);
      if (reset !== undefined) player.deliver(this.context.packer.pack(reset));
    }
    for (const thing of this.things(true)) player.refresh(thing);
    player.send("channelLeave", this.id);
  }

  close(): void {
    for (const player of this.players) this.remove(player);
    this.room.spawned?.forget(this);
    if (!this.isGone) this.room.channels.delete(this.name);
  }

  protected override get isGone(): boolean {
    return this.room.channels.get(this.name) !== this;
  }

  protected wider(): LiveAudience[] {
    return [this.room];
  }

  protected get home(): LiveRoom {
    return this.room;
  }
}
