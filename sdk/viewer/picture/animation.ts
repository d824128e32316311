import { Euler, MathUtils, Matrix4, Quaternion, Vector3 } from "three";
import type { Message } from "../../../protocol/message.ts";
import type { Pose } from "../../scene/pose.ts";
import { Trail } from "../../walk/trail.ts";
import type { Layer } from "../console/layer.ts";
import type { Eye } from "../prediction/pilot.ts";
import { Timeline } from "../prediction/timeline.ts";
import { flight, glide, type Motion, still } from "./tween.ts";

const ZERO = still([0, 0, 0]);
const ONE = still([1, 1, 1]);
const WHITE = still([1, 1, 1, 1]);
/** Its position, rotation and field of view. */
const DEFAULT_VIEW = still([0, 0, 0, 0, 0, 0, 60]);
/** So that a chain of parents cannot overflow the stack. */
const MAX_ANCESTORS = 256;

/** One object of a scene, as it shows at some moment. */
export class Actor {
  mesh = -1;
  texture = -1;
  glow = 0;
  parent = -1;
  position: Motion | undefined;
  /** While `objectTrack` places it. */
  trail: Trail | undefined;
  rotation = ZERO;
  scale = ONE;
  color = WHITE;
  readonly world = new Matrix4();
  /** The last frame for which `world` was worked out, and whether it then had a place. */
  frame = 0;
  isPlaced = false;
}

export interface View {
  /** From the camera's space to the world. */
  readonly world: Matrix4;
  readonly fieldOfView: number;
}

const [position, scale, turn, angles] = [new Vector3(), new Vector3(), new Quaternion(), new Euler()];

function compose(
  target: Matrix4,
  place: readonly number[],
  [x = 0, y = 0, z = 0]: readonly number[],
  size: readonly number[],
): Matrix4 {
  turn.setFromEuler(angles.set(x * MathUtils.DEG2RAD, y * MathUtils.DEG2RAD, z * MathUtils.DEG2RAD, "YXZ"));
  return target.compose(position.fromArray(place), turn, scale.fromArray(size));
}

/** Adds time to a layer's scene: where its objects and its camera are, between one message and the next. */
export class Animation {
  readonly stop: () => void;
  /** The objects that have a place in the frame. */
  placed: Actor[] = [];
  private readonly layer: Layer;
  private readonly actors = new Map<number, Actor>();
  private readonly timeline = new Timeline();
  private eye: Eye | undefined;
  private camera = DEFAULT_VIEW;
  private hasShownCamera = false;
  private frame = 0;
  private hasNews = true;
  private restsAt = 0;
  private shownAt = Number.NEGATIVE_INFINITY;

  constructor(layer: Layer, now: () => number) {
    this.layer = layer;
    for (const message of layer.scene.messages()) this.apply(message, now());
    this.stop = layer.messages.add((message) => this.apply(message, now()));
  }

  /** Whether a frame could differ from the last. */
  get isStale(): boolean {
    return this.hasNews || this.shownAt < this.restsAt;
  }

  /** Of the server's tracks. */
  get moment(): number {
    return this.timeline.moment;
  }

  /** Chooses the moment for the next frame. */
  advance(now: number): void {
    const { moment } = this;
    this.timeline.advance(now);
    this.hasNews ||= this.moment !== moment;
  }

  /** WALK-3 */
  steer(eye: Eye | undefined): void {
    this.hasNews ||= JSON.stringify(eye) !== JSON.stringify(this.eye);
    this.eye = eye;
    if (eye !== undefined && !this.actors.has(eye.id)) this.actors.set(eye.id, new Actor());
  }

  /** Works out a frame. */
  place(now: number): void {
    this.frame++;
    [this.hasNews, this.shownAt] = [false, now];
    this.placed = [...this.actors.values()].filter((actor) => this.locate(actor, now, 0));
  }

  /** For the frame that `place` has worked out. */
  view(now: number): View {
    const numbers = this.camera.at(now);
    const world = compose(new Matrix4(), numbers, numbers.slice(3), [1, 1, 1]);
    const parent = this.actors.get(this.layer.scene.get("camera", 0, "parent")?.values[0] as number);
    this.hasShownCamera = this.camera !== DEFAULT_VIEW;
    if (parent?.isPlaced && this.layer.scene.get("camera", 0, "parent")?.values[0] !== -1) {
      // Not from its matrix, in which a scale of 0 or less would hide the rotation.
      for (
        let link: Actor | undefined = parent;
        link !== undefined;
        link = link.parent === -1 ? undefined : this.actors.get(link.parent)
      )
        world.premultiply(compose(new Matrix4(), [0, 0, 0], this.poseOf(link, now)?.[1] ?? [], [1, 1, 1]));
      world.premultiply(new Matrix4().copyPosition(parent.world));
    }
    return { world, fieldOfView: MathUtils.clamp(numbers[6] as number, 1, 179) };
  }

