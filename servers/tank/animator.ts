import type { Room, Thing, ThingOptions } from "zstar";
import { TICK, ticksIn } from "./world.ts";

/**
 * The values that a thing glides to next. Clients do the gliding, so a long frame costs no more messages than a short
 * one.
 */
export type Frame = { readonly seconds: number } & Partial<Pick<Thing, "position" | "scale" | "color">>;

interface Animation {
  readonly thing: Thing;
  readonly frames: Frame[];
  ticksLeft: number;
}

/** Plays short-lived things through their frames, and then removes them. */
export class Animator {
  private readonly room: Room;
  private readonly playing = new Set<Animation>();

  constructor(room: Room) {
    this.room = room;
  }

  /**
   * Spawns a thing and plays its frames. They start with the next tick, because a client does not animate an object
   * that it has not drawn yet (SCENE-15).
   */
  play(start: ThingOptions, ...frames: Frame[]): void {
    this.playing.add({ thing: this.room.spawn(start), frames, ticksLeft: 1 });
  }

  tick(): void {
    for (const animation of this.playing) {
      animation.ticksLeft--;
      if (animation.ticksLeft > 0) continue;
      const frame = animation.frames.shift();
      if (frame === undefined) {
        this.room.despawn(animation.thing);
        this.playing.delete(animation);
      } else {
        const { seconds, ...changes } = frame;
        animation.ticksLeft = ticksIn(seconds);
        Object.assign(animation.thing, changes, { smooth: animation.ticksLeft * TICK });
      }
    }
  }
}
