import type { InputMapper } from "../console/input-mapper.ts";

/** Longer than the gap between a keyboard's repeats, and shorter than a game's own wait before it repeats. */
const HOLD_MS = 110;
/** About the longest wait before a keyboard starts to repeat. */
const CARRY_MS = 600;
/** Fewer can be taps. */
const SURE_REPEATS = 3;

/**
 * Guesses releases for a terminal that tells only presses. A key counts as held while it repeats. A keyboard repeats only
 * its last key, so one that was repeating when another came stays held until the keyboard falls silent.
 */
export class KeyReleaseEstimator {
  private readonly inputMapper: InputMapper;
  private readonly held = new Map<string, { pressedAt: number; repeats: number; isCarried: boolean }>();
  private silentAt = 0;

  constructor(inputMapper: InputMapper) {
    this.inputMapper = inputMapper;
  }

  /** Returns false if the key means nothing here. */
  press(key: string, now: number): boolean {
    const { inputMapper, held } = this;
    this.expire(now);
    const repeats = held.get(key)?.isCarried === false ? (held.get(key)?.repeats as number) + 1 : 0;
    // Two quick taps look like a repeat, and a game must see both.
    inputMapper.release(key);
    if (!inputMapper.keyDown(key)) return false;
    const control = inputMapper.heldBy(key);
    for (const [other, hold] of held) {
      if (other === key) continue;
      // A trigger ends a move, as when it drops a piece.
      if (control === undefined || inputMapper.heldBy(other) === control) this.release(other);
      else hold.isCarried = hold.repeats >= SURE_REPEATS;
    }
    held.set(key, { pressedAt: now, repeats, isCarried: false });
    this.silentAt = now + (repeats > 0 ? HOLD_MS : CARRY_MS);
    return true;
  }

  expire(now: number): void {
    for (const [key, { pressedAt, isCarried }] of this.held)
      if (now >= (isCarried ? this.silentAt : pressedAt + HOLD_MS)) this.release(key);
  }

  private release(key: string): void {
    this.held.delete(key);
    this.inputMapper.release(key);
  }
}
