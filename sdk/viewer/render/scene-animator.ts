import { Euler, MathUtils, Matrix4, Quaternion, Vector3 } from "three";
import type { Message } from "../../../protocol/message.ts";
import type { Pose } from "../../scene/pose.ts";
import { PoseHistory } from "../../walk/pose-history.ts";
import type { Layer } from "../console/layer.ts";
import { InterpolationClock } from "../prediction/interpolation-clock.ts";
import type { EyePose } from "../prediction/walk-predictor.ts";
import { constant, flight, type Motion, tween } from "./tween.ts";

const ZERO = constant([0, 0, 0]);
const ONE = constant([1, 1, 1]);
const WHITE = constant([1, 1, 1, 1]);
/** The camera before any `camera` message: three numbers of position, three of rotation, and the field of view. */
const DEFAULT_VIEW = constant([0, 0, 0, 0, 0, 0, 60]);
/** Limits the depth of a chain of parents, so that `locate` cannot overflow the stack. */
const MAX_ANCESTORS = 256;

/** One object of a scene, with the motions that give its position, rotation, scale and colour at any time. */
export class AnimatedObject {
  mesh = -1;
  texture = -1;
  glow = 0;
  parent = -1;
  position: Motion | undefined;
  /**
   * The samples from `objectTrack` messages. While this field is set, the samples place the object and `position` is
   * ignored.
   */
  history: PoseHistory | undefined;
  rotation = ZERO;
  scale = ONE;
  color = WHITE;
  readonly world = new Matrix4();
  /** The number of the last frame in which the animator tried to place this object. */
  frame = 0;
  /** Whether the object had a position in that frame. If so, `world` is its transform. */
  isPlaced = false;
}

export interface CameraView {
  /** The transform from camera space to world space. */
  readonly world: Matrix4;
  readonly fieldOfView: number;
}

const position = new Vector3();
const scale = new Vector3();
const quaternion = new Quaternion();
const angles = new Euler();

function compose(
  target: Matrix4,
  place: readonly number[],
  [x = 0, y = 0, z = 0]: readonly number[],
  size: readonly number[],
): Matrix4 {
  quaternion.setFromEuler(angles.set(x * MathUtils.DEG2RAD, y * MathUtils.DEG2RAD, z * MathUtils.DEG2RAD, "YXZ"));
  return target.compose(position.fromArray(place), quaternion, scale.fromArray(size));
}

/**
 * Animates a layer's scene. The scene holds only the latest messages, and this class computes where the objects and the
 * camera are at each moment between them. `RenderLayer` owns one, and a renderer calls `place` and then `view` for each
 * frame.
 */
export class SceneAnimator {
  readonly stop: () => void;
  /** The objects that have a position in the current frame. */
  placed: AnimatedObject[] = [];
  private readonly layer: Layer;
  private readonly objects = new Map<number, AnimatedObject>();
  private readonly clock = new InterpolationClock();
  private eye: EyePose | undefined;
  private camera = DEFAULT_VIEW;
  private hasShownCamera = false;
  private frame = 0;
  private isDirty = true;
  private restsAt = 0;
  private shownAt = Number.NEGATIVE_INFINITY;

  constructor(layer: Layer, now: () => number) {
    this.layer = layer;
    for (const message of layer.scene.messages()) this.apply(message, now());
    this.stop = layer.messages.add((message) => this.apply(message, now()));
  }

  /** Whether a frame could differ from the last. */
  get isStale(): boolean {
    return this.isDirty || this.shownAt < this.restsAt;
  }

  /** The server time at which tracked objects are shown, in milliseconds. */
  get moment(): number {
    return this.clock.moment;
  }

  /** Chooses the server time that the next frame shows. */
  advance(now: number): void {
    const { moment } = this;
    this.clock.advance(now);
    this.isDirty ||= this.moment !== moment;
  }

  /** Sets the predicted pose of the player's eye, which overrides the server's messages for that object (WALK-3). */
  setEye(eye: EyePose | undefined): void {
    this.isDirty ||= JSON.stringify(eye) !== JSON.stringify(this.eye);
    this.eye = eye;
    if (eye !== undefined && !this.objects.has(eye.id)) this.objects.set(eye.id, new AnimatedObject());
  }

  /** Computes the world transform of every object for a new frame. */
  place(now: number): void {
    this.frame++;
    this.isDirty = false;
    this.shownAt = now;
    this.placed = [...this.objects.values()].filter((object) => this.locate(object, now, 0));
  }

