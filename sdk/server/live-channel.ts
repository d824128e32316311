import { direct } from "../../protocol/message.ts";
import type { Outgoing } from "../link/packer.ts";
import { LiveAudience } from "./audience.ts";
import type { ServerContext } from "./context.ts";
import { LivePlayer } from "./live-player.ts";
import type { LiveRoom } from "./live-room.ts";
import type { Channel, Player } from "./room.ts";

/** The camera and the world have no removal, so they are set back to what a new scene has. By family and aspect. */
const RESETS = new Map([
  ["camera view", direct("camera", "[3f", [[0, 0, 0]])],
  ["camera parent", direct("cameraParent", "i", [-1])],
  ["world sky", direct("sky", "[3f", [[0, 0, 0]])],
  ["world fog", direct("fog", "[3fff", [[0, 0, 0], 0, 0])],
]);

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
    for (const { key } of this.scene.stored.entries) {
      const reset = RESETS.get(`${key.family} ${key.aspect}`);
      if (reset !== undefined) player.deliver(this.context.packer.pack(reset));
    }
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
