import type { Player, Room } from "zstar";
import { Avatar } from "zstar/walk";
import { HULL } from "../common/scenery.ts";
import { LEVEL } from "./level.ts";
import { Bot } from "./rules/bot.ts";
import { Fighter, GAIT } from "./rules/fighter.ts";
import { Match } from "./rules/match.ts";
import { type MESSAGES, Stage } from "./view/stage.ts";
import { EYE, Visor } from "./view/visor.ts";

export interface Person {
  readonly player: Player;
  readonly fighter: Fighter;
  readonly avatar: Avatar;
  readonly visor: Visor;
}

/** A room's match, with who is in it and how it is shown. An instance is not stored, so a restart begins a new round. */
export class Venue {
  readonly match: Match;
  readonly people = new Map<number, Person>();
  private readonly players = new Map<Fighter, Player>();
  private readonly bots: Bot[] = [];
  private readonly mostBots: number;
  private readonly stage: Stage;

  constructor(room: Room<unknown, typeof MESSAGES>, seed: number, bots: number) {
    this.match = new Match(seed);
    this.mostBots = bots;
    this.stage = new Stage(room, this.match, this.players);
    for (const player of room.players) this.admit(player);
  }

  admit(player: Player): void {
    const { match } = this;
    const avatar = new Avatar(player, LEVEL.terrain, { mesh: HULL, eye: EYE, position: [0, 0, 0], gait: GAIT });
    const fighter = new Fighter(match.freeSeat, player.name, avatar);
    this.people.set(player.id, { player, fighter, avatar, visor: new Visor(player, match, fighter) });
    this.players.set(fighter, player);
    match.add(fighter);
    this.fillSeats();
    this.catchUp(player);
  }

  /** For a player who has come, or has come back. */
  catchUp(player: Player): void {
    player.send("loadScript", "scripts/sparks.js");
    this.stage.projectiles.catchUp(player);
  }

  dismiss({ id }: Player): void {
    const fighter = this.people.get(id)?.fighter;
    if (fighter === undefined) return;
    this.people.delete(id);
    this.players.delete(fighter);
    this.match.remove(fighter);
    this.fillSeats();
  }

  tick(seconds: number): void {
    this.match.tick(Math.round(1000 * seconds));
    for (const bot of this.bots) bot.tick(seconds);
    for (const { avatar } of this.people.values()) avatar.tick(seconds);
    this.publish();
    this.stage.tick();
    for (const { visor } of this.people.values()) visor.refresh();
  }

  /** Shows what has happened since the last call. */
  publish(): void {
    for (const news of this.match.news.splice(0)) {
      this.stage.show(news);
      for (const { visor } of this.people.values()) visor.show(news);
    }
  }

  /** Each player after the first takes a bot's place. */
  private fillSeats(): void {
    const { bots, match } = this;
    const wanted = this.people.size === 0 ? 0 : Math.max(0, this.mostBots + 1 - this.people.size);
    for (const bot of bots.splice(wanted)) match.remove(bot.fighter);
    while (bots.length < wanted) {
      const bot = new Bot(match);
      bots.push(bot);
      match.add(bot.fighter);
    }
    this.publish();
  }
}
