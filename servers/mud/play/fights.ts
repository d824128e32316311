import { roll } from "../../common/random.ts";
import type { Device } from "../device.ts";
import { type Handlers, message } from "../net/messages.ts";
import { TIMEOUT_BEATS } from "../net/presence.ts";
import { CommandError, choose } from "../words.ts";
import { MAX_RANK } from "../world/entries.ts";
import type { Change } from "../world/sheets.ts";
import type { Monster } from "../world/world.ts";
import { addGold, blow, fullHealthOf, levelOf, prowessOf } from "./character.ts";
import { MONSTERS, type MonsterKind } from "./monsters.ts";

const ROUND_BEATS = 2;
const HEALING_BEATS = 6;
const GIVE_UP_BEATS = 3 * TIMEOUT_BEATS;

interface Fight {
  /** A random number that tells this fight from the player's earlier fights with the same monster. */
  readonly id: number;
  readonly world: string;
  readonly monster: Monster;
  round: number;
  /**
   * The total damage so far. Each request carries the total, so a repeated blow counts once and a new controller learns
   * of earlier blows.
   */
  dealt: number;
  /** The damage of the last blow, until the controller has answered it. */
  blow: number | undefined;
  isOn: boolean;
  waitedBeats: number;
}

/**
 * The player's side of fights with monsters. Each blow is sent to the world's controller, the member whose device
 * decides the kills there. `MonsterReferee` on that device decides when a monster dies.
 */
export class Fights {
  private readonly device: Device;
  private fight: Fight | undefined;

  constructor(device: Device) {
    this.device = device;
    device.sheets.listeners.push((change) => {
      if (change.key.startsWith("kill/")) this.onKill(change);
    });
  }

  readonly on: Handlers = {
    "mud.struck": (_from, world, slot, life, round, left) => {
      const { fight, device } = this;
      if (!fight?.isOn || fight.blow === undefined) return;
      const { monster } = fight;
      if (world !== fight.world || slot !== monster.slot || life !== monster.life || round !== fight.round) return;
      const { kind } = monster;
      // `onKill` reports the last blow, when the kill's entry arrives.
      if (left === 0) return;
      device.print(
        fight.blow === 0
          ? `You miss the ${kind}.`
          : `You hit the ${kind} for ${fight.blow}. It has ${left} health left.`,
      );
      fight.blow = undefined;
      fight.waitedBeats = 0;
      this.suffer(`The ${kind}`, blow(MONSTERS[kind], prowessOf(device.saved.character), device.dice));
    },
  };

  get isOn(): boolean {
    return this.fight?.isOn ?? false;
  }

  start(word: string): void {
    const { world, tile } = this.device.saved.place;
    const here = this.device.world().livingAt(tile);
    if (this.isOn) throw new CommandError("You are fighting already. Walk away to flee.");
    if (here.length === 0)
      throw new CommandError("There is no monster here; map shows them as M. To fight a player, type: duel NAME");
    const kind =
      word === "" ? here[0]?.kind : choose(word, [...new Set(here.map((one) => one.kind))], `fight ${here[0]?.kind}`);
    const monster = here.find((one) => one.kind === kind) as Monster;
    const id = Math.floor(roll(this.device.dice, 0, MAX_RANK));
    this.fight = { id, world, monster, round: 0, dealt: 0, blow: undefined, isOn: true, waitedBeats: 0 };
    this.device.print(`You attack the ${kind}. Walk away to flee.`);
    this.strike(this.fight, true);
  }

  /** Ends the fight. Returns whether one was on. */
  stop(): boolean {
    const { isOn } = this;
    if (this.fight !== undefined) this.fight.isOn = false;
    return isOn;
  }

  /**
   * Wounds the player. A player with no health left loses a tenth of its gold, and wakes at its bind spot, which is the
   * centre of its own world.
   */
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
      character.wounds = 0;
      character.gold -= lost;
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
    const living = device.world(fight.world).livingAt(tile);
    fight.waitedBeats++;
    if (fight.waitedBeats > GIVE_UP_BEATS) {
      this.stop();
      device.print("This world's controller does not answer, so the fight ends. Try again later.");
    } else if (living.some((one) => one.slot === slot && one.life === life)) {
      this.strike(fight, device.beats % ROUND_BEATS === 0);
    } else {
      this.stop();
      device.print(`The ${kind} is gone.`);
    }
  }

  /** Sends the unanswered blow to the controller again, or else a new blow if one is due. */
  private strike(fight: Fight, isDue: boolean): void {
    const { saved, dice, outbox, control } = this.device;
    if (fight.blow === undefined) {
      if (!isDue) return;
      fight.blow = blow(prowessOf(saved.character), MONSTERS[fight.monster.kind], dice);
      fight.round += 1;
      fight.dealt += fight.blow;
      if (saved.character.chargedBlows > 0) saved.character.chargedBlows--;
    }
    outbox.send(
      control.of(fight.world),
      message("mud.strike", fight.world, fight.monster.slot, fight.monster.life, fight.round, fight.dealt, fight.id),
    );
  }

  /**
   * Gives or takes back the reward for a kill, when the kill's entry in the world's sheet changes. Only that entry
   * decides the reward. So a kill counts however late the player hears of it, and for one player only.
   */
  private onKill({ sheet, key, before, after }: Change): void {
    const { saved, names } = this.device;
    const [slot, life] = key.split("/").slice(1).map(Number) as [number, number];
    const [killer = "", earlier] = [after, before].map((entry) => entry?.text.split(" ")[0]);
    const kind = (earlier === saved.id ? before : after)?.text.split(" ").at(-1) as MonsterKind;
    const { bounty } = MONSTERS[kind];
    const { fight } = this;
    const isSameMonster = fight?.world === sheet && fight.monster.slot === slot && fight.monster.life === life;
    const wasFought = isSameMonster && this.isOn;
    if (wasFought) this.stop();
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
