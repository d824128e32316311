import type { Device } from "../device.ts";
import { type Handlers, message } from "../net/messages.ts";
import { TIMEOUT_BEATS } from "../net/presence.ts";
import { CommandError } from "../words.ts";
import { CENTRE, coordinatesOf } from "../world/grid.ts";
import type { Change } from "../world/sheets.ts";
import { addGold, PACK_SLOTS } from "./character.ts";
import { ITEMS, WARES, type Ware, wareOf } from "./items.ts";

/**
 * How long a buyer waits for an answer, in beats of half a second. The answer comes from the world's controller, which
 * is the member whose device decides the sales there. The wait is long enough for another member to take over from a
 * controller that has gone silent.
 */
const GIVE_UP_BEATS = 3 * TIMEOUT_BEATS;

/**
 * Buying from a merchant. This class has both sides: the buyer's, and that of the world's controller (see
 * `WorldControl`). A request says how many of the ware the buyer will then have bought in that world, so a repeated
 * request sells only one. When the controller has recorded the sale, the buyer's device exchanges the gold for the ware
 * in one step.
 */
export class Shop {
  private readonly device: Device;
  private readonly orders: { readonly world: string; readonly ware: Ware; beats: number }[] = [];

  constructor(device: Device) {
    this.device = device;
    device.sheets.listeners.push((change) => {
      if (change.key.startsWith("sold/") && !change.isOwn) this.checkOversold(change);
    });
  }

  readonly on: Handlers = {
    "mud.buy": (from, id, name, count) => {
      const { control, outbox } = this.device;
      const world = this.device.world(id);
      const ware = name as Ware;
      if (!control.isOwn(id)) return;
      if (world.soldTo(ware, from) < count && world.stock(ware) > 0) world.recordSale(ware, from, count);
      outbox.send(from, message("mud.sale", id, ware, count, Number(world.soldTo(ware, from) >= count)));
    },
    "mud.sale": (_from, world, ware, count, isSold) => {
      const [order] = this.orders;
      if (order?.world !== world || order.ware !== ware || count !== this.nextCount(order)) return;
      this.orders.shift();
      if (isSold) this.pay(world, order.ware, count);
      else this.device.print(`The merchant has sold the last ${ware}. The world's owner can restock.`);
      this.ask();
    },
  };

  get isBusy(): boolean {
    return this.orders.length > 0;
  }

  checkHere(): void {
    if (this.device.saved.place.tile !== CENTRE)
      throw new CommandError(
        `The merchant is at ${coordinatesOf(CENTRE)}, the centre of each world. Type map to see the way.`,
      );
  }

  list(): void {
    this.checkHere();
    const world = this.device.world();
    for (const ware of WARES)
      this.device.print(
        `  ${ware.padEnd(7)}${String(ITEMS[ware].price).padStart(3)} gold ${String(world.stock(ware)).padStart(3)} left   ${ITEMS[ware].effect}`,
      );
  }

  buy(words: string): void {
    const { saved, pack, control } = this.device;
    const [, number = "1", name = ""] = /^(?:(\d+) )?(.*)$/s.exec(words) ?? [];
    const ware = wareOf(name, "buy herb");
    const count = Number(number);
    const { world } = saved.place;
    this.checkHere();
    pack.checkRoom();
    const room = pack.freeSlots - this.orders.length;
    const gold = this.orders.reduce((left, order) => left - ITEMS[order.ware].price, saved.character.gold);
    if (count < 1 || count > room)
      throw new CommandError(
        `You have room for ${room} more, of ${PACK_SLOTS}. Buy from 1 to that many, or drop something.`,
      );
    if (count * ITEMS[ware].price > gold)
      throw new CommandError(
        `That costs ${count * ITEMS[ware].price} gold, and you have ${gold}. Monsters carry some.`,
      );
    for (let done = 0; done < count; done++) this.orders.push({ world, ware, beats: 0 });
    if (control.of(world) === undefined)
      this.device.print("The merchant asks you to wait, while this world finds a controller.");
    this.ask();
  }

  /** Records this player's purchases again in a world that is back on the map, since a purge may have dropped them. */
  recall(world: string): void {
    const { saved } = this.device;
    for (const ware of WARES) {
      const count = saved.bought.get(`${world}/${ware}`);
      if (count !== undefined) this.device.world(world).recordSale(ware, saved.id, count);
    }
  }

  tick(): void {
    const [order] = this.orders;
    if (order === undefined) return;
    order.beats++;
    if (order.beats > GIVE_UP_BEATS) {
      this.orders.length = 0;
      this.device.print("The merchant does not answer, and you keep your gold. Try again later.");
    }
    this.ask();
  }

  private nextCount({ world, ware }: { world: string; ware: Ware }): number {
    return (this.device.saved.bought.get(`${world}/${ware}`) ?? 0) + 1;
  }

  private ask(): void {
    const { outbox, control } = this.device;
    const [order] = this.orders;
    if (order !== undefined)
      outbox.send(control.of(order.world), message("mud.buy", order.world, order.ware, this.nextCount(order)));
  }

  private pay(world: string, ware: Ware, count: number): void {
    const { saved, pack } = this.device;
    const { price, label } = ITEMS[ware];
    if (saved.character.gold < price || pack.freeSlots < 1) {
      this.device.print(`You no longer have the gold or the room for ${label}. The merchant keeps it for you.`);
      return;
    }
    addGold(saved.character, -price);
    saved.character.pack.push(ware);
    saved.bought.set(`${world}/${ware}`, count);
    this.device.print(`You buy ${label} for ${price} gold, and have ${saved.character.gold} left.`);
  }

  /**
   * Tells this player, if it is the world's owner or a buyer, that the two sides of a network partition have together
   * sold more of a ware than was in stock. The wares may have been used long ago, so no sale is undone, and the
   * merchant is sold out.
   */
  private checkOversold({ sheet, key, before, after }: Change): void {
    const { saved, names } = this.device;
    const world = this.device.world(sheet);
    const ware = key.split("/")[1] as Ware;
    const balance = world.balance(ware);
    const isNews = balance < 0 && balance + after.rank - (before?.rank ?? 0) >= 0;
    if (isNews && (sheet === saved.id || world.soldTo(ware, saved.id) > 0))
      this.device.print(
        `While the group was split, both sides bought the last ${ware} in ${names.ofWorld(sheet)}. All buyers keep theirs, and the merchant has none left.`,
      );
  }
}
