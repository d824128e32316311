import type { Player, Room, Vector } from "zstar";
import type { Rgb } from "../../common/faces.ts";
import { COLORS, Figure } from "../../common/figure.ts";
import { LEVEL } from "../level.ts";
import type { Fighter } from "../rules/fighter.ts";
import type { Match, MatchEvent } from "../rules/match.ts";
import { along, chestOf, distance } from "../rules/vectors.ts";
import { defineMeshes, meshFor } from "./meshes.ts";
import { Projectiles } from "./projectiles.ts";
import { defineSounds, playAt, type Sound } from "./sounds.ts";

/** The arena's one message of its own. The client script sparks.js handles it. */
export const MESSAGES = { "sparks.at": "[3f[3ff" } as const;

const FIRST_SUPPLY = 100;
/** Metres from one footstep to the next. */
const STRIDE = 2.2;
/**
 * How the supplies spin. Each gets one `objectTurn` message every `seconds` seconds. A client does not animate an
 * object that it has not drawn yet (SCENE-15), so a player who joins sees them spin only from the next message on.
 */
const SPIN = { seconds: 10, degreesASecond: 70 };

/** The first of a figure's two object ids. The ids are small, so that each takes one byte in the binary encoding. */
export const figureIdOf = ({ seat }: Fighter): number => 2 + 2 * seat;
export const colorOf = ({ seat }: Fighter): Rgb => COLORS[seat % COLORS.length] as Rgb;

/**
 * Shows the part of the match that all players see alike: the level, figures, supplies and projectiles. It also plays
 * the sounds that have a position. `PlayerView` shows the rest.
 */
export class SharedView {
  readonly projectiles: Projectiles;
  private readonly room: Room<unknown, typeof MESSAGES>;
  private readonly match: Match;
  private readonly players: ReadonlyMap<Fighter, Player>;
  private readonly figures = new Map<Fighter, { readonly figure: Figure; footprint: Vector }>();

  private spinsAt = 0;

  constructor(room: SharedView["room"], match: Match, players: SharedView["players"]) {
    this.room = room;
    this.match = match;
    this.players = players;
    this.projectiles = new Projectiles(room, match);
    LEVEL.draw(room);
    defineMeshes(room);
    defineSounds(room);
    for (const [at, { supply, place }] of match.supplies.entries()) {
      room.send("object", FIRST_SUPPLY + at, meshFor(supply), along(place, [0, 1, 0], 0.8));
      room.send("objectMaterial", FIRST_SUPPLY + at, -1, 0.55);
    }
  }

  show(event: MatchEvent): void {
    if (event.kind === "blast") {
      this.sound("blast", event.point);
      this.room.send("sparks.at", event.point, [1, 0.5, 0.1], 2);
      return;
    }
    const { fighter } = event;
    const { mover } = fighter;
    if (event.kind === "arrival" || event.kind === "departure") this.replaceFigure(fighter, event.kind === "arrival");
    else if (event.kind === "reload" || event.kind === "pickup") this.sound(event.kind, chestOf(mover.position));
    else if (event.kind === "shot") {
      this.sound(event.weapon, mover.eyes);
      if (event.weapon === "launcher") this.projectiles.tick();
      else this.projectiles.bullet(mover, event.to, this.match.paceOf(fighter));
    } else if (event.kind === "kill") {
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

  /**
   * Removes a fighter's figure, and makes a new one if `isHere`. A new figure does not glide from where the old one
   * fell.
   */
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
    const { match, room } = this;
    const spins = match.now >= this.spinsAt;
    if (spins) this.spinsAt = match.now + 1000 * SPIN.seconds;
    for (const [at, { readyAt }] of match.supplies.entries()) {
      const size = readyAt <= match.now ? 1.4 : 0;
      room.sendIfChanged("objectScale", FIRST_SUPPLY + at, [size, size, size], 0.2);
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
