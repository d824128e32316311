import type { Player, Room } from "zstar";
import { Avatar } from "zstar/walk";
import { HULL } from "../common/scenery.ts";
import { LEVEL } from "./level.ts";
import { Bot } from "./rules/bot.ts";
import { Fighter, GAIT } from "./rules/fighter.ts";
import { Match } from "./rules/match.ts";
import { EYE, PlayerView } from "./view/player-view.ts";
import { type MESSAGES, SharedView } from "./view/shared-view.ts";

/** What the arena keeps for each human player. A bot has only a `Fighter`. */
export interface Person {
  readonly player: Player;
  readonly fighter: Fighter;
  readonly avatar: Avatar;
  readonly view: PlayerView;
}

/**
 * Runs the match of one room. It adds and removes players and bots, ticks the rules, and passes their events to the
 * views. It is not stored, so a restart begins a new round.
 */
export class MatchController {
  readonly match: Match;
  readonly people = new Map<number, Person>();
  private readonly players = new Map<Fighter, Player>();
  private readonly bots: Bot[] = [];
  private readonly maxBots: number;
  private readonly sharedView: SharedView;

  constructor(room: Room<unknown, typeof MESSAGES>, seed: number, bots: number) {
    this.match = new Match(seed);
    this.maxBots = bots;
    this.sharedView = new SharedView(room, this.match, this.players);
    for (const player of room.players) this.admit(player);
  }

  admit(player: Player): void {
    const { match } = this;
    const avatar = new Avatar(player, LEVEL.terrain, { mesh: HULL, eye: EYE, position: [0, 0, 0], gait: GAIT });
    const fighter = new Fighter(match.freeSeat, player.name, avatar);
    this.people.set(player.id, { player, fighter, avatar, view: new PlayerView(player, match, fighter) });
    this.players.set(fighter, player);
    match.add(fighter);
    this.fillSeats();
    this.catchUp(player);
  }

  /**
   * Sends what the stored scene cannot give a player who has joined or resumed: the script, and the rockets in
   * mid-flight.
   */
  catchUp(player: Player): void {
    player.send("loadScript", "scripts/sparks.js");
    this.sharedView.projectiles.catchUp(player);
  }

  remove({ id }: Player): void {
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
    this.sharedView.tick();
    for (const { view } of this.people.values()) view.refresh();
  }

  /** Passes the events since the last call to the views. */
  publish(): void {
    for (const event of this.match.events.splice(0)) {
      this.sharedView.show(event);
      for (const { view } of this.people.values()) view.show(event);
    }
  }

  /** Adds or removes bots. Each player after the first takes a bot's place, and an empty room has no bots. */
  private fillSeats(): void {
    const { bots, match } = this;
    const wanted = this.people.size === 0 ? 0 : Math.max(0, this.maxBots + 1 - this.people.size);
    for (const bot of bots.splice(wanted)) match.remove(bot.fighter);
    while (bots.length < wanted) {
      const bot = new Bot(match);
      bots.push(bot);
      match.add(bot.fighter);
    }
    this.publish();
  }
}
