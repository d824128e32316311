import type { Player } from "../core/api/room.ts";
import type { Vector } from "../core/api/scene.ts";
import { bodyValues, clamp, type Gait, gaitOf } from "./gait.ts";
import { SHOWN_DELAY_MS } from "./pose-history.ts";
import { applyStep, clampPitch, MAX_STEP_MS, type Step, TURN_RATE, wrapHeading } from "./step.ts";
import type { Terrain } from "./terrain.ts";
import { type Body, isResting, walk } from "./walk.ts";

/** How an {@link Avatar} starts. */
export interface AvatarOptions {
  /** The id of the mesh that has the terrain's triangles. -1 is the background. */
  readonly mesh: number;
  /** Of its feet. */
  readonly position: Vector;
  /** 0 by default. */
  readonly heading?: number;
  /** What differs from the usual. */
  readonly gait?: Partial<Gait>;
  /** The id of the object at its eyes, which only its own player has. 0 by default. */
  readonly eye?: number;
  /** The factor by which the terrain is larger than that mesh. 1 by default. */
  readonly scale?: number;
}

/** How far a client's steps can run ahead after a hitch, and how long a silent one hangs in the air (WALK-6). */
const SLACK_MS = 500;
/** A client's clock can be a little fast, and a busy server drops ticks. */
const TOLERANCE = 1.02;
const LINEAR = 1;

/** A player's body on the server. Its client predicts it, and the camera is at its eyes. */
export class Avatar implements Body {
  /** Of its feet. A game can set it, as it can the velocity. */
  position: Vector;
  /** Metres a second. */
  velocity: Vector = [0, 0, 0];
  /** False in the air. */
  isGrounded = false;
  /** Which way it looks, as a y angle. {@link face} sets it. */
  heading = 0;
  /** How far up it looks, in degrees. */
  pitch = 0;
  /** By the player's own word. Undefined until its first step. */
  private moment: number | undefined;
  private readonly player: Pick<Player, "send" | "control">;
  private readonly terrain: Terrain;
  private readonly ids: Record<"mesh" | "eye" | "scale", number>;
  private effectiveGait: Gait;
  /** Kept, so that what a small size has clamped comes back with a larger one. */
  private wantedGait: Partial<Gait>;
  /** Any other place is one that the game has set. */
  private walkedTo: Vector | undefined;
  private lastStep = 0;
  private creditMs = SLACK_MS;
  private silentMs = 0;
  private lastSent = { place: "", eye: "" };

  /** Sends the player its body. The game needs `WALK_CONTROLS`, and has to call {@link step} and {@link tick}. */
  constructor(player: Pick<Player, "send" | "control">, terrain: Terrain, options: AvatarOptions) {
    const { mesh, position, heading = 0, gait, eye = 0, scale = 1 } = options;
    [this.player, this.terrain, this.ids, this.position] = [player, terrain, { mesh, eye, scale }, position];
    [this.wantedGait, this.effectiveGait] = [{ ...gait }, gaitOf(gait)];
    player.send("walkBody", ...bodyValues(this.ids, this.effectiveGait));
    this.face(heading);
    this.sendChanges(0);
    player.send("cameraParent", eye);
  }

  /** Its size and how it moves. */
  get gait(): Gait {
    return this.effectiveGait;
  }

  /** Where it looks from. */
  get eyes(): Vector {
    const [x, y, z] = this.position;
    return [x, y + this.effectiveGait.eyes, z];
  }

  /** Whether its client sends steps. Until then, its controls move it. */
  get isPredicted(): boolean {
    return this.moment !== undefined;
  }

  /** The moment of the game's tracks that is on the player's screen, given the present one. It is at most `mostMs` ago. */
  momentSeen(now: number, mostMs = 500): number {
    // Moments wrap round, as an `i` does.
    return now - clamp(this.moment === undefined ? SHOWN_DELAY_MS : (now - this.moment) | 0, 0, mostMs);
  }

