// The public types of the scene, as a client reads it. SceneModel in scene/ implements them.

import type { Message } from "../../../protocol/message.ts";

/** A vector as x, y and z. */
export type Vector = readonly [number, number, number];

/**
 * An object of a scene. While the object glides to new values (`objectMove`, `objectTurn`), these are the values at the
 * end. While it flies after an `objectLaunch`, they are the values at the start.
 */
export interface SceneObject {
  /** The id that the server chose. */
  readonly id: number;
  /** The id of the object's mesh, or -1 for none. */
  readonly mesh: number;
  /** The position in metres, relative to the parent if there is one. */
  readonly position: Vector;
  /** The rotation in degrees. */
  readonly rotation: Vector;
  /** The scale factors along the object's own axes. */
  readonly scale: Vector;
  /** Red, green, blue and opacity, from 0 to 1. */
  readonly color: readonly [number, number, number, number];
  /** The id of the object's texture, or -1 for none. */
  readonly texture: number;
  /** How brightly the object shines without light, from 0 to 1. */
  readonly glow: number;
  /** The id of the object that this one is attached to, or -1 for none. */
  readonly parent: number;
}

/** An input that a server has defined. */
export interface Control {
  /** The id that stands for the control in messages. */
  readonly id: number;
  /** The control's name, such as `generic.thrust`. */
  readonly name: string;
  /** What the control does, in words for the player. */
  readonly description: string;
  /** The control's lowest value. */
  readonly min: number;
  /** The control's highest value. */
  readonly max: number;
  /**
   * True if the control keeps its value, like a throttle. False if it acts once each time it is sent, like a trigger.
   */
  readonly continuous: boolean;
}

/**
 * Everything that a server has described, such as objects, meshes and controls. Each scene message has a key, which
 * says what it describes: a family such as `object`, an id, and an aspect such as `position`. The scene holds the
 * newest message for each key.
 */
export interface Scene {
  /** The messages that build this scene from nothing, oldest first. */
  messages(): Message[];
  /** The newest message with this family, id and aspect. For example, `get("mesh", 2, "source")` defines mesh 2. */
  get(family: string, id: number | string, aspect: string): Message | undefined;
  /** The ids that the scene has in one family. For example, `ids("hud")` lists the elements of the HUD. */
  ids(family: string): (number | string)[];
  /** The object with this id. It is undefined until the server has sent the object's position. */
  object(id: number): SceneObject | undefined;
  /** Every object that has a position. */
  objects(): SceneObject[];
  /** The controls that the server has defined. */
  controls(): Control[];
}
