import { createHash } from "node:crypto";
import { describeClass } from "../../state/classes.ts";
import { copyState } from "../../state/compare.ts";
import { isContainer } from "../../state/path.ts";
import { Tracker } from "../../state/tracking/tracker.ts";
import type { CompiledGame } from "../compile-game.ts";
import { newState } from "../new-state.ts";
import { NO_CLASSES } from "./class-table.ts";
import { encodeWhole } from "./graph.ts";

/** A digest is never decoded, so it can name a class that is not known. */
const ANY_CLASS = { ...NO_CLASSES, nameOf: describeClass };

/**
 * Before a game's first blank room is deleted, its `state` is called this many times, to see whether it always gives
 * the same result.
 */
const FIRST_SAMPLES = 24;

/**
 * Recognises a blank room, one in which nothing has happened. `StoredRoom` deletes such a room when it is unloaded, so
 * that a client cannot fill the store by asking for new names.
 *
 * A room is blank if its state equals a fresh result of the game's `state` function, both now and just after its first
 * `onCreate`. Loading that room and creating it anew run `onCreate` on equal states, so only `room.wasLoaded` could
 * tell them apart.
 */
export class BlankRooms {
  private readonly game: CompiledGame;
  /**
   * Whether the game's `state` gives the same result each time for one name. Undefined until the first room looks
   * blank.
   */
  private isRepeatable: boolean | undefined;

  constructor(game: CompiledGame) {
    this.game = game;
  }

  /** `startDigest` is the digest of the state that the room had after its first `onCreate`. */
  isBlank(room: string, state: unknown, startDigest: string): boolean {
    if (this.isRepeatable === false || this.digestOf(state) !== startDigest) return false;
    const sample = (): string => this.digestOf(this.track(newState(this.game, room)));
    try {
      if (sample() !== startDigest) return false;
      // One sample is not enough, because a `state` that picks one of a few results at random can match by chance.
      this.isRepeatable ??= Array.from({ length: FIRST_SAMPLES }).every(() => sample() === startDigest);
      return this.isRepeatable;
    } catch {
      // The game's `state` has failed, so the room is kept: it might be impossible to create it again.
      return false;
    }
  }

  digestOf(state: unknown): string {
    if (!isContainer(state) || !this.game.shape.isStored) return "";
    return createHash("sha256").update(encodeWhole(state, ANY_CLASS)).digest("base64");
  }

  /**
   * Makes a new state comparable with a room's. Tracking marks the fields that are not stored.
   */
  private track(state: unknown): unknown {
    if (!isContainer(state)) return state;
    return new Tracker().addRoot(copyState(state), this.game.shape, "state").container;
  }
}
