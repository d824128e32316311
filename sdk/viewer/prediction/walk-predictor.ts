import { direct, type Message } from "../../../protocol/message.ts";
import type { Vector } from "../../core/api/scene.ts";
import { clamp, type Gait, readGait } from "../../walk/gait.ts";
import { applyStep, clampPitch, MAX_STEP_MS, type Step, TURN_RATE, wrapHeading } from "../../walk/step.ts";
import type { Terrain } from "../../walk/terrain.ts";
import { type Body, isResting } from "../../walk/walk.ts";
import type { Layer } from "../console/layer.ts";

/** The predicted pose of the object at the player's eyes (WALK-3). */
export interface EyePose {
  readonly id: number;
  readonly position: Vector;
  readonly rotation: Vector;
}

/** The longest total duration of the unconfirmed steps that are kept for replay. Beyond it, the oldest are dropped. */
const MAX_PENDING_MS = 3000;
/** The most unconfirmed steps that are kept for replay. Beyond it, the oldest are dropped. */
const MAX_PENDING = 1024;
const MAX_SPEED = 1000;
/**
 * A correction of the predicted position is shown gradually: the remaining offset shrinks by the factor e every `ms`
 * milliseconds. A correction of more than `metres` counts as a teleport, and is shown at once.
 */
const SMOOTHING = { ms: 80, metres: 1.5 };
/** Turning by key starts at a fraction of full speed, so that a short tap can aim precisely. */
const TURN_RAMP = { ms: 300, start: 0.3 };

/**
 * Client-side prediction for a walking player (WALK-4). In each frame it turns the player's input into a step, applies
 * the step to a local copy of the body, and sends it to the server, whose `Avatar` applies the same step. When a
 * `walkAt` arrives, it restarts from the server's position and replays the unconfirmed steps.
 */
export class WalkPredictor {
  private readonly layer: Layer;
  private body: Body | undefined;
  private lastWalkAt: Message | undefined;
  private pending: Step[] = [];
  private number = 0;
  private moment = 0;
  private steppedAt: number | undefined;
  private turningMs = 0;
  /** The offset of the shown eye from the predicted one. It hides a correction, and decays to zero. */
  private visualOffset: Vector = [0, 0, 0];

  constructor(layer: Layer) {
    this.layer = layer;
    layer.walkInput.beforeControl = () => {
      if (this.body !== undefined) this.send([0, 0, 0, 0]);
    };
  }

  /**
   * Predicts one frame, and returns the eye's pose, or undefined if the player has no body. `moment` is the server time
   * at which this frame shows tracked objects.
   */
  advance(now: number, terrain: Terrain, moment: number): EyePose | undefined {
    const { scene, walkInput } = this.layer;
    const values = scene.get("walk", 0, "body")?.values;
    const lastWalkAt = scene.get("walk", 0, "place");
    if (values === undefined || lastWalkAt === undefined) return undefined;
    const gait = readGait(values as never);
    // A step lasts a whole number of milliseconds. The clock is rounded down before the subtraction and not after it,
    // so that rounding errors do not add up.
    const milliseconds = clamp(Math.floor(now) - (this.steppedAt ?? now), 0, MAX_STEP_MS);
    this.steppedAt = Math.floor(now);
    this.moment = moment;
    const body =
      lastWalkAt === this.lastWalkAt && this.body !== undefined ? this.body : this.reconcile(lastWalkAt, terrain, gait);

    const hasTurned = this.turn(milliseconds);
    const [forward = 0, sideways = 0, jump = 0] = ["thrust", "strafe", "jump"].map((name) =>
      walkInput.take(`generic.${name}`),
    );
    const isBusy = hasTurned || forward !== 0 || sideways !== 0 || jump > 0 || walkInput.holding.length > 0;
    if ((isBusy || !isResting(body)) && !this.layer.owner?.away) {
      const step = this.send([milliseconds, Math.round(100 * forward), Math.round(100 * sideways), Number(jump > 0)]);
      applyStep(terrain, body, gait, step);
    }

    const decay = Math.hypot(...this.visualOffset) < 0.001 ? 0 : Math.exp(-milliseconds / SMOOTHING.ms);
    this.visualOffset = [decay * this.visualOffset[0], decay * this.visualOffset[1], decay * this.visualOffset[2]];
    const [x, y, z] = sum(body.position, this.visualOffset);
    return {
      id: values[1] as number,
      position: [x, y + gait.eyes, z],
      rotation: [walkInput.pitch, walkInput.heading, 0],
    };
  }

