import { createHash } from "node:crypto";
import { copyState } from "../../state/compare.ts";
import { isContainer } from "../../state/path.ts";
import { Tracker } from "../../state/tracking/tracker.ts";
import type { CompiledGame } from "../compile-game.ts";
import { encodeWhole } from "./graph.ts";

/** How often a game's `state` is called before the first of its rooms is deleted. */
const FIRST_SAMPLES = 24;

/**
 * Recognises a room in which nothing has happened, so that a client cannot fill the store by asking for new names. Such a
 * room has the state that `state` makes, both after its first `onCreate` and now. Loading it would run `onCreate` on the
 * same state as making it anew does, and so only `room.wasLoaded` can tell the two apart.
 */
export class BlankRooms {
  private readonly game: CompiledGame;
  /** Whether `state` has given the same each time for one name. Undefined until a room could be deleted. */
  private isRepeatable: boolean | undefined;

  constructor(game: CompiledGame) {
    this.game = game;
  }

  /** `start` is the digest of the state with which the room came out of its first `onCreate`. */
  isBlank(room: string, state: unknown, start: string): boolean {
    if (this.isRepeatable === false || this.digestOf(state) !== start) return false;
    const sample = (): string => this.digestOf(this.track(this.game.hooks.state?.(room)));
    try {
      if (sample() !== start) return false;
      // A `state` that picks one of a few starts at random can have given the same twice.
      this.isRepeatable ??= Array.from({ length: FIRST_SAMPLES }).every(() => sample() === start);
      return this.isRepeatable;
    } catch {
      // The game's `state` has failed, so a new room might not be possible at all.
      return false;
    }
  }

  digestOf(state: unknown): string {
    if (!isContainer(state) || !this.game.shape.isStored) return "";
    return createHash("sha256").update(encodeWhole(state)).digest("base64");
  }

  /** Tracking rounds the numbers that have a precision, and marks the fields that are not stored. */
  private track(state: unknown): unknown {
    return isContainer(state) ? new Tracker().trackRoot(copyState(state), this.game.shape).container : state;
  }
}
