import type { Room, Sender, Thing } from "zstar";
import { BASES, distance, TEAMS, type Team } from "../rules/field.ts";
import { type Flag, type Report, type Snowman, TICK, type World } from "../rules/world.ts";
import { Figure } from "./figure.ts";
import { MESH } from "./meshes.ts";
import { PAINTS } from "./palette.ts";
import { buildScenery } from "./scenery.ts";
import { Snowballs } from "./snowballs.ts";
import { defineSounds, play } from "./sounds.ts";

/**
 * Shows the part of the scene that all players see. It reads the world and never changes it. `PlayerView` shows the
 * rest.
 */
export class SharedView {
  /** The figures, by their snowmen's ids. */
  readonly figures = new Map<number, Figure>();
  private readonly room: Room;
  private readonly flags: Record<Team, Thing>;
  private readonly snowballs: Snowballs;
  /**
   * The total of captures at the last tick. It starts at Infinity, so that a loaded game's old captures are not
   * celebrated.
   */
  private captures = Infinity;

  constructor(room: Room) {
    buildScenery(room);
    defineSounds(room);
    const flag = (team: Team): Thing => room.spawn({ mesh: MESH.flag, color: PAINTS[team], glow: 0.75 });
    this.room = room;
    this.flags = { red: flag("red"), blue: flag("blue") };
    this.snowballs = new Snowballs(room);
  }

  /** Makes the scene match the world. Call it once a tick. */
  show(world: World, listeners: Sender): void {
    for (const [id, figure] of this.figures) {
      if (world.snowmen.some((snowman) => snowman.id === id)) continue;
      figure.remove();
      this.figures.delete(id);
    }
    for (const snowman of world.snowmen) {
      const figure = this.figures.get(snowman.id) ?? new Figure(this.room, snowman);
      this.figures.set(snowman.id, figure);
      figure.update(snowman, world.tick);
    }
    for (const team of TEAMS) showFlag(this.flags[team], world.flags[team]);
    this.celebrate(world, listeners);
  }

  /** Shows or plays a short event that `show` cannot read from the world, such as a throw or a whistle. */
  react(world: World, report: Report, listeners: Sender): void {
    if (report[0] === "STARTGAME" || report[0] === "ENDGAME") play(listeners, "whistle");
    if (report[0] === "ATTACHOBJ") play(listeners, "grab");
    if (report[0] !== "ATTACKED") return;
    const find = (wanted: number): Snowman | undefined => world.snowmen.find(({ id }) => id === wanted);
    const thrower = find(report[1]);
    const target = find(report[2]);
    const isHit = report[3] > 0;
    if (thrower === undefined || target === undefined) return;
    this.figures.get(thrower.id)?.face(target);
    this.snowballs.throw(thrower, target, isHit);
    if (target.health === 0) play(listeners, "fall");
    else play(listeners, isHit ? "hit" : "miss");
  }

  private celebrate({ captures: { red, blue }, lastCapture }: World, listeners: Sender): void {
    if (red + blue > this.captures && lastCapture !== null) {
      this.snowballs.spray(BASES[lastCapture.team], 4, 18, PAINTS[lastCapture.team]);
      play(listeners, "capture");
    }
    this.captures = red + blue;
  }
}

/** Places a flag. A carried flag is held high, and a dropped one leans. */
function showFlag(thing: Thing, flag: Flag): void {
  const isHeld = flag.holder !== null;
  const place = { x: flag.x + (isHeld ? 1.2 : 0), y: flag.y };
  thing.smooth = distance({ x: thing.position.x, y: thing.position.z }, place) > 4 ? 0 : TICK;
  thing.position = { x: place.x, y: isHeld ? 1.6 : 0, z: place.y };
  thing.rotation.z = flag.returnAt === null ? 0 : 30;
}
