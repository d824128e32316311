import type { ControlDeclaration } from "zstar";
import type { Point } from "./rules/field.ts";
import { bestTarget, flagOrder, stride } from "./rules/tactics.ts";
import type { Order, Snowman, World } from "./rules/world.ts";

export const CONTROLS = {
  "generic.turn.x": { description: "left/right", min: -1, max: 1, continuous: true },
  "generic.thrust": { description: "down/up", min: -1, max: 1, continuous: true },
  "generic.fire": { description: "throw", continuous: true },
} satisfies Record<string, ControlDeclaration>;

type ControlName = keyof typeof CONTROLS;

/** How far ahead of the snowman the keys aim. This is further than any one stride. */
const AHEAD_METRES = 10;

/** Turns one player's controls into the orders that a custom client would send as messages. */
export class ControlReader {
  /**
   * False until the player uses a control. While it is false, this reader gives no orders, not even to take the flag or
   * to score, because a custom client sends those itself.
   */
  private isInUse = false;
  /** The presses since the last tick, so that a key that is already up again still counts. */
  private readonly presses = new Map<string, number>();
  private keys = { x: 0, y: 0, isFiring: false };
  /** The direction keys as they were at the last walking order. */
  private course: Point = { x: 0, y: 0 };

  use(name: string, value: number): void {
    this.isInUse = true;
    if (value !== 0) this.presses.set(name, value);
  }

  /** Reads the keys for this tick. `held` gives the value that a control holds now. */
  read(held: (name: ControlName) => number): void {
    const value = (name: ControlName): number => held(name) || (this.presses.get(name) ?? 0);
    this.keys = { x: value("generic.turn.x"), y: -value("generic.thrust"), isFiring: value("generic.fire") !== 0 };
    this.presses.clear();
  }

  order(world: World, me: Snowman): Order | undefined {
    return this.isInUse ? (flagOrder(world, me) ?? this.throwOrder(world, me) ?? this.walkOrder(me)) : undefined;
  }

  private throwOrder(world: World, me: Snowman): Order | undefined {
    const target = this.keys.isFiring && world.tick >= me.throwAt ? bestTarget(world, me) : undefined;
    return target && { kind: "ATTACK", at: me, id: target.id };
  }

  private walkOrder(me: Snowman): Order | undefined {
    const { x, y } = this.keys;
    const hasTurned = x !== this.course.x || y !== this.course.y;
    this.course = { x, y };
    if (!hasTurned && me.target !== null) return undefined;
    const halt: Order | undefined = me.target === null ? undefined : { kind: "MOVEME", at: me, to: me };
    return stride(me, { x: me.x + x * AHEAD_METRES, y: me.y + y * AHEAD_METRES }) ?? halt;
  }
}
