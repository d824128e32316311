import { ticks } from "./time.ts";

export type Action = "left" | "right" | "down" | "turn" | "counterturn" | "drop" | "hold" | "pause" | "restart";

/** A pair of opposite keys, of which one can be held. */
export type Axis = "across" | "upright";

export const REPEAT_DELAY = ticks(0.18);
export const REPEAT_INTERVAL = ticks(0.04);

/**
 * The most actions in one tick. It is more than a person can press, with room for presses that the network delivers
 * together.
 */
export const MAX_ACTIONS = 16;

const REPEATING: ReadonlySet<Action> = new Set(["left", "right", "down"]);

/** Turns one player's presses and releases, whenever they come, into actions for each tick. */
export class Keys {
  private readonly held = new Map<Axis, { readonly action: Action; ticks: number }>();
  private pressed: Action[] = [];

  tap(action: Action): void {
    if (this.pressed.length < MAX_ACTIONS) this.pressed.push(action);
  }

  /** Starts to hold a key. The first press is recorded at once, since the key may be up again by the next tick. */
  hold(axis: Axis, action: Action): void {
    if (this.held.get(axis)?.action === action) return;
    this.held.set(axis, { action, ticks: 0 });
    this.tap(action);
  }

  release(axis: Axis): void {
    this.held.delete(axis);
  }

  releaseAll(): void {
    this.held.clear();
  }

  /** Returns the actions for this tick, including the repeats of held keys. Call it once a tick. */
  take(): Action[] {
    for (const key of this.held.values()) {
      const since = key.ticks++ - REPEAT_DELAY;
      if (REPEATING.has(key.action) && since >= 0 && since % REPEAT_INTERVAL === 0) this.tap(key.action);
    }
    const actions = this.pressed;
    this.pressed = [];
    return actions;
  }
}
