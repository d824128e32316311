import type { Device } from "../device.ts";
import { type Handlers, message } from "../net/messages.ts";
import { TIMEOUT_BEATS } from "../net/presence.ts";
import { CommandError } from "../words.ts";
import { addGold, MAX_GOLD, prowessOf } from "./character.ts";
import type { Ware } from "./items.ts";
import {
  describeGoods,
  fightDuel,
  type Goods,
  goodsOf,
  NOTHING,
  type Offer,
  TRADE_USAGE,
  type Verdict,
} from "./terms.ts";

/** An offer that has no answer after this many beats, which is one minute, is withdrawn. */
const OFFER_BEATS = 120;

/**
 * Trades and duels between two players. The player who offers puts its goods aside, and repeats the offer until it
 * hears a verdict. The other player alone decides, once, and stores the verdict together with its own side of the deal.
 * So no lost datagram and no crash can copy or lose goods. At worst, the goods stay aside until the two devices meet
 * again.
 */
export class Deals {
  /** The offers that wait for this player's answer. */
  readonly asked = new Map<string, { readonly offer: Offer; silentBeats: number }>();
  private readonly device: Device;
  /** The age in beats of each of this player's own offers. */
  private readonly ages = new Map<string, number>();

  constructor(device: Device) {
    this.device = device;
  }

  readonly on: Handlers = {
    "mud.offer": (
      from,
      to,
      kind,
      number,
      given,
      givenGold,
      wanted,
      wantedGold,
      [health, damage, armour, agility],
      withdrawn,
    ) => {
      const { saved, names, presence, group } = this.device;
      const gives = { item: given as Ware, gold: givenGold };
      const wants = { item: wanted as Ware, gold: wantedGold };
      const prowess = { health, damage, armour, agility };
      const offer: Offer = {
        number,
        kind: kind as "trade",
        partner: saved.name,
        address: "",
        gives,
        wants,
        prowess,
        isWithdrawn: withdrawn !== 0,
      };
      // The offer names its receiver, because the address that it was sent to may now belong to another player.
      if (to !== saved.id || !(presence.members.has(from) || group.strangers.has(from))) return;
      const isKnown = this.asked.get(from)?.offer.number === number;
      if (number <= (saved.verdicts.get(from)?.number ?? 0)) this.sendVerdict(from);
      else if (offer.isWithdrawn) {
        if (isKnown) this.device.print(`${names.of(from)} has withdrawn the ${kind}.`);
        this.decide(from, { number, goods: gives, outcome: "declined" });
      } else {
        this.asked.set(from, { offer, silentBeats: 0 });
        if (!isKnown) this.device.print(`${this.describe(from, offer)}. Type accept or decline.`);
      }
    },
    "mud.verdict": (from, number, to, item, gold, outcome) => {
      const { saved, names } = this.device;
      const offer = saved.offers.get(from);
      const name = names.of(from);
      if (to !== saved.id || offer?.number !== number) return;
      const [word, rounds] = outcome.split(" ");
      // The goods come from this device's own record of the offer. The verdict is trusted only for the gold that a duel
      // has won.
      const won = word === "won" && item === "" ? { item: "" as const, gold } : NOTHING;
      const gain = offer.kind === "trade" ? offer.wants : won;
      const goods = { ...(word === "declined" ? offer.gives : gain) };
      const stake = { ...offer.gives };
      const isWithdrawn = offer.isWithdrawn;
      saved.offers.delete(from);
      this.receive(goods);
      if (word === "declined")
        this.device.print(
          `${isWithdrawn ? `Your offer to ${name} is off` : `${name} has declined`}. You have ${describeGoods(goods)} back.`,
        );
      else if (word === "traded")
        this.device.print(`${name} has accepted. You give ${describeGoods(stake)}, and get ${describeGoods(goods)}.`);
      else this.tellDuel(name, word === "won", Number(rounds), word === "won" ? gold - stake.gold : stake.gold);
    },
  };

  private get isOffering(): boolean {
    return [...this.device.saved.offers.values()].some(({ isWithdrawn }) => !isWithdrawn);
  }

  describe(from: string, { kind, gives, wants }: Offer): string {
    const name = this.device.names.of(from);
    if (kind === "duel") return `${name} challenges you to a duel, and stakes ${gives.gold} gold against all of yours`;
    return `${name} offers you ${describeGoods(gives)} for ${describeGoods(wants)}`;
  }

  trade(name: string, words: string): void {
    const [, given = "", wanted = ""] = /^(.*?) ?(?:\bfor\b ?(.*))?$/is.exec(words) ?? [];
    if (words === "") throw new CommandError(`Say with whom and what, as in: ${TRADE_USAGE}`);
    const gives = goodsOf(given);
    const wants = goodsOf(wanted);
    if (describeGoods(gives) === describeGoods(wants))
      throw new CommandError(`That would change nothing. Try something like: ${TRADE_USAGE}`);
    const id = this.offer(name, "trade", gives, wants);
    this.device.print(
      `You offer ${this.device.names.of(id)} ${describeGoods(gives)} for ${describeGoods(wants)}. Type cancel to withdraw.`,
    );
  }

  duel(name: string): void {
    const { gold } = this.device.saved.character;
    const id = this.offer(name, "duel", { item: "", gold }, NOTHING);
    this.device.print(
      `You challenge ${this.device.names.of(id)}, and stake your ${gold} gold. Type cancel to withdraw.`,
    );
  }