  stop(): void {
    this.layer.walkInput.beforeControl = undefined;
  }

  /** Rebuilds the body from the server's `walkAt`, and replays the steps that the server has not confirmed yet. */
  private reconcile(lastWalkAt: Message, terrain: Terrain, gait: Gait): Body {
    const [confirmed, position, velocity, grounded] = lastWalkAt.values as [number, Vector, Vector, number];
    const limited = velocity.map((component) => clamp(component, -MAX_SPEED, MAX_SPEED)) as unknown as Vector;
    const body: Body = { position, velocity: limited, isGrounded: grounded !== 0 };
    this.number = Math.max(this.number, confirmed);
    // If the confirmed step number goes back, the server has made a new body. The pending steps were for the old body,
    // so they are dropped.
    const isNew = confirmed < ((this.lastWalkAt?.values[0] as number | undefined) ?? 0);
    this.pending = this.pending.filter(([number]) => number > confirmed && !isNew);
    for (const step of this.pending) applyStep(terrain, body, gait, step);
    const visualOffset = sum(sum(this.visualOffset, this.body?.position ?? body.position), body.position, -1);
    this.visualOffset = Math.hypot(...visualOffset) < SMOOTHING.metres ? visualOffset : [0, 0, 0];
    this.body = body;
    this.lastWalkAt = lastWalkAt;
    return body;
  }

  /** Applies the turning input and any new `walkFace`, and returns whether the view direction has changed. */
  private turn(milliseconds: number): boolean {
    const { scene, walkInput } = this.layer;
    const face = scene.get("walk", 0, "face");
    const isTurned = face !== walkInput.face && face !== undefined;
    if (isTurned) {
      walkInput.heading = face.values[0] as number;
      walkInput.pitch = face.values[1] as number;
    }
    walkInput.face = face;
    const [right, up] = walkInput.takeLookDelta();
    const x = walkInput.take("generic.turn.x");
    const y = walkInput.take("generic.turn.y");
    this.turningMs = x === 0 && y === 0 ? 0 : this.turningMs + milliseconds;
    const seconds = (milliseconds / 1000) * Math.min(1, TURN_RAMP.start + this.turningMs / TURN_RAMP.ms);
    walkInput.heading = wrapHeading(walkInput.heading - right - x * TURN_RATE.heading * seconds);
    walkInput.pitch = clampPitch(walkInput.pitch + up + y * TURN_RATE.pitch * seconds);
    return isTurned || right !== 0 || up !== 0 || x !== 0 || y !== 0;
  }

  private send(action: [milliseconds: number, forward: number, sideways: number, jump: number]): Step {
    const { walkInput, owner } = this.layer;
    this.number = (this.number + 1) | 0;
    const step: Step = [this.number, ...action, walkInput.heading, walkInput.pitch, this.moment];
    // Without a server, as in the walk demo, no step is ever confirmed, so none is kept.
    if (owner !== undefined) this.pending.push(step);
    let total = this.pending.reduce((all, [, milliseconds]) => all + milliseconds, 0);
    while (total > MAX_PENDING_MS || this.pending.length > MAX_PENDING) total -= (this.pending.shift() as Step)[1];
    owner?.sendMessage(direct("walkStep", "iiiiiffi", step));
    return step;
  }
}

const sum = (one: Vector, other: Vector, sign = 1): Vector => [
  one[0] + sign * other[0],
  one[1] + sign * other[1],
  one[2] + sign * other[2],
];
