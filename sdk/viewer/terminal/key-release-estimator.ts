import type { InputMapper } from "../console/input-mapper.ts";

/**
 * How long a key counts as held after a press. This is longer than the gap between a keyboard's repeats, and shorter
 * than the delay before a game starts to repeat an action.
 */
const HOLD_MS = 110;
/** About the longest delay before a keyboard starts to repeat a key. */
const CARRY_MS = 600;
/** A key is surely held after this many repeats. Fewer could be quick taps. */
const SURE_REPEATS = 3;

/**
 * Estimates key releases for a terminal that reports only presses. A key counts as held while it repeats. A keyboard
 * repeats only the last key pressed, so a key that was repeating when another was pressed is "carried": it stays held
 * until no more key presses arrive.
 */
export class KeyReleaseEstimator {
  private readonly inputMapper: InputMapper;
  private readonly held = new Map<string, { pressedAt: number; repeats: number; isCarried: boolean }>();
  private silentAt = 0;

  constructor(inputMapper: InputMapper) {
    this.inputMapper = inputMapper;
  }

  /** Handles a key press. Returns false if no action has the key. */
  press(key: string, now: number): boolean {
    const { inputMapper, held } = this;
    this.expire(now);
    const repeats = held.get(key)?.isCarried === false ? (held.get(key)?.repeats as number) + 1 : 0;
    // The key is released first, because two quick taps look like a repeat and the game must see both.
    inputMapper.release(key);
    if (!inputMapper.keyDown(key)) return false;
    const control = inputMapper.heldBy(key);
    for (const [other, hold] of held) {
      if (other === key) continue;
      // A one-shot action, such as dropping a piece, ends all held moves. So does another key for the same control.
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
