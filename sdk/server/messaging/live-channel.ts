import { invalidArgument } from "../../../protocol/errors.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Channel, Player } from "../../core/api/room.ts";
import type { Key } from "../../scene/key.ts";
import type { ServerContext } from "../context.ts";
import type { SavedChannel } from "../persistence/stored-players.ts";
import { LivePlayer } from "../players/live-player.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import { LiveAudience } from "./audience.ts";
import { resetOf } from "./scene-removal.ts";

export class LiveChannel extends LiveAudience implements Channel {
  readonly id: number;
  readonly name: string;
  readonly isEverywhere: boolean;
  readonly players = new Set<LivePlayer>();
  private readonly room: LiveRoom;

  constructor(context: ServerContext, room: LiveRoom, { id, name, isEverywhere }: SavedChannel) {
    super(context);
    this.room = room;
    this.id = id;
    this.name = name;
    this.isEverywhere = isEverywhere;
  }

  override get chatChannel(): number {
    return this.id;
  }

  sendOutgoing(outgoing: Outgoing, except?: ReadonlySet<unknown>): void {
    for (const player of this.players) if (!except?.has(player)) player.sendBroadcast(outgoing);
  }

  /** Its name in the hub. */
  get fullName(): string {
    return `${this.context.game.hooks.name}/${this.name}`;
  }

  override sendTo(message: Message, except: ReadonlySet<unknown> | undefined): void {
    const { encoder, transactions, channelRouter } = this.context;
    const outgoing = encoder.pack(message);
    this.publish(outgoing, except);
    if (!this.isEverywhere) return;
    outgoing.detach();
    transactions.onCommit(() => channelRouter.publish(this.fullName, outgoing.message, this));
  }

  hear(message: Message): void {
    const { name, values } = message;
    // A channel has another number in each room.
    this.publish(
      this.context.encoder.pack(name === "chatMSG" ? direct(name, "si", [values[0] as string, this.id]) : message),
    );
  }

  add(player: Player): void {
    if (!(player instanceof LivePlayer) || player.room !== this.room) {
      throw invalidArgument(`the channel ${this.name} takes only players of its own room`);
    }
    if (this.isGone) throw invalidArgument(`the channel ${this.name} is closed`);
    this.addMember(player, this.name);
  }

  /** `shownName` is the channel's name for this player. */
  addMember(player: LivePlayer, shownName: string): void {
    if (this.players.has(player) || player.hasLeft) return;
    this.link(player, true);
    this.context.transactions.undo.push(() => this.link(player, false));
    player.send("channelJoin", this.id, shownName);
    for (const outgoing of this.replay())
      if (!this.room.things?.isLeaving(outgoing.key as Key)) player.sendBroadcast(outgoing);
    for (const thing of this.thingKeys(false)) player.resendThing(thing);
  }

  remove(given: Player): void {
    const player = given as LivePlayer;
    if (!this.players.has(player)) return;
    this.link(player, false);
    this.context.transactions.undo.push(() => this.link(player, true));
    for (const { key } of this.scene.stored.entries) {
      const reset = resetOf(key);
      if (reset !== undefined) player.sendOutgoing(this.context.encoder.pack(reset));
    }
    for (const thing of this.thingKeys(true)) player.resendThing(thing);
    player.send("channelLeave", this.id);
  }

  close(): void {
    for (const player of this.players) this.remove(player);
    this.room.things?.forget(this);
    if (!this.isGone) this.room.channels.delete(this);
  }

  private link(player: LivePlayer, isMember: boolean): void {
    this.players[isMember ? "add" : "delete"](player);
    player.channels[isMember ? "add" : "delete"](this);
    player.link.observer?.changed(true);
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