  /** SCENE-9. An object in a loop meets itself while it has no place yet. */
  private locate(actor: Actor | undefined, now: number, depth: number): boolean {
    if (actor === undefined || depth > MAX_ANCESTORS) return false;
    if (actor.frame === this.frame) return actor.isPlaced;
    [actor.frame, actor.isPlaced] = [this.frame, false];
    const pose = this.poseOf(actor, now);
    if (pose === undefined) return false;
    const parent = actor.parent === -1 ? undefined : this.actors.get(actor.parent);
    if (actor.parent !== -1 && !this.locate(parent, now, depth + 1)) return false;
    compose(actor.world, ...pose, actor.scale.at(now));
    if (parent !== undefined) actor.world.premultiply(parent.world);
    actor.isPlaced = true;
    return true;
  }

  private poseOf(actor: Actor, now: number): [position: readonly number[], rotation: readonly number[]] | undefined {
    if (this.eye !== undefined && actor === this.actors.get(this.eye.id)) return [this.eye.position, this.eye.rotation];
    if (actor.trail === undefined) return actor.position && [actor.position.at(now), actor.rotation.at(now)];
    const { position, heading } = actor.trail.at(this.moment) as Pose;
    const [pitch = 0, yaw = 0, roll = 0] = actor.rotation.at(now);
    return [position, [pitch, yaw + heading, roll]];
  }

  private apply({ name, values }: Message, now: number): void {
    this.hasNews = true;
    if (name === "camera") {
      const [place, rotation, fieldOfView, seconds, easing] = values as [number[], number[], number, number, number];
      const to = [...place, ...rotation, fieldOfView];
      this.camera = this.move(this.hasShownCamera ? this.camera : undefined, [to, seconds, easing], now);
    } else if (name === "objectRemove") this.actors.delete(values[0] as number);
    else if (Object.hasOwn(CHANGES, name)) {
      const actor = this.actors.get(values[0] as number) ?? new Actor();
      this.actors.set(values[0] as number, actor);
      if (name === "objectTrack") this.track(actor, values, now);
      else this.change(actor, CHANGES[name] as Aspect, values.slice(1), now);
    }
  }

  private track(actor: Actor, values: Message["values"], now: number): void {
    actor.mesh = values[1] as number;
    actor.trail ??= new Trail();
    this.timeline.note(values[4] as number, now, actor.trail.add(values));
  }

  private change(actor: Actor, aspect: Aspect, values: readonly unknown[], now: number): void {
    if (actor.trail !== undefined && (aspect === "position" || aspect === "flight"))
      [actor.position, actor.trail] = [still((actor.trail.at(this.moment) as Pose).position), undefined];
    if (aspect === "material")
      [actor.texture, actor.glow] = [values[0] as number, MathUtils.clamp(values[1] as number, 0, 1)];
    else if (aspect === "parent") actor.parent = values[0] as number;
    else if (aspect === "flight") {
      actor.mesh = values[0] as number;
      actor.position = flight(values.slice(1) as number[][], now, values[4] as number);
      this.restsAt = Math.max(this.restsAt, actor.position.end);
    } else {
      if (aspect === "position") actor.mesh = values[0] as number;
      actor[aspect] = this.move(
        actor.isPlaced ? actor[aspect] : undefined,
        values.slice(aspect === "position" ? 1 : 0),
        now,
      );
    }
  }

  /** SCENE-15: what has not been shown takes its new value at once. */
  private move(shown: Motion | undefined, change: readonly unknown[], now: number): Motion {
    const [to, seconds = 0, easing = 0] = change as [number[], number?, number?];
    const motion = shown === undefined || seconds <= 0 ? still(to) : glide(shown, to, now, seconds, easing);
    this.restsAt = Math.max(this.restsAt, motion.end);
    return motion;
  }
}

type Aspect = "position" | "rotation" | "scale" | "color" | "material" | "parent" | "flight";

const CHANGES: Readonly<Record<string, Aspect>> = {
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
