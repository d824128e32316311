import type { Device } from "../device.ts";
import { CommandError, capitalised, choose, listOf } from "../words.ts";
import { fullHealthOf, PACK_SLOTS, SLOTS, type Slot, traitOf } from "./character.ts";
import { ITEMS, type Ware, wareOf } from "./items.ts";

const CHARGED_BLOWS = 10;
const PLACES: Readonly<Record<Slot, string>> = {
  right: "in your right hand",
  left: "in your left hand",
  body: "on your body",
};

/** The commands for what the player carries and wears. */
export class Pack {
  private readonly device: Device;

  constructor(device: Device) {
    this.device = device;
  }

  /**
   * The number of free slots in the pack. Each open offer that gives or asks for an item reserves one slot, because the
   * player may get an item when the offer is answered.
   */
  get freeSlots(): number {
    const { character, offers } = this.device.saved;
    return (
      PACK_SLOTS -
      character.pack.length -
      [...offers.values()].filter(({ gives, wants }) => gives.item || wants.item).length
    );
  }

  checkRoom(): void {
    if (this.freeSlots < 1)
      throw new CommandError(`Your ${PACK_SLOTS} slots are full. Use, equip or drop something first.`);
  }

  checkHas(item: Ware): void {
    const { pack, worn } = this.device.saved.character;
    if (pack.includes(item)) return;
    throw new CommandError(
      Object.values(worn).includes(item)
        ? `Take it off first: remove ${item}`
        : `You have no ${item}. A merchant sells them: buy ${item}`,
    );
  }

  take(item: Ware): void {
    this.checkHas(item);
    const { pack } = this.device.saved.character;
    pack.splice(pack.indexOf(item), 1);
  }

  show(): void {
    const { saved, deals } = this.device;
    const { pack, worn, gold } = saved.character;
    const carried = listOf(pack.map((item) => ITEMS[item].label)) || "nothing";
    this.device.print(
      `You have ${gold} gold, and carry ${carried} (${PACK_SLOTS - this.freeSlots} of ${PACK_SLOTS} slots).`,
    );
    this.device.print(`${SLOTS.map((slot) => `${capitalised(PLACES[slot])}: ${worn[slot] ?? "nothing"}.`).join(" ")}`);
    deals.showOpen();
  }

  equip(words: string): void {
    const { worn, pack } = this.device.saved.character;
    const [, name = "", hand] = /^(.*?)(?: (?:in )?(left|right|l|r)(?: hand)?)?$/i.exec(words) ?? [];
    const item = wareOf(name, "equip sword left");
    if (item !== "sword" && item !== "armour") throw new CommandError(`That is not worn. Type: use ${item}`);
    const free = worn.right === null ? "right" : "left";
    let slot: Slot = free;
    if (item === "armour") slot = "body";
    else if (hand) slot = choose(hand, ["left", "right"], "equip sword left");
    if (worn[slot] !== null) throw new CommandError(`You already have ${ITEMS[item].label} ${PLACES[slot]}.`);
    if (!pack.includes(item) && Object.values(worn).includes(item))
      throw new CommandError(`You have no second ${item}. Buy one, or type remove ${item} to change hands.`);
    this.take(item);
    worn[slot] = item;
    this.device.print(`You have ${ITEMS[item].label} ${PLACES[slot]}.`);
  }

  remove(words: string): void {
    const { worn, pack } = this.device.saved.character;
    const isSlot = (SLOTS as readonly string[]).includes(words.toLowerCase());
    const slot = isSlot
      ? (words.toLowerCase() as Slot)
      : SLOTS.findLast((one) => worn[one] === wareOf(words, "remove sword"));
    const item = slot && worn[slot];
    if (slot === undefined || !item)
      throw new CommandError("You wear no such thing. Type inventory to see what you do.");
    this.checkRoom();
    worn[slot] = null;
    pack.push(item);
    this.device.print(`You put ${ITEMS[item].label} in your pack.`);
  }

  drop(words: string): void {
    const item = wareOf(words, "drop herb");
    this.take(item);
    this.device.print(`You throw ${ITEMS[item].label} away.`);
  }

  use(words: string): void {
    const { saved, travel } = this.device;
    const { character } = saved;
    const item = wareOf(words, "use herb");
    if (item === "sword" || item === "armour") throw new CommandError(`That is worn. Type: equip ${item}`);
    this.checkHas(item);
    if (item === "herb" && character.wounds === 0)
      throw new CommandError("You are not hurt. Keep it for after a fight.");
    if (item === "scroll" && travel.isHome)
      throw new CommandError("You are at your bind spot already. Keep it for when you are far away.");
    this.take(item);
    if (item === "scroll") travel.sendHome("The scroll crumbles, and the world blurs.");
    else if (item === "potion") {
      character.chargedBlows += CHARGED_BLOWS;
      this.device.print(`Your arms tingle. Your next ${character.chargedBlows} blows will be stronger.`);
    } else {
      character.wounds = Math.max(0, character.wounds - 5 - traitOf(character, "intelligence"));
      this.device.print(
        `You chew the herb, and have ${fullHealthOf(character) - character.wounds} of ${fullHealthOf(character)} health.`,
      );
    }
  }
}