  cancel(name: string): void {
    const { saved, names } = this.device;
    const open = [...saved.offers.keys()];
    if (open.length === 0) throw new CommandError("You have offered nothing. To refuse another's offer, type decline.");
    const id = name === "" && open.length === 1 ? (open[0] as string) : names.find(name, open, "has an offer of yours");
    this.withdraw(id);
    this.device.print(`You withdraw. What you have put up comes back when ${names.of(id)}'s device confirms that.`);
  }

  answer(from: string, isYes: boolean): void {
    const { saved, names, dice } = this.device;
    const { number, kind, gives, wants, prowess } = (this.asked.get(from) as { offer: Offer }).offer;
    if (!isYes) {
      this.decide(from, { number, goods: gives, outcome: "declined" });
      this.device.print(`You decline ${names.of(from)}'s ${kind}.`);
    } else if (kind === "trade") {
      this.pay(wants, gives);
      this.receive(gives);
      this.decide(from, { number, goods: wants, outcome: "traded" });
      this.device.print(`You give ${names.of(from)} ${describeGoods(wants)}, and get ${describeGoods(gives)}.`);
    } else {
      if (this.isOffering) throw new CommandError("A duel is for all your gold, so end your own offer first: cancel");
      const { hasChallengerWon, rounds } = fightDuel(prowess, prowessOf(saved.character), dice);
      const purse = hasChallengerWon ? saved.character.gold : gives.gold;
      addGold(saved.character, hasChallengerWon ? -purse : purse);
      const goods = hasChallengerWon ? { item: "" as const, gold: Math.min(MAX_GOLD, purse + gives.gold) } : NOTHING;
      this.decide(from, { number, goods, outcome: `${hasChallengerWon ? "won" : "lost"} ${rounds}` });
      this.tellDuel(names.of(from), !hasChallengerWon, rounds, purse);
    }
  }

  showOpen(): void {
    for (const [id, { kind, gives }] of this.device.saved.offers)
      this.device.print(
        `Put aside for a ${kind} with ${this.device.names.of(id)}, until their device answers: ${describeGoods(gives)}.`,
      );
  }

  tick(): void {
    for (const [id, asked] of this.asked) if (++asked.silentBeats > 2 * TIMEOUT_BEATS) this.asked.delete(id);
    const { saved, presence, group } = this.device;
    for (const [id, { address }] of saved.offers) {
      // The two players may no longer be in one group. A device accepts an offer only from a device that it knows, so
      // this device introduces itself first.
      if (address !== "" && !presence.members.has(id)) group.introduce(address);
      this.ages.set(id, (this.ages.get(id) ?? 0) + 1);
      if (this.ages.get(id) === OFFER_BEATS) this.withdraw(id);
      else this.sendOffer(id);
    }
  }

  private offer(name: string, kind: Offer["kind"], gives: Goods, wants: Goods): string {
    const { saved, names, presence } = this.device;
    const id = names.find(name, presence.at(saved.place), "else is on this tile");
    if (saved.offers.has(id))
      throw new CommandError(`Your last offer to ${names.of(id)} is still open. Wait for the answer, or type cancel.`);
    if (kind === "duel" && this.isOffering)
      throw new CommandError("A duel is for all your gold, so end your other offer first: cancel");
    this.pay(gives, wants);
    const partner = names.given(id);
    const prowess = prowessOf(saved.character);
    saved.offers.set(id, {
      number: ++saved.offersMade,
      kind,
      partner,
      address: saved.addresses.get(id) ?? "",
      gives,
      wants: { ...wants },
      prowess,
      isWithdrawn: false,
    });
    this.ages.delete(id);
    this.sendOffer(id);
    return id;
  }

  /** Takes goods from the player. Throws if it lacks them, or has no room for what it would get in return. */
  private pay({ item, gold }: Goods, inReturn: Goods): void {
    const { saved, pack } = this.device;
    if (gold > saved.character.gold)
      throw new CommandError(`That takes ${gold} gold, and you have ${saved.character.gold}. Monsters carry some.`);
    if (item !== "") pack.take(item);
    else if (inReturn.item !== "") pack.checkRoom();
    addGold(saved.character, -gold);
  }

  private receive({ item, gold }: Goods): void {
    const { character } = this.device.saved;
    if (item !== "") character.pack.push(item);
    addGold(character, gold);
  }

  private withdraw(id: string): void {
    const offer = this.device.saved.offers.get(id) as Offer;
    offer.isWithdrawn = true;
    this.sendOffer(id);
  }

  private sendOffer(to: string): void {
    const { number, kind, gives, wants, prowess, isWithdrawn } = this.device.saved.offers.get(to) as Offer;
    const { health, damage, armour, agility } = prowess;
    const terms = [gives.item, gives.gold, wants.item, wants.gold] as const;
    this.device.outbox.send(
      to,
      message("mud.offer", to, kind, number, ...terms, [health, damage, armour, agility], Number(isWithdrawn)),
    );
  }

  private decide(from: string, verdict: Verdict): void {
    this.asked.delete(from);
    this.device.saved.verdicts.set(from, { ...verdict, goods: { ...verdict.goods } });
    this.sendVerdict(from);
  }

  private sendVerdict(to: string): void {
    const { number, goods, outcome } = this.device.saved.verdicts.get(to) as Verdict;
    this.device.outbox.send(to, message("mud.verdict", number, to, goods.item, goods.gold, outcome));
  }

  private tellDuel(other: string, hasWon: boolean, rounds: number, gold: number): void {
    this.device.print(
      `After ${rounds} round${rounds === 1 ? "" : "s"}, ${hasWon ? `you beat ${other} and win` : `${other} beats you and takes your`} ${gold} gold.`,
    );
  }
}
