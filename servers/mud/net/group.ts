import type { Device } from "../device.ts";
import { newGroupId } from "../saved.ts";
import { CommandError, listOf } from "../words.ts";
import { type Handlers, message } from "./messages.ts";
import { TIMEOUT_BEATS } from "./presence.ts";

const MAX_WORLDS = 32;
const MAX_STRANGERS = 64;
const ANNOUNCE_BEATS = 2;

/** A device of another group, as its last announcement described it. */
export interface Stranger {
  readonly address: string;
  readonly group: string;
  readonly name: string;
  readonly size: number;
  silentBeats: number;
}

/** Announces this device's group, listens for other groups, and joins or leaves one when the player says so. */
export class Group {
  readonly strangers = new Map<string, Stranger>();
  private readonly device: Device;
  /**
   * The last join. `group` is the id of the group in which this device was alone before it. `via` is the id of the
   * member through which it joined.
   */
  private lastJoin: { readonly group: string; readonly via: string } | undefined;

  /** A `join` command that was typed before any group was heard. It runs again when one is heard. */
  private pendingJoin: { readonly word: string; beats: number } | undefined;

  constructor(device: Device) {
    this.device = device;
  }

  readonly on: Handlers = {
    "mud.group": (from, name, size, former, isAnswer) => {
      const { device, strangers, lastJoin } = this;
      const { address, group } = device.sender;
      const own = device.saved.group;
      if (!isAnswer) this.introduce(address, true);
      if (group === own) {
        if (!device.presence.members.has(from)) device.presence.remember(from, address);
        return;
      }
      // The device that this one joined may have joined another group at the same moment. Then this device follows it.
      // If the two have only swapped groups, just one of them follows: the one that would move to the lower group id.
      const hasMovedOn = lastJoin?.via === from && former === own && this.isAlone;
      if (hasMovedOn && (lastJoin.group !== group || group < own)) this.enter(group, from, address);
      else if (strangers.has(from) || strangers.size < MAX_STRANGERS) {
        const isNews = ![...strangers.values()].some((stranger) => stranger.group === group);
        strangers.set(from, { address, group, name, size, silentBeats: 0 });
        if (isNews && this.isAlone) device.print(`You hear ${this.describe(group)}. Type join to play with them.`);
      }
    },
  };

  /** The ids of the other groups that this device hears. */
  get others(): string[] {
    return [...new Set(Array.from(this.strangers.values(), ({ group }) => group))];
  }

  get isBusy(): boolean {
    return this.pendingJoin !== undefined;
  }

  get isAlone(): boolean {
    return this.device.roster.worlds.length === 1 && this.device.presence.members.size === 0;
  }

  describe(group: string): string {
    const heard = [...this.strangers].filter(([, stranger]) => stranger.group === group);
    const size = Math.max(...heard.map(([, stranger]) => stranger.size));
    return `the group of ${listOf(heard.slice(0, 4).map(([id]) => this.device.names.of(id)))} (${size} world${size === 1 ? "" : "s"})`;
  }

  /** Sends this device's announcement to one address. */
  introduce(address: string, isAnswer = false): void {
    this.device.outbox.sendToAddress(address, this.announcement(isAnswer));
  }

  tick(): void {
    for (const [id, stranger] of this.strangers)
      if (++stranger.silentBeats > 2 * TIMEOUT_BEATS) this.strangers.delete(id);
    if (this.device.beats % ANNOUNCE_BEATS === 1) this.device.outbox.announce(this.announcement(false));
    const { pendingJoin } = this;
    if (pendingJoin === undefined) return;
    pendingJoin.beats++;
    if (this.strangers.size === 0 && pendingJoin.beats < TIMEOUT_BEATS) return;
    this.pendingJoin = undefined;
    if (this.strangers.size > 0) this.device.type(`join ${pendingJoin.word}`);
    else
      this.device.print(
        "No group is heard. Start again with --peer HOST:PORT or --discover, and with the same --secret as they have.",
      );
  }

  join(word: string): void {
    const { device, strangers, others } = this;
    if (!this.isAlone) throw new CommandError("You are in a group already. Type leave first, or who to see it.");
    if (others.length === 0) {
      this.pendingJoin = { word, beats: 0 };
      device.print("You listen for a group.");
      return;
    }
    if (word === "" && others.length > 1)
      throw new CommandError(
        `You hear ${listOf(others.map((group) => this.describe(group)))}. Add a player's name, as in: join ${device.names.of([...strangers.keys()][0] as string)}`,
      );
    const via =
      word === "" ? ([...strangers.keys()][0] as string) : device.names.find(word, [...strangers.keys()], "is heard");
    const { group, address, size } = strangers.get(via) as Stranger;
    if (size >= MAX_WORLDS)
      throw new CommandError(`That group has its ${MAX_WORLDS} worlds. Ask a member to purge an inactive one.`);
    device.print(`You join ${this.describe(group)}.`);
    const former = device.saved.group;
    this.enter(group, via, address);
    this.lastJoin = { group: former, via };
    device.travel.resumeLater(device.saved.left?.group === group ? device.saved.left.place : undefined);
  }

  leave(): void {
    const { device } = this;
    const { saved } = device;
    if (this.isAlone && saved.addresses.size === 0)
      throw new CommandError("You are in no group. Type join to enter one, or quit to stop playing.");
    device.print("You leave the group, and take your own world along.");
    saved.left = { group: saved.group, place: { ...saved.place } };
    this.enter(newGroupId(saved.id, device.dice));
    if (saved.place.world !== saved.id) device.travel.sendHome("You go back to your bind spot.");
  }

  private enter(group: string, via?: string, address?: string): void {
    const { saved, presence, outbox, control, roster } = this.device;
    presence.sayBye();
    // The goodbyes must leave now, while their header still names the old group.
    outbox.flush();
    saved.group = group;
    this.lastJoin = undefined;
    saved.addresses.clear();
    control.reset();
    roster.clear();
    if (via !== undefined && address !== undefined) presence.remember(via, address);
    for (const [id, stranger] of this.strangers) {
      if (stranger.group !== group) continue;
      this.strangers.delete(id);
      presence.remember(id, stranger.address);
    }
    presence.beat();
  }

  private announcement(isAnswer: boolean): ReturnType<typeof message> {
    const { saved, roster } = this.device;
    return message("mud.group", saved.name, roster.worlds.length, this.lastJoin?.group ?? "", Number(isAnswer));
  }
}
