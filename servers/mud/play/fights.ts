import { roll } from "../../common/random.ts";
import type { Device } from "../device.ts";
import { type Handlers, message } from "../net/messages.ts";
import { TIMEOUT_BEATS } from "../net/presence.ts";
import { choose, Mistake } from "../words.ts";
import { MAX_RANK } from "../world/entries.ts";
import type { Change } from "../world/sheets.ts";
import type { Monster } from "../world/world.ts";
import { addGold, blow, fullHealthOf, levelOf, prowessOf } from "./character.ts";
import { MONSTERS, type MonsterKind } from "./monsters.ts";

const [ROUND_BEATS, HEALING_BEATS, PATIENCE_BEATS] = [2, 6, 3 * TIMEOUT_BEATS];

interface Fight {
  /** Tells it from the player's earlier fights with the same monster. */
  readonly id: number;
  readonly world: string;
  readonly monster: Monster;
  round: number;
  /** All the harm so far, so that a repeated blow counts once, and a new controller learns of the earlier ones. */
  dealt: number;
  /** Set while the controller has not answered it. */
  blow: number | undefined;
  isOn: boolean;
  waitedBeats: number;
}

/** The player's side of fights with monsters. The world's controller decides when one dies. */
export class Fights {
  private readonly device: Device;
  private fight: Fight | undefined;

  constructor(device: Device) {
    this.device = device;
    device.sheets.listeners.push((change) => change.key.startsWith("kill/") && this.onKill(change));
  }

  readonly on: Handlers = {
    "mud.struck": (_from, world, slot, life, round, left) => {
      const { fight, device } = this;
      if (
        !fight?.isOn ||
        fight.blow === undefined ||
        String([world, slot, life, round]) !==
          String([fight.world, fight.monster.slot, fight.monster.life, fight.round])
      )
        return;
      const { kind } = fight.monster;
      // The kill's own entry tells of the last blow.
      if (left === 0) return;
      device.print(
        fight.blow === 0
          ? `You miss the ${kind}.`
          : `You hit the ${kind} for ${fight.blow}. It has ${left} health left.`,
      );
      [fight.blow, fight.waitedBeats] = [undefined, 0];
      this.suffer(`The ${kind}`, blow(MONSTERS[kind], prowessOf(device.saved.character), device.dice));
    },
  };

  get isOn(): boolean {
    return this.fight?.isOn ?? false;
  }

  start(word: string): void {
    const { world, tile } = this.device.saved.place;
    const here = this.device.world().livingAt(tile);
    if (this.isOn) throw new Mistake("You are fighting already. Walk away to flee.");
    if (here.length === 0)
      throw new Mistake("There is no monster here; map shows them as M. To fight a player, type: duel NAME");
    const kind =
      word === "" ? here[0]?.kind : choose(word, [...new Set(here.map((one) => one.kind))], `fight ${here[0]?.kind}`);
    const monster = here.find((one) => one.kind === kind) as Monster;
    const id = Math.floor(roll(this.device.dice, 0, MAX_RANK));
    this.fight = { id, world, monster, round: 0, dealt: 0, blow: undefined, isOn: true, waitedBeats: 0 };
    this.device.print(`You attack the ${kind}. Walk away to flee.`);
    this.strike(this.fight, true);
  }

  /** Tells whether there was a fight. */
  stop(): boolean {
    const { isOn } = this;
    if (this.fight !== undefined) this.fight.isOn = false;
    return isOn;
  }

  suffer(attacker: string, damage: number): void {
    const { saved, travel } = this.device;
    const { character } = saved;
    const health = fullHealthOf(character) - character.wounds - damage;
    if (damage === 0) this.device.print(`${attacker} misses you.`);
    else if (health > 0) {
      character.wounds += damage;
      this.device.print(`${attacker} hits you for ${damage}. You have ${health} health left.`);
    } else {
      const lost = Math.floor(character.gold / 10);
      Object.assign(character, { wounds: 0, gold: character.gold - lost });
      this.stop();
      travel.sendHome(`${attacker} strikes you down. You wake at your bind spot, ${lost} gold poorer.`);
    }
  }

  tick(): void {
    const { fight, device } = this;
    const { character } = device.saved;
    if (!fight?.isOn) {
      if (character.wounds > 0 && device.beats % HEALING_BEATS === 0) character.wounds--;
      return;
    }
    const { slot, life, kind, tile } = fight.monster;
    if (++fight.waitedBeats > PATIENCE_BEATS && this.stop())
      device.print("This world's controller does not answer, so the fight ends. Try again later.");
    else if (
      device
        .world(fight.world)
        .livingAt(tile)
        .some((one) => one.slot === slot && one.life === life)
    )
      this.strike(fight, device.beats % ROUND_BEATS === 0);
    else if (this.stop()) device.print(`The ${kind} is gone.`);
  }

  private strike(fight: Fight, isDue: boolean): void {
    const { saved, dice, post, control } = this.device;
    if (fight.blow === undefined) {
      if (!isDue) return;
      fight.blow = blow(prowessOf(saved.character), MONSTERS[fight.monster.kind], dice);
      [fight.round, fight.dealt] = [fight.round + 1, fight.dealt + fight.blow];
      if (saved.character.chargedBlows > 0) saved.character.chargedBlows--;
    }
    post.to(
      control.of(fight.world),
      message("mud.strike", fight.world, fight.monster.slot, fight.monster.life, fight.round, fight.dealt, fight.id),
    );
  }

  /** The entry is the reward, so a kill counts however late the player hears of it, and for one player only. */
  private onKill({ sheet, key, before, after }: Change): void {
    const { saved, names } = this.device;
    const [slot, life] = key.split("/").slice(1).map(Number) as [number, number];
    const [killer = "", earlier] = [after, before].map((entry) => entry?.text.split(" ")[0]);
    const kind = (earlier === saved.id ? before : after)?.text.split(" ").at(-1) as MonsterKind;
    const { bounty } = MONSTERS[kind];
    const wasFought =
      this.fight?.world === sheet &&
      this.fight.monster.slot === slot &&
      this.fight.monster.life === life &&
      this.stop();
    if (killer === saved.id && (wasFought || life > (saved.trophies.get(`${sheet}/${slot}`) ?? -1))) {
      saved.trophies.set(`${sheet}/${slot}`, life);
      this.reward(1, bounty, `You kill the ${kind}, and find ${bounty} gold.`);
    } else if (earlier === saved.id && killer !== saved.id) {
      const loss = `The kill and its ${bounty} gold go to them.`;
      this.reward(
        -1,
        -bounty,
        `While the group was split, ${names.of(killer)} killed the same ${kind} in ${names.ofWorld(sheet)} as you. ${loss}`,
      );
    } else if (wasFought) this.device.print(`${names.of(killer)} has killed the ${kind}.`);
  }

  private reward(kills: number, gold: number, news: string): void {
    const { character } = this.device.saved;
    const level = levelOf(character);
    character.kills = Math.max(0, character.kills + kills);
    addGold(character, gold);
    this.device.print(levelOf(character) === level ? news : `${news} You are now level ${levelOf(character)}.`);
  }
}
