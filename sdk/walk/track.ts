import type { Sender } from "../core/api/room.ts";
import type { Pose } from "../scene/pose.ts";
import { PoseHistory } from "./pose-history.ts";
import { wrapHeading } from "./step.ts";

/** An object that moves by `objectTrack`. It remembers where it was shown, so that a hit can be judged as the shooter saw it. */
export class Track {
  /** The mesh that it is drawn with, from the next {@link update} on. */
  mesh: number;
  private readonly id: number;
  private readonly history = new PoseHistory();
  private lastSent = "";

  /** `id` is the object's. To move it at once, remove that object and make a new track. */
  constructor(id: number, mesh: number) {
    this.id = id;
    this.mesh = mesh;
  }

  /**
   * Call it in each tick. It sends a sample if the pose has changed by a centimetre or a degree. `moment` is the game's time
   * in milliseconds, such as its ticks times 50, and is the same for all of its tracks.
   */
  update(to: Pick<Sender, "send">, { position: [x, y, z], heading }: Pose, moment: number): void {
    const centimetres: [number, number, number] = [toInt32(100 * x), toInt32(100 * y), toInt32(100 * z)];
    const values = [this.id, this.mesh, centimetres, toInt32(wrapHeading(heading))] as const;
    if (String(values) === this.lastSent) return;
    to.send("objectTrack", ...values, toInt32(moment));
    this.history.add([...values, toInt32(moment)]);
    this.lastSent = String(values);
  }

  /** Where clients show it at a moment, within its last 128 samples. Undefined before the first {@link update}. */
  at(moment: number): Pose | undefined {
    return this.history.at(toInt32(moment));
  }
}

/** As an `i`. A game's time in milliseconds outgrows one in 25 days, and then wraps round. */
const toInt32 = (number: number): number => Math.round(number) | 0;
