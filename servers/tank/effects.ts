import type { Room, Sender, Xyz } from "zstar";
import { Animator } from "./animator.ts";
import { WALL_HEIGHT } from "./arena.ts";
import { ahead, type Point } from "./geometry.ts";
import { MESH } from "./meshes.ts";
import { NIGHT, paintOf, type Rgb, rgba } from "./palette.ts";
import { LIGHT } from "./scenery.ts";
import { defineSounds, play, playAt } from "./sounds.ts";
import { SPLASH_RADIUS } from "./weapons.ts";
import type { GameEvent } from "./world.ts";

const CORE: Rgb = [1, 0.97, 0.75];
const FLAME: Rgb = [1, 0.55, 0.1];
const EMBER: Rgb = [0.7, 0.1, 0.03];
const FLASH_TICKS = 8;

const sized = (radius: number): Xyz => ({ x: radius, y: radius, z: radius });
const above = ({ x, z }: Point, y: number): Xyz => ({ x, y, z });

/** Shows a tick's events to all players, as explosions, flashes of light and sounds. */
export class Effects {
  private readonly room: Room;
  private readonly animator: Animator;
  private flash = { place: { x: 0, z: 0 }, ticksLeft: 1 };

  constructor(room: Room) {
    this.room = room;
    this.animator = new Animator(room);
    defineSounds(room);
  }

  tick(events: readonly GameEvent[]): void {
    this.animator.tick();
    // Sounds would queue up for a player who is away, and all play at once on its return.
    const listeners = this.room.except(...[...this.room.players].filter(({ away }) => away));
    for (const event of events) this.show(event, listeners);
    this.fadeFlash();
  }

  private show(event: GameEvent, listeners: Sender): void {
    switch (event.kind) {
      case "fired": {
        const { kind, from, heading } = event.shot;
        this.fireball(kind === "shell" ? ahead(from, heading, 1.4) : from, 0.6, 0.12);
        playAt(listeners, kind, from, 0.25);
        break;
      }
      case "burst":
        if (event.shot.kind === "mortar") this.explode(event.place, SPLASH_RADIUS);
        else this.fireball(event.place, 1, 0.28);
        playAt(listeners, event.shot.kind === "mortar" ? "blast" : "thud", event.place, 0.6);
        break;
      case "hit":
        playAt(listeners, "clang", event.tank, 0.5);
        break;
      case "destroyed":
        this.explode(event.tank, 3.6);
        this.scatter(event.tank, event.tank.heading, paintOf(event.tank).rgb);
        playAt(listeners, "wreck", event.tank, 1);
        break;
      case "won":
        play(listeners, "fanfare");
        break;
    }
  }

  private fireball(place: Point, radius: number, seconds: number, y = WALL_HEIGHT): void {
    this.animator.play(
      { mesh: MESH.ball, position: above(place, y), scale: sized(radius * 0.5), color: CORE, glow: 1 },
      { seconds: seconds * 0.3, scale: sized(radius), color: rgba(FLAME, 0.95) },
      { seconds: seconds * 0.7, scale: sized(radius * 1.2), color: rgba(EMBER, 0) },
    );
  }

  /** A cluster of fireballs, a shock wave and a scorch mark. */
  private explode(place: Point, radius: number): void {
    this.fireball(place, radius * 0.5, 0.9, 2.5);
    for (let lobe = 0; lobe < 5; lobe++) {
      this.fireball(
        ahead(place, lobe * 72 + place.x * 40, radius * 0.5),
        radius * (0.42 - lobe * 0.03),
        0.45 + lobe * 0.08,
      );
    }
    this.animator.play(
      { mesh: MESH.ring, position: above(place, 0.3), color: CORE, glow: 1 },
      { seconds: 0.4, scale: sized(radius * 1.6), color: rgba(FLAME, 0) },
    );
    this.animator.play(
      { mesh: MESH.disc, position: above(place, 0.06), scale: sized(radius * 0.6), color: rgba(NIGHT, 0.6) },
      { seconds: 6, color: rgba(NIGHT, 0) },
    );
    this.flash = { place: { x: place.x, z: place.z }, ticksLeft: FLASH_TICKS };
  }

  /** Throws out the pieces of a destroyed tank. */
  private scatter(place: Point, heading: number, paint: Rgb): void {
    for (let piece = 0; piece < 7; piece++) {
      const angle = heading + piece * 51;
      const reach = 4 + (piece % 3);
      this.animator.play(
        { mesh: MESH.box, position: above(place, 1), rotation: [angle, angle, 0], scale: sized(0.55), color: paint },
        { seconds: 0.24, position: above(ahead(place, angle, reach * 0.7), 4) },
        { seconds: 0.32, position: above(ahead(place, angle, reach), 0.3) },
        { seconds: 0.8, scale: sized(0) },
      );
    }
  }

  /**
   * Dims the light of the last explosion. All explosions share one light, since adding or removing a light is slow on a
   * GPU.
   */
  private fadeFlash(): void {
    const { flash } = this;
    if (flash.ticksLeft === 0) return;
    flash.ticksLeft--;
    const intensity = (6 * flash.ticksLeft) / FLASH_TICKS;
    this.room.send("light", LIGHT.flash, "point", FLAME, intensity, [flash.place.x, 4, flash.place.z], 16);
  }
}