  /** Returns the camera for the frame that `place` has computed. */
  view(now: number): CameraView {
    const numbers = this.camera.at(now);
    const world = compose(new Matrix4(), numbers, numbers.slice(3), [1, 1, 1]);
    const parent = this.objects.get(this.layer.scene.get("camera", 0, "parent")?.values[0] as number);
    this.hasShownCamera = this.camera !== DEFAULT_VIEW;
    if (parent?.isPlaced && this.layer.scene.get("camera", 0, "parent")?.values[0] !== -1) {
      // The camera's rotation is built from its ancestors' angles, and not taken from the parent's matrix. A scale of 0
      // or less would corrupt the rotation in that matrix.
      let link: AnimatedObject | undefined = parent;
      while (link !== undefined) {
        world.premultiply(compose(new Matrix4(), [0, 0, 0], this.poseOf(link, now)?.[1] ?? [], [1, 1, 1]));
        link = link.parent === -1 ? undefined : this.objects.get(link.parent);
      }
      world.premultiply(new Matrix4().copyPosition(parent.world));
    }
    return { world, fieldOfView: MathUtils.clamp(numbers[6] as number, 1, 179) };
  }

  /**
   * Computes an object's world transform, and returns false if the object must not be drawn (SCENE-9). An object is
   * marked as unplaced before its parent is visited, so a loop of parents ends with false.
   */
  private locate(object: AnimatedObject | undefined, now: number, depth: number): boolean {
    if (object === undefined || depth > MAX_ANCESTORS) return false;
    if (object.frame === this.frame) return object.isPlaced;
    object.frame = this.frame;
    object.isPlaced = false;
    const pose = this.poseOf(object, now);
    if (pose === undefined) return false;
    const parent = object.parent === -1 ? undefined : this.objects.get(object.parent);
    if (object.parent !== -1 && !this.locate(parent, now, depth + 1)) return false;
    compose(object.world, ...pose, object.scale.at(now));
    if (parent !== undefined) object.world.premultiply(parent.world);
    object.isPlaced = true;
    return true;
  }

  private poseOf(
    object: AnimatedObject,
    now: number,
  ): [position: readonly number[], rotation: readonly number[]] | undefined {
    if (this.eye !== undefined && object === this.objects.get(this.eye.id))
      return [this.eye.position, this.eye.rotation];
    if (object.history === undefined) return object.position && [object.position.at(now), object.rotation.at(now)];
    const { position, heading } = object.history.at(this.moment) as Pose;
    const [pitch = 0, yaw = 0, roll = 0] = object.rotation.at(now);
    return [position, [pitch, yaw + heading, roll]];
  }

  private apply({ name, values }: Message, now: number): void {
    this.isDirty = true;
    if (name === "camera") {
      const [place, rotation, fieldOfView, seconds, easing] = values as [number[], number[], number, number, number];
      const to = [...place, ...rotation, fieldOfView];
      this.camera = this.move(this.hasShownCamera ? this.camera : undefined, [to, seconds, easing], now);
    } else if (name === "objectRemove") this.objects.delete(values[0] as number);
    else if (Object.hasOwn(PROPERTY_BY_MESSAGE, name)) {
      const object = this.objects.get(values[0] as number) ?? new AnimatedObject();
      this.objects.set(values[0] as number, object);
      if (name === "objectTrack") this.track(object, values, now);
      else this.change(object, PROPERTY_BY_MESSAGE[name] as AnimatedProperty, values.slice(1), now);
    }
  }

  private track(object: AnimatedObject, values: Message["values"], now: number): void {
    object.mesh = values[1] as number;
    object.history ??= new PoseHistory();
    this.clock.observe(values[4] as number, now, object.history.add(values));
  }

  private change(object: AnimatedObject, property: AnimatedProperty, values: readonly unknown[], now: number): void {
    if (object.history !== undefined && (property === "position" || property === "flight")) {
      object.position = constant((object.history.at(this.moment) as Pose).position);
      object.history = undefined;
    }
    if (property === "material") {
      object.texture = values[0] as number;
      object.glow = MathUtils.clamp(values[1] as number, 0, 1);
    } else if (property === "parent") object.parent = values[0] as number;
    else if (property === "flight") {
      object.mesh = values[0] as number;
      object.position = flight(values.slice(1) as number[][], now, values[4] as number);
      this.restsAt = Math.max(this.restsAt, object.position.end);
    } else {
      if (property === "position") object.mesh = values[0] as number;
      object[property] = this.move(
        object.isPlaced ? object[property] : undefined,
        values.slice(property === "position" ? 1 : 0),
        now,
      );
    }
  }

  /** Starts a transition. A value that has not been drawn yet jumps to its target at once (SCENE-15). */
  private move(shown: Motion | undefined, change: readonly unknown[], now: number): Motion {
    const [to, seconds = 0, easing = 0] = change as [number[], number?, number?];
    const motion = shown === undefined || seconds <= 0 ? constant(to) : tween(shown, to, now, seconds, easing);
    this.restsAt = Math.max(this.restsAt, motion.end);
    return motion;
  }
}

type AnimatedProperty = "position" | "rotation" | "scale" | "color" | "material" | "parent" | "flight";

const PROPERTY_BY_MESSAGE: Readonly<Record<string, AnimatedProperty>> = {
  object: "position",
  objectMove: "position",
  objectTrack: "position",
  objectLaunch: "flight",
  objectRotation: "rotation",
  objectTurn: "rotation",
  objectScale: "scale",
  objectColor: "color",
  objectMaterial: "material",
  objectParent: "parent",
};
