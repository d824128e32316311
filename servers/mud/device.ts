import type { Message } from "zstar";
import type { Dice } from "../common/random.ts";
import { runCommand } from "./commands.ts";
import { Gossip } from "./net/gossip.ts";
import { Group } from "./net/group.ts";
import { Mail } from "./net/mail.ts";
import { type Handlers, type Name, validate } from "./net/messages.ts";
import { Outbox } from "./net/outbox.ts";
import { Presence } from "./net/presence.ts";
import { Roster } from "./net/roster.ts";
import { WorldControl } from "./net/world-control.ts";
import { Deals } from "./play/deals.ts";
import { Fights } from "./play/fights.ts";
import { Merchant } from "./play/merchant.ts";
import { MonsterReferee } from "./play/monster-referee.ts";
import { Names } from "./play/names.ts";
import { Pack } from "./play/pack.ts";
import { Shop } from "./play/shop.ts";
import { look } from "./play/sights.ts";
import { Talk } from "./play/talk.ts";
import { Travel } from "./play/travel.ts";
import type { Saved } from "./saved.ts";
import { CommandError } from "./words.ts";
import { Sheets } from "./world/sheets.ts";
import { World } from "./world/world.ts";

/**
 * All that a device can do to the outside world. None of these may take effect before the changes of the same event are
 * stored, or a crash could undo something that a peer has already been told.
 */
export interface DeviceOutput {
  send(address: string, datagram: readonly Message[]): void;
  announce(datagram: readonly Message[]): void;
  print(line: string): void;
  quit(): void;
}

/**
 * The messages that a device also accepts from outside its group: announcements of groups, and the offers and verdicts
 * of trades and duels. An offer can still be open after one of its two players has left the group.
 */
const FROM_ANY_GROUP: readonly Name[] = ["mud.group", "mud.offer", "mud.verdict"];

/**
 * One player's whole game, with no socket, disk or clock. A device reacts to three events: a typed line (`type`), a
 * datagram (`receive`), and a beat (`tick`), which comes twice a second. `DeviceRunner` runs each event as a
 * transaction.
 *
 * The device is made of parts that reach each other through it. The parts in net/ keep the group and its shared data
 * together, and those in play/ are the rules. A part lists its handlers for peers' messages in its member `on`.
 */
export class Device {
  readonly saved: Saved;
  readonly output: DeviceOutput;
  readonly dice: Dice;
  readonly sheets: Sheets;
  readonly outbox: Outbox;
  readonly roster: Roster;
  readonly gossip: Gossip;
  readonly shop: Shop;
  readonly fights: Fights;
  readonly presence = new Presence(this);
  readonly group = new Group(this);
  readonly control = new WorldControl(this);
  readonly mail = new Mail(this);
  readonly names = new Names(this);
  readonly travel = new Travel(this);
  readonly talk = new Talk(this);
  readonly pack = new Pack(this);
  readonly deals = new Deals(this);
  readonly merchant = new Merchant(this);
  /** The address and the header of the datagram that is being handled. */
  sender = { address: "", group: "", run: 0, serial: 0 };
  /** The number of beats since the device was started. */
  beats = 0;
  private readonly monsterReferee = new MonsterReferee(this);
  private readonly handlers: Handlers;
  private hasWarnedOfCopy = false;

  constructor(saved: Saved, output: DeviceOutput, dice: Dice) {
    this.saved = saved;
    this.output = output;
    this.dice = dice;
    this.sheets = new Sheets(saved.sheets);
    this.outbox = new Outbox(this);
    this.roster = new Roster(this);
    this.gossip = new Gossip(this);
    this.shop = new Shop(this);
    this.fights = new Fights(this);
    const parts = [
      this.presence,
      this.group,
      this.gossip,
      this.mail,
      this.shop,
      this.fights,
      this.monsterReferee,
      this.deals,
    ];
    this.handlers = Object.assign({}, ...parts.map(({ on }) => on));
  }

  /** A world by its owner's id. By default, the world that the player is in. */
  world(id = this.saved.place.world): World {
    return new World(this.sheets, id);
  }

  print(line: string): void {
    this.output.print(line);
  }

  start(): void {
    const isNew = this.saved.sheets.size === 0;
    this.roster.enrol();
    this.print(
      isNew
        ? `Welcome, ${this.saved.name}. This world is yours. Type help to see what you can do.`
        : `Welcome back, ${this.saved.name}.`,
    );
    look(this);
    this.deals.showOpen();
    this.tick();
  }

  type(line: string): void {
    try {
      runCommand(this, line);
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      this.print(error.message);
    }
    this.finish();
  }

  tick(): void {
    this.beats++;
    const { control, presence, group, mail, shop, fights, monsterReferee, deals } = this;
    for (const part of [control, presence, group, mail, shop, fights, monsterReferee, deals]) part.tick();
    this.finish();
  }

  /** Handles a datagram from a peer. A message that fails its check is ignored. */
  receive([header, ...messages]: readonly Message[], address: string): void {
    const [name, values] = (header && validate(header)) ?? [];
    if (name !== "mud.from") return;
    const [from, group, run, serial] = values as [string, string, number, number];
    if (from === this.saved.id) {
      if (run !== this.outbox.run && !this.hasWarnedOfCopy)
        this.print(
          `The device at ${address} has a copy of your data folder. It is ignored; give it a folder of its own.`,
        );
      this.hasWarnedOfCopy ||= run !== this.outbox.run;
      return;
    }
    this.sender = { address, group, run, serial };
    if (group === this.saved.group) this.group.strangers.delete(from);
    for (const one of messages) this.handle(from, one, group);
    this.finish();
  }

  /** Tells the other members that this device is stopping, so that they can take over its worlds at once. */
  stop(): void {
    this.presence.sayBye();
    this.outbox.flush();
  }

  private handle(from: string, given: Message, group: string): void {
    const [name, values = []] = validate(given) ?? [];
    if (name === undefined) return;
    if (group === this.saved.group || FROM_ANY_GROUP.includes(name)) {
      const handler = this.handlers[name] as ((...all: unknown[]) => void) | undefined;
      handler?.(from, ...values);
    } else if (name === "mud.beat") {
      // The sender still thinks that this device is in its group. The answer keeps the two in contact, so that either
      // can join the other's group.
      this.group.introduce(this.sender.address);
    }
  }

  /**
   * Ends an event. It handles the messages that the device has sent to itself, moves the player if it cannot stay where
   * it is, and sends the queued messages to the peers.
   */
  private finish(): void {
    const { outbox, saved } = this;
    for (let own = outbox.own.shift(); own !== undefined; own = outbox.own.shift())
      this.handle(saved.id, own, saved.group);
    this.travel.settle();
    outbox.flush();
  }
}
