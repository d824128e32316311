import { Conversation, type Talk } from "zstar/dialogue";
import type { Device } from "../device.ts";
import { CommandError } from "../words.ts";
import { isSamePlace, type Place } from "../world/grid.ts";
import { ITEMS, WARES, type Ware } from "./items.ts";

const BACK = { text: "There was something else.", goto: "greeting" };
const GOODBYE = { text: "Goodbye." };
const CUDGEL = 12;

const CONVERSATION = new Conversation({
  start: "greeting",
  dialogues: {
    greeting: {
      text: "Well met, traveller. What can I do for you?",
      choices: [
        { text: "Show me your wares.", goto: "wares" },
        { text: "What is this place?", goto: "place" },
        { text: "Have you anything for a beginner?", action: "give", value: "herb", goto: "gift" },
        { text: "Hand over your purse.", goto: "threat" },
        GOODBYE,
      ],
    },
    wares: {
      text: "All of the best, and no haggling.",
      choices: [
        ...WARES.map((ware) => ({
          text: `I will take ${ITEMS[ware].label}, for ${ITEMS[ware].price} gold.`,
          action: "buy",
          value: ware,
        })),
        BACK,
      ],
    },
    place: {
      text: "One world of many, and each has its maker. Walk off any edge and you will be in the next. Should you fall, you wake at the stone in your own.",
      choices: [BACK, GOODBYE],
    },
    gift: { text: "Take this herb, and chew it when you bleed.", choices: [BACK, GOODBYE] },
    "no-gift": { text: "You have had yours. We merchants talk, you know.", choices: [BACK, GOODBYE] },
    threat: {
      text: "I keep a cudgel under this counter. Think again.",
      choices: [
        { text: "It was a joke.", goto: "greeting" },
        { text: "I said: hand it over.", action: "attack" },
      ],
    },
  },
});

/** The player's conversation with the merchant. `Shop` handles the purchases that it leads to. */
export class Merchant {
  private readonly device: Device;
  private current: { readonly talk: Talk; readonly place: Place } | undefined;

  constructor(device: Device) {
    this.device = device;
  }

  greet(): void {
    const { shop, saved, fights } = this.device;
    shop.checkHere();
    const talk = CONVERSATION.begin({
      buy: (ware) => shop.buy(ware),
      give: (ware) => this.give(ware as Ware),
      attack: () => fights.suffer("The merchant's cudgel", CUDGEL),
    });
    this.current = { talk, place: { ...saved.place } };
    this.show(talk);
    this.device.print("Type a number to answer.");
  }

  choose(number: number): void {
    const { talk, place } = this.current ?? {};
    if (talk === undefined || talk.isOver || !isSamePlace(place as Place, this.device.saved.place))
      throw new CommandError("A number answers the merchant, and you are not talking. Type talk first.");
    if (!talk.choose(number)) throw new CommandError(`Answer with a number from 1 to ${talk.choices.length}.`);
    this.show(talk);
    if (talk.isOver && !this.device.shop.isBusy) this.device.print("The merchant turns away.");
  }

  private show(talk: Talk): void {
    for (const line of talk.lines("The merchant")) this.device.print(line);
  }

  private give(ware: Ware): string | undefined {
    const { saved, pack } = this.device;
    if (saved.character.hasHadGift) return "no-gift";
    pack.checkRoom();
    saved.character.pack.push(ware);
    saved.character.hasHadGift = true;
    return undefined;
  }
}
