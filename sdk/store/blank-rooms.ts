import { createHash } from "node:crypto";
import type { CompiledGame } from "../server/compile-game.ts";
import { copyState } from "../state/compare.ts";
import { isContainer } from "../state/path.ts";
import { Tracker } from "../state/tracker.ts";
import { encodeWhole } from "./graph.ts";

/**
 * Recognises a room in which nothing has happened: one whose state a new room would have too. A store need not keep it,
 * and so a client cannot fill the store by asking for new names. A state that starts at random is never blank, since its
 * players have seen something that would not come again.
 */
export class BlankRooms {
  private readonly game: CompiledGame;
  /** The digest of the state with which the last new room came out of `onCreate`. */
  private lastStart: string | undefined;
  /** The digest that two new rooms in a row have had, which shows that `onCreate` always gives it. */
  private usualStart: string | undefined;

  constructor(game: CompiledGame) {
    this.game = game;
  }

  /** Takes the state of a new room whose `onCreate` has just ended. */
  noteStart(state: unknown): void {
    if (this.usualStart !== undefined || this.game.hooks.onCreate === undefined) return;
    const digest = this.digestOf(state);
    if (digest === this.lastStart) this.usualStart = digest;
    this.lastStart = digest;
  }

  isBlank(room: string, state: unknown): boolean {
    const digest = this.digestOf(state);
    if (digest === this.usualStart) return true;
    try {
      return digest === this.digestOf(this.track(this.game.hooks.state?.(room)));
    } catch {
      // The game's `state` has failed, so a new room might not be possible at all.
      return false;
    }
  }

  /** Tracking rounds the numbers that have a precision, and marks the fields that are not stored. */
  private track(state: unknown): unknown {
    return isContainer(state) ? new Tracker().trackRoot(copyState(state), this.game.shape).face : state;
  }

  private digestOf(state: unknown): string {
    if (!isContainer(state) || !this.game.shape.isStored) return "";
    return createHash("sha256").update(encodeWhole(state)).digest("base64");
  }
}
