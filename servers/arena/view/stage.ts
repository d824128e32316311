// What all players see alike.
import type { Player, Room, Vector } from "zstar";
import type { Rgb } from "../../common/faces.ts";
import { COLORS, Figure } from "../../common/figure.ts";
import { LEVEL } from "../level.ts";
import type { Fighter } from "../rules/fighter.ts";
import type { Match, News } from "../rules/match.ts";
import { along, chestOf, distance } from "../rules/vectors.ts";
import { defineMeshes, meshFor } from "./meshes.ts";
import { Projectiles } from "./projectiles.ts";
import { defineSounds, playAt, type Sound } from "./sounds.ts";

export const MESSAGES = { "sparks.at": "[3f[3ff" } as const;

const FIRST_SUPPLY = 100;
/** Metres from one footstep to the next. */
const STRIDE = 2.2;
/** A player who comes late sees the supplies turn from the next such message on (SCENE-15). */
const SPIN = { seconds: 10, degreesASecond: 70 };

/** Two ids each, and small ones, which take one byte. */
export const figureIdOf = ({ seat }: Fighter): number => 2 + 2 * seat;
export const colorOf = ({ seat }: Fighter): Rgb => COLORS[seat % COLORS.length] as Rgb;

export class Stage {
  readonly projectiles: Projectiles;
  private readonly room: Room<unknown, typeof MESSAGES>;
  private readonly match: Match;
  private readonly players: ReadonlyMap<Fighter, Player>;
  private readonly figures = new Map<Fighter, { readonly figure: Figure; footprint: Vector }>();
  private readonly stocked: (boolean | undefined)[] = [];
  private spinsAt = 0;

  constructor(room: Stage["room"], match: Match, players: Stage["players"]) {
    [this.room, this.match, this.players] = [room, match, players];
    this.projectiles = new Projectiles(room, match);
    // What a room that has come from a store still shows of its last match.
    for (const id of room.scene.ids("object")) room.send("objectRemove", id as number);
    LEVEL.draw(room);
    defineMeshes(room);
    defineSounds(room);
    for (const [at, { supply, place }] of match.supplies.entries()) {
      room.send("object", FIRST_SUPPLY + at, meshFor(supply), along(place, [0, 1, 0], 0.8));
      room.send("objectMaterial", FIRST_SUPPLY + at, -1, 0.55);
    }
  }

  show(news: News): void {
    if (news.kind === "blast") {
      this.sound("blast", news.point);
      this.room.send("sparks.at", news.point, [1, 0.5, 0.1], 2);
      return;
    }
    const { fighter } = news;
    const { mover } = fighter;
    if (news.kind === "arrival" || news.kind === "departure") this.replaceFigure(fighter, news.kind === "arrival");
    else if (news.kind === "reload" || news.kind === "pickup") this.sound(news.kind, chestOf(mover.position));
    else if (news.kind === "shot") {
      this.sound(news.weapon, mover.eyes);
      if (news.weapon === "launcher") this.projectiles.tick();
      else this.projectiles.bullet(mover, news.to, this.match.paceOf(fighter));
    } else if (news.kind === "kill") {
      this.sound("fall", mover.eyes);
      this.room.send("sparks.at", chestOf(mover.position), colorOf(fighter), 0.6);
      this.room.send("objectTurn", figureIdOf(fighter), [86, 0, 0], 0.45);
    }
  }

  tick(): void {
    for (const [{ mover, isAlive }, shown] of this.figures) {
      shown.figure.place(mover, this.match.now);
      if (!isAlive || !mover.isGrounded || distance(shown.footprint, mover.position) < STRIDE) continue;
      shown.footprint = mover.position;
      this.sound("step", mover.position);
    }
    this.projectiles.tick();
    this.showSupplies();
  }

  /** A new one for each life, so that it does not glide from where it fell. */
  private replaceFigure(fighter: Fighter, isHere: boolean): void {
    this.figures.get(fighter)?.figure.remove();
    this.figures.delete(fighter);
    if (!isHere) return;
    const figure = new Figure(this.room, figureIdOf(fighter), colorOf(fighter), this.players.get(fighter));
    fighter.shown = figure.track;
    this.figures.set(fighter, { figure, footprint: fighter.mover.position });
  }

  private sound(sound: Sound, place: Vector): void {
    for (const [{ mover }, player] of this.players) playAt(player, sound, place, mover.eyes);
  }

  private showSupplies(): void {
    const { match, room, stocked } = this;
    const spins = match.now >= this.spinsAt;
    if (spins) this.spinsAt = match.now + 1000 * SPIN.seconds;
    for (const [at, { readyAt }] of match.supplies.entries()) {
      const size = readyAt <= match.now ? 1.4 : 0;
      if (stocked[at] !== size > 0) room.send("objectScale", FIRST_SUPPLY + at, [size, size, size], 0.2);
      stocked[at] = size > 0;
      if (spins)
        room.send(
          "objectTurn",
          FIRST_SUPPLY + at,
          [0, SPIN.degreesASecond * (this.spinsAt / 1000), 0],
          SPIN.seconds,
          1,
        );
    }
  }
}
