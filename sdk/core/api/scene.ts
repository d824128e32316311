import type { Message } from "../../../protocol/message.ts";

/** x, y and z. */
export type Vector = readonly [number, number, number];

/** An object of a scene. Where it is moving smoothly, these are the values at the end; for a flight, at the start. */
export interface SceneObject {
  /** The id that the server chose. */
  readonly id: number;
  /** The id of its mesh, or -1. */
  readonly mesh: number;
  /** In metres, in its parent's space. */
  readonly position: Vector;
  /** In degrees. */
  readonly rotation: Vector;
  /** Factors along its own axes. */
  readonly scale: Vector;
  /** Red, green, blue and opacity, from 0 to 1. */
  readonly color: readonly [number, number, number, number];
  /** The id of its texture, or -1. */
  readonly texture: number;
  /** From 0 to 1: how far it shines without light. */
  readonly glow: number;
  /** The id of the object that it is attached to, or -1. */
  readonly parent: number;
}

/** An input that a server has defined. */
export interface Control {
  /** The id on the wire. */
  readonly id: number;
  /** Such as `generic.thrust`. */
  readonly name: string;
  /** For a person. */
  readonly description: string;
  /** Its lowest value. */
  readonly min: number;
  /** Its highest value. */
  readonly max: number;
  /** Whether it holds its value, or acts once each time. */
  readonly continuous: boolean;
}

/** What a server has described: the newest message of each key. */
export interface Scene {
  /** The messages that build this scene from nothing, oldest first. */
  messages(): Message[];
  /** The newest message about one aspect of a thing, such as `get("mesh", 2, "source")`. */
  get(family: string, id: number | string, aspect: string): Message | undefined;
  /** The ids in a family, such as `hud`. */
  ids(family: string): (number | string)[];
  /** An object, once it has a position. */
  object(id: number): SceneObject | undefined;
  /** Every object that has a position. */
  objects(): SceneObject[];
  /** The controls. */
  controls(): Control[];
}
