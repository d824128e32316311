import type { Message } from "zstar";
import type { Dice } from "../common/random.ts";
import { runCommand } from "./commands.ts";
import { Control } from "./net/control.ts";
import { Gossip } from "./net/gossip.ts";
import { Group } from "./net/group.ts";
import { Mail } from "./net/mail.ts";
import { checked, type Handlers, type Name } from "./net/messages.ts";
import { Post } from "./net/post.ts";
import { Presence } from "./net/presence.ts";
import { Roster } from "./net/roster.ts";
import { Deals } from "./play/deals.ts";
import { Fights } from "./play/fights.ts";
import { Lairs } from "./play/lairs.ts";
import { Merchant } from "./play/merchant.ts";
import { Names } from "./play/names.ts";
import { Pack } from "./play/pack.ts";
import { Shop } from "./play/shop.ts";
import { look } from "./play/sights.ts";
import { Talk } from "./play/talk.ts";
import { Travel } from "./play/travel.ts";
import type { Saved } from "./saved.ts";
import { Mistake } from "./words.ts";
import { Sheets } from "./world/sheets.ts";
import { World } from "./world/world.ts";

/** None of these may take effect before the changes of the same event are stored. */
export interface Outside {
  send(address: string, datagram: readonly Message[]): void;
  announce(datagram: readonly Message[]): void;
  print(line: string): void;
  quit(): void;
}

/** An open deal outlasts a group. */
const FROM_ANY_GROUP: readonly Name[] = ["mud.group", "mud.offer", "mud.verdict"];

/** One player's whole game, with no socket, disk or clock. Its events are a typed line, a datagram and a beat. */
export class Device {
  readonly saved: Saved;
  readonly outside: Outside;
  readonly dice: Dice;
  readonly sheets: Sheets;
  readonly post: Post;
  readonly roster: Roster;
  readonly gossip: Gossip;
  readonly shop: Shop;
  readonly fights: Fights;
  readonly presence = new Presence(this);
  readonly group = new Group(this);
  readonly control = new Control(this);
  readonly mail = new Mail(this);
  readonly names = new Names(this);
  readonly travel = new Travel(this);
  readonly talk = new Talk(this);
  readonly pack = new Pack(this);
  readonly deals = new Deals(this);
  readonly merchant = new Merchant(this);
  /** Of the datagram that is being handled. */
  sender = { address: "", group: "", run: 0, serial: 0 };
  beats = 0;
  private readonly lairs = new Lairs(this);
  private readonly handlers: Handlers;
  private hasMetTwin = false;

  constructor(saved: Saved, outside: Outside, dice: Dice) {
    [this.saved, this.outside, this.dice] = [saved, outside, dice];
    this.sheets = new Sheets(saved.sheets);
    this.post = new Post(this);
    [this.roster, this.gossip, this.shop, this.fights] = [
      new Roster(this),
      new Gossip(this),
      new Shop(this),
      new Fights(this),
    ];
    const parts = [this.presence, this.group, this.gossip, this.mail, this.shop, this.fights, this.lairs, this.deals];
    this.handlers = Object.assign({}, ...parts.map(({ on }) => on));
  }

  /** By default, the one that the player is in. */
  world(id = this.saved.place.world): World {
    return new World(this.sheets, id);
  }

  print(line: string): void {
    this.outside.print(line);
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
      if (!(error instanceof Mistake)) throw error;
      this.print(error.message);
    }
    this.finish();
  }

  tick(): void {
    this.beats++;
    for (const part of [
      this.control,
      this.presence,
      this.group,
      this.mail,
      this.shop,
      this.fights,
      this.lairs,
      this.deals,
    ])
      part.tick();
    this.finish();
  }

  /** Whatever fails its check is passed over. */
  receive([header, ...messages]: readonly Message[], address: string): void {
    const [name, values] = (header && checked(header)) ?? [];
    if (name !== "mud.from") return;
    const [from, group, run, serial] = values as [string, string, number, number];
    if (from === this.saved.id) {
      if (run !== this.post.run && !this.hasMetTwin)
        this.print(
          `The device at ${address} has a copy of your data folder. It is ignored; give it a folder of its own.`,
        );
      this.hasMetTwin ||= run !== this.post.run;
      return;
    }
    this.sender = { address, group, run, serial };
    if (group === this.saved.group) this.group.strangers.delete(from);
    for (const one of messages) this.handle(from, one, group);
    this.finish();
  }

  /** Lets the others take over at once. */
  stop(): void {
    this.presence.sayBye();
    this.post.flush();
  }

  private handle(from: string, given: Message, group: string): void {
    const [name, values = []] = checked(given) ?? [];
    if (name === undefined) return;
    if (group === this.saved.group || FROM_ANY_GROUP.includes(name))
      (this.handlers[name] as ((...all: unknown[]) => void) | undefined)?.(from, ...values);
    // It takes this device for a member still. So they stay in earshot, and either can join the other.
    else if (name === "mud.beat") this.group.introduce(this.sender.address);
  }

  private finish(): void {
    const { post, saved } = this;
    for (let own = post.own.shift(); own !== undefined; own = post.own.shift()) this.handle(saved.id, own, saved.group);
    this.travel.settle();
    post.flush();
  }
}
