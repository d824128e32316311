import { direct, type Message } from "../../../protocol/message.ts";
import type { Vector } from "../../core/api/scene.ts";
import { clamp, type Gait, readGait } from "../../walk/gait.ts";
import { applyStep, clampPitch, MAX_STEP_MS, type Step, TURN_RATE, wrapHeading } from "../../walk/step.ts";
import type { Terrain } from "../../walk/terrain.ts";
import { type Body, isResting } from "../../walk/walk.ts";
import type { Layer } from "../console/layer.ts";

/** Where the client shows the player's eye (WALK-3). */
export interface EyePose {
  readonly id: number;
  readonly position: Vector;
  readonly rotation: Vector;
}

/** Steps that have gone unanswered for longer are not played again. */
const MAX_PENDING_MS = 3000;
const MAX_PENDING = 1024;
const MAX_SPEED = 1000;
/** A correction fades by the factor e in this time. A larger one is a move, and shows at once. */
const SMOOTHING = { ms: 80, metres: 1.5 };
/** A key turns slowly at first, so that a tap can aim. */
const TURN_RAMP = { ms: 300, start: 0.3 };

/** Walks a player's body in its client, ahead of the server (WALK-4). */
export class WalkPredictor {
  private readonly layer: Layer;
  private body: Body | undefined;
  private lastWalkAt: Message | undefined;
  private pending: Step[] = [];
  private number = 0;
  private moment = 0;
  private steppedAt: number | undefined;
  private turningMs = 0;
  /** How far the eye is from where it should be, after a correction. */
  private visualOffset: Vector = [0, 0, 0];

  constructor(layer: Layer) {
    this.layer = layer;
    layer.walkInput.beforeControl = () => this.body && this.send([0, 0, 0, 0]);
  }

  /** Once for each frame, which shows `moment` of the server's tracks. Undefined while there is no body. */
  advance(now: number, terrain: Terrain, moment: number): EyePose | undefined {
    const { scene, walkInput } = this.layer;
    const [values, lastWalkAt] = [scene.get("walk", 0, "body")?.values, scene.get("walk", 0, "place")];
    if (values === undefined || lastWalkAt === undefined) return undefined;
    const gait = readGait(values as never);
    // Whole milliseconds, whose sum keeps up with the clock.
    const milliseconds = clamp(Math.floor(now) - (this.steppedAt ?? now), 0, MAX_STEP_MS);
    [this.steppedAt, this.moment] = [Math.floor(now), moment];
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

  private reconcile(lastWalkAt: Message, terrain: Terrain, gait: Gait): Body {
    const [confirmed, position, velocity, grounded] = lastWalkAt.values as [number, Vector, Vector, number];
    const limited = velocity.map((component) => clamp(component, -MAX_SPEED, MAX_SPEED)) as unknown as Vector;
    const body: Body = { position, velocity: limited, isGrounded: grounded !== 0 };
    this.number = Math.max(this.number, confirmed);
    // A count that goes back is a new body's, which the steps so far were not meant for.
    const isNew = confirmed < ((this.lastWalkAt?.values[0] as number | undefined) ?? 0);
    this.pending = this.pending.filter(([number]) => number > confirmed && !isNew);
    for (const step of this.pending) applyStep(terrain, body, gait, step);
    const visualOffset = sum(sum(this.visualOffset, this.body?.position ?? body.position), body.position, -1);
    this.visualOffset = Math.hypot(...visualOffset) < SMOOTHING.metres ? visualOffset : [0, 0, 0];
    [this.body, this.lastWalkAt] = [body, lastWalkAt];
    return body;
  }

  /** Tells whether the head has moved. */
  private turn(milliseconds: number): boolean {
    const { scene, walkInput } = this.layer;
    const face = scene.get("walk", 0, "face");
    const isTurned = face !== walkInput.face && face !== undefined;
    if (isTurned) [walkInput.heading, walkInput.pitch] = face.values as [number, number];
    walkInput.face = face;
    const [[right, up], x, y] = [
      walkInput.takeLookDelta(),
      walkInput.take("generic.turn.x"),
      walkInput.take("generic.turn.y"),
    ];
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
    // With no server, nothing confirms a step, and nothing is on its way.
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
