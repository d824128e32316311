import type { Sender } from "../core/api/room.ts";
import type { Pose } from "../scene/pose.ts";
import { PoseHistory } from "./pose-history.ts";
import { wrapHeading } from "./step.ts";

/**
 * An object that the server moves with `objectTrack` messages. The track remembers where clients showed the object, so
 * that a hit can be judged as the shooter saw it (lag compensation).
 *
 * @example
 * ```ts
 * const track = new Track(player.id, PERSON_MESH);
 * // In each tick, where `now` is the game time in milliseconds:
 * track.update(room, avatar, now);
 * // When another player shoots:
 * const pose = track.at(shooter.momentSeen(now));
 * ```
 */
export class Track {
  /** The mesh that the object is drawn with. A change takes effect at the next {@link update}. */
  mesh: number;
  private readonly id: number;
  private readonly history = new PoseHistory();
  private lastSent = "";

  /** `id` is the object's id. To teleport the object, remove it and make a new track. */
  constructor(id: number, mesh: number) {
    this.id = id;
    this.mesh = mesh;
  }

  /**
   * Sends a sample if the pose, rounded to centimetres and degrees, has changed. Call it in each tick. `moment` is the
   * game time in milliseconds, such as the tick count times 50, and must be the same for all tracks of a game.
   */
  update(to: Pick<Sender, "send">, { position: [x, y, z], heading }: Pose, moment: number): void {
    const centimetres: [number, number, number] = [toInt32(100 * x), toInt32(100 * y), toInt32(100 * z)];
    const values = [this.id, this.mesh, centimetres, toInt32(wrapHeading(heading))] as const;
    if (String(values) === this.lastSent) return;
    to.send("objectTrack", ...values, toInt32(moment));
    this.history.add([...values, toInt32(moment)]);
    this.lastSent = String(values);
  }

  /**
   * Returns the pose that clients show at a game time, from the last 128 samples. The result is undefined before the
   * first {@link update}.
   */
  at(moment: number): Pose | undefined {
    return this.history.at(toInt32(moment));
  }
}

/**
 * Rounds to a 32-bit integer, as on the wire. A game time in milliseconds outgrows that in 25 days, and wraps round.
 */
const toInt32 = (number: number): number => Math.round(number) | 0;
