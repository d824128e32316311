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
  /** The position of the feet. */
  readonly position: Vector;
  /** The initial heading in degrees. The default is 0. */
  readonly heading?: number;
  /** The values of the gait that differ from the defaults. */
  readonly gait?: Partial<Gait>;
  /** The id of the object at the eyes, which only this player's scene has. The default is 0. */
  readonly eye?: number;
  /** The factor by which the terrain is larger than the mesh. The default is 1. */
  readonly scale?: number;
}

/**
 * This has two uses (WALK-6). It is the most unused time that a client may catch up on after a stall. It is also how
 * long the body of a client that has stopped sending steps hangs in the air before the server lets it fall.
 */
const SLACK_MS = 500;
/** A client may use slightly more time than has passed, because its clock can be fast and a busy server drops ticks. */
const TOLERANCE = 1.02;
const LINEAR = 1;

/**
 * A player's walking body on the server, with the camera at its eyes. The client predicts the body and sends each step
 * as a `walkStep`. The avatar applies the same steps, and reports the authoritative position back.
 *
 * @example
 * ```ts
 * // When a player joins:
 * const avatar = new Avatar(player, terrain, { mesh: 1, position: [0, 3, 0] });
 * // For each walkStep message of that player:
 * avatar.step(...values);
 * // In each tick:
 * avatar.tick(seconds);
 * ```
 */
export class Avatar implements Body {
  /** The position of the feet. A game may set it, and the velocity too. */
  position: Vector;
  /** The velocity in metres per second. */
  velocity: Vector = [0, 0, 0];
  /** Whether the body stands on the ground. */
  isGrounded = false;
  /** The view's rotation about the y axis, in degrees. Use {@link face} to set it. */
  heading = 0;
  /** How far the view is tilted up, in degrees. */
  pitch = 0;
  /** The server time on the player's screen, as the client claims it. Undefined until the first step. */
  private moment: number | undefined;
  private readonly player: Pick<Player, "send" | "control">;
  private readonly terrain: Terrain;
  private readonly ids: Record<"mesh" | "eye" | "scale", number>;
  private effectiveGait: Gait;
  /**
   * The gait as the game gave it, before clamping. A value that was clamped for a small body can then be restored when
   * the body grows.
   */
  private wantedGait: Partial<Gait>;
  /** The position after the last step or tick. If `position` is another array, the game has moved the body. */
  private walkedTo: Vector | undefined;
  private lastStep = 0;
  /**
   * How much more time the client's steps may use. Ticks add to it, so a client cannot walk faster than time passes.
   */
  private creditMs = SLACK_MS;
  private silentMs = 0;
  private lastSent = { place: "", eye: "" };

  /**
   * Creates the body and sends it to the player. The game must define `WALK_CONTROLS`, and must call {@link step} and
   * {@link tick}.
   *
   * @throws A `TypeError` with the code `invalid-argument` if a value of the gait is not a finite number.
   */
  constructor(player: Pick<Player, "send" | "control">, terrain: Terrain, options: AvatarOptions) {
    const { mesh, position, heading = 0, gait, eye = 0, scale = 1 } = options;
    this.player = player;
    this.terrain = terrain;
    this.ids = { mesh, eye, scale };
    this.position = position;
    this.wantedGait = { ...gait };
    this.effectiveGait = gaitOf(gait);
    player.send("walkBody", ...bodyValues(this.ids, this.effectiveGait));
    this.face(heading);
    this.sendChanges(0);
    player.send("cameraParent", eye);
  }

  /** The body's size and movement settings, with the defaults filled in. */
  get gait(): Gait {
    return this.effectiveGait;
  }

  /** The position of the eyes. */
  get eyes(): Vector {
    const [x, y, z] = this.position;
    return [x, y + this.effectiveGait.eyes, z];
  }

  /** Whether the client sends steps. Until it does, the server moves the body by the player's controls. */
  get isPredicted(): boolean {
    return this.moment !== undefined;
  }

  /**
   * Returns the game time at which the player's screen shows tracked objects, for lag compensation. `now` is the
   * current game time in milliseconds, and the result is at most `mostMs` earlier.
   */
  momentSeen(now: number, mostMs = 500): number {
    // Times on the wire are 32-bit integers that wrap round, so the difference is taken in 32 bits too.
    return now - clamp(this.moment === undefined ? SHOWN_DELAY_MS : (now - this.moment) | 0, 0, mostMs);
  }

  /**
   * Changes some values of the gait. The client is told only if the result differs.
   *
   * @throws A `TypeError` with the code `invalid-argument` if a value is not a finite number.
   */
  setGait(changes: Partial<Gait>): void {
    const gait = gaitOf({ ...this.wantedGait, ...changes });
    this.wantedGait = { ...this.wantedGait, ...changes };
    if (String(Object.values(gait)) === String(Object.values(this.effectiveGait))) return;
    this.effectiveGait = gait;
    this.player.send("walkBody", ...bodyValues(this.ids, gait));
  }

  /** Turns the player's head. */
  face(heading: number, pitch = 0): void {
    this.heading = wrapHeading(heading);
    this.pitch = clampPitch(pitch);
    this.player.send("walkFace", this.heading, this.pitch);
  }

  /** Teleports the body to a position, and stops it. */
  place(position: Vector, heading?: number): void {
    this.position = position;
    this.velocity = [0, 0, 0];
    this.isGrounded = false;
    if (heading !== undefined) this.face(heading);
    this.sendChanges(0);
  }

  /**
   * Removes the body and the eye from the player's scene, and detaches the camera. Do not use the avatar afterwards.
   */
  remove(): void {
    this.player.send("walkRemove");
    this.player.send("cameraParent", -1);
    this.player.send("objectRemove", this.ids.eye);
  }

  /** Applies the values of a `walkStep` message. A step is shortened if it claims more time than has passed. */
  step(...step: Step): void {
    const [number, wanted, , , , heading, pitch, moment] = step;
    const milliseconds = clamp(wanted, 0, Math.min(MAX_STEP_MS, this.creditMs));
    this.creditMs -= milliseconds;
    if (milliseconds > 0) this.silentMs = 0;
    this.lastStep = number;
    this.heading = wrapHeading(heading);
    this.pitch = clampPitch(pitch);
    this.moment = moment;
    this.isGrounded &&= this.position === this.walkedTo;
    applyStep(this.terrain, this, this.effectiveGait, step, milliseconds);
    this.walkedTo = this.position;
  }

  /**
   * Advances the avatar's time, and sends the player its position if that has changed. Call it in each tick, after all
   * other code that moves the body.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the body has to move, and its position, its velocity or
   * `seconds` is not finite.
   */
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

  /** Moves the body by the player's controls, for a client that sends no steps (WALK-2). */
  private followControls(seconds: number): void {
    const read = (name: string): number => this.player.control(`generic.${name}`) / 100;
    // The heading is not wrapped here, because `objectTurn` would then animate the long way round.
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