  /** Changes a part of its gait. Only a change is sent. */
  setGait(changes: Partial<Gait>): void {
    const gait = gaitOf({ ...this.wantedGait, ...changes });
    this.wantedGait = { ...this.wantedGait, ...changes };
    if (String(Object.values(gait)) === String(Object.values(this.effectiveGait))) return;
    this.effectiveGait = gait;
    this.player.send("walkBody", ...bodyValues(this.ids, gait));
  }

  /** Turns the player's head. */
  face(heading: number, pitch = 0): void {
    [this.heading, this.pitch] = [wrapHeading(heading), clampPitch(pitch)];
    this.player.send("walkFace", this.heading, this.pitch);
  }

  /** Puts it somewhere else, at rest. */
  place(position: Vector, heading?: number): void {
    Object.assign(this, { position, velocity: [0, 0, 0], isGrounded: false });
    if (heading !== undefined) this.face(heading);
    this.sendChanges(0);
  }

  /** Takes the body and the eye from the player, and frees its camera. Call nothing else afterwards. */
  remove(): void {
    this.player.send("walkRemove");
    this.player.send("cameraParent", -1);
    this.player.send("objectRemove", this.ids.eye);
  }

  /** Takes the values of a `walkStep`. Time that has not passed is left out. */
  step(...step: Step): void {
    const [number, wanted, , , , heading, pitch, moment] = step;
    const milliseconds = clamp(wanted, 0, Math.min(MAX_STEP_MS, this.creditMs));
    this.creditMs -= milliseconds;
    if (milliseconds > 0) this.silentMs = 0;
    [this.lastStep, this.heading, this.pitch, this.moment] = [number, wrapHeading(heading), clampPitch(pitch), moment];
    this.isGrounded &&= this.position === this.walkedTo;
    applyStep(this.terrain, this, this.effectiveGait, step, milliseconds);
    this.walkedTo = this.position;
  }

  /** Call it in each tick, after whatever else moves it. It tells the player where it is. */
  tick(seconds: number): void {
    this.creditMs = Math.min(SLACK_MS + 1000 * seconds, this.creditMs + TOLERANCE * 1000 * seconds);
    this.silentMs += 1000 * seconds;
    this.isGrounded &&= this.position === this.walkedTo;
    if (this.moment === undefined) this.followControls(seconds);
    else if (this.silentMs > SLACK_MS + 1000 * seconds && !isResting(this))
      walk(this.terrain, this, {}, seconds, this.effectiveGait);
    this.walkedTo = this.position;
    this.sendChanges(seconds);
  }

  /** WALK-2 */
  private followControls(seconds: number): void {
    const read = (name: string): number => this.player.control(`generic.${name}`) / 100;
    // Not wrapped, since `objectTurn` would go the long way round.
    this.heading -= read("turn.x") * TURN_RATE.heading * seconds;
    this.pitch = clampPitch(this.pitch + read("turn.y") * TURN_RATE.pitch * seconds);
    const intent = { forward: read("thrust"), sideways: read("strafe"), jump: read("jump") > 0, heading: this.heading };
    walk(this.terrain, this, intent, seconds, this.effectiveGait);
  }

  private sendChanges(seconds: number): void {
    const { player, lastStep, position, velocity, isGrounded, heading, pitch } = this;
    const now = { place: String([lastStep, position, velocity, isGrounded]), eye: String([position, heading, pitch]) };
    if (now.place !== this.lastSent.place) player.send("walkAt", lastStep, position, velocity, Number(isGrounded));
    if (now.eye !== this.lastSent.eye && this.moment === undefined) {
      player.send("objectMove", this.ids.eye, -1, this.eyes, seconds, LINEAR);
      player.send("objectTurn", this.ids.eye, [pitch, heading, 0], seconds, LINEAR);
    }
    this.lastSent = now;
  }
}
