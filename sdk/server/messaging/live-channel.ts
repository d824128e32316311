import { invalidArgument, invalidCall } from "../../../protocol/errors.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Channel, Player } from "../../core/api/room.ts";
import type { Key, Keyed } from "../../scene/key.ts";
import type { ServerContext } from "../context.ts";
import type { PlayerLink } from "../players/player-link.ts";
import type { Things } from "../things/things.ts";
import { LiveAudience, type ThingHost } from "./audience.ts";
import { resetOf } from "./scene-removal.ts";

/** What identifies a channel in its room. A store keeps this with each of the channel's members. */
export interface ChannelInfo {
  readonly name: string;
  readonly id: number;
  readonly isEverywhere: boolean;
}

/** What a channel uses of its `LiveRoom`. */
export interface ChannelRoom extends LiveAudience, ThingHost {
  readonly isClosed: boolean;
  readonly things: Pick<Things, "isLeaving" | "forget"> | undefined;
  readonly channels: { get(name: string): LiveChannel | undefined; delete(channel: LiveChannel): void };
}

/** The parts of a `LivePlayer` that a channel uses. */
interface ChannelMember extends LiveAudience, Omit<Player, keyof LiveAudience> {
  readonly room: LiveAudience;
  readonly channels: Set<LiveChannel>;
  readonly link: Pick<PlayerLink, "observer">;
  sendBroadcast(outgoing: Outgoing): void;
  resendThing(thing: Key): void;
}

/**
 * A group of players in a room: the object behind the `Channel` that a game is given. Besides passing messages on, it
 * repairs a player's scene when the player is added or removed, so that the player sees exactly what its audiences
 * store (SCENE-6).
 */
export class LiveChannel extends LiveAudience implements Channel {
  readonly id: number;
  readonly name: string;
  readonly isEverywhere: boolean;
  readonly players = new Set<ChannelMember>();
  protected readonly home: ChannelRoom;

  constructor(context: ServerContext, room: ChannelRoom, { id, name, isEverywhere }: ChannelInfo) {
    super(context);
    this.home = room;
    this.id = id;
    this.name = name;
    this.isEverywhere = isEverywhere;
  }

  override get chatChannel(): number {
    return this.id;
  }

  sendOutgoing(outgoing: Outgoing, except?: ReadonlySet<unknown>): void {
    const key = outgoing.keyed?.key;
    // A removal also deletes what a member got from its other channels about the same thing. Those channels still store
    // their messages, so their `sendIfChanged` must be told to send them again.
    if (key?.aspect === null) {
      for (const player of this.players) for (const channel of player.channels) channel.markIncomplete(key);
    }
    for (const player of this.players) if (!except?.has(player)) player.sendBroadcast(outgoing);
  }

  /**
   * A channel that is `everywhere` always sends, because this room cannot know what the members in other rooms have.
   */
  protected override allMembersHave(keyed: Keyed): boolean {
    return !this.isEverywhere && super.allMembersHave(keyed);
  }

  protected override *overlapping(): Iterable<LiveAudience> {
    for (const player of this.players) {
      yield player;
      for (const channel of player.channels) if (channel !== this) yield channel;
    }
  }

  /**
   * The channel's name in the `ChannelRouter`. The game's name is in it, so that different games do not share channels.
   */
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

  /** The `ChannelRouter` calls this with a message that was sent to the channel of the same name in another room. */
  receive(message: Message): void {
    const { name, values } = message;
    // A chat line carries its channel's id, which is different in each room.
    const localMessage = name === "chatMSG" ? direct(name, "si", [values[0] as string, this.id]) : message;
    this.publish(this.context.encoder.pack(localMessage));
  }

  add(given: Player): void {
    const player = given as ChannelMember;
    if (!(player instanceof LiveAudience) || player.room !== this.home) {
      throw invalidArgument(`the channel ${this.name} takes only players of its own room`);
    }
    if (this.isGone) throw invalidCall(`the channel ${this.name} is closed`);
    this.addMember(player, this.name);
  }

  /** Like `add` without its checks. `shownName` is the name that the player is told in `channelJoin`. */
  addMember(player: ChannelMember, shownName: string): void {
    if (this.players.has(player) || player.hasLeft) return;
    this.setMembership(player, true);
    this.context.transactions.undo.push(() => this.setMembership(player, false));
    player.send("channelJoin", this.id, shownName);
    for (const outgoing of this.replay())
      if (!this.home.things?.isLeaving(outgoing.key as Key)) player.sendBroadcast(outgoing);
    for (const thing of this.thingKeys(false)) player.resendThing(thing);
  }

  remove(given: Player): void {
    const player = given as ChannelMember;
    if (!this.players.has(player)) return;
    this.setMembership(player, false);
    this.context.transactions.undo.push(() => this.setMembership(player, true));
    for (const { key } of this.scene.stored.entries) {
      const reset = resetOf(key);
      if (reset !== undefined) player.sendOutgoing(this.context.encoder.pack(reset));
    }
    for (const thing of this.thingKeys(true)) player.resendThing(thing);
    player.send("channelLeave", this.id);
  }

  close(): void {
    for (const player of this.players) this.remove(player);
    this.home.things?.forget(this);
    if (!this.isGone) this.home.channels.delete(this);
  }

  private setMembership(player: ChannelMember, isMember: boolean): void {
    if (isMember) {
      this.players.add(player);
      player.channels.add(this);
    } else {
      this.players.delete(player);
      player.channels.delete(this);
    }
    player.link.observer?.changed(true);
  }

  protected override get isGone(): boolean {
    return this.home.channels.get(this.name) !== this;
  }

  protected wider(): LiveAudience[] {
    return [this.home];
  }
}
