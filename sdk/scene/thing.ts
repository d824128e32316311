/** A position, a rotation in degrees, or a scale. */
export interface Xyz {
  x: number;
  y: number;
  z: number;
}

/** Each from 0 to 1. `a` is the opacity. */
export interface Rgba {
  r: number;
  g: number;
  b: number;
  a: number;
}

/** An object of the scene. Change its fields, as in `tank.position.x += 1`, and players get what has changed. */
export interface Thing {
  /** Its object id. These count down from -2, so that they leave the positive ones to the game. */
  readonly id: number;
  /** -1 for none. */
  mesh: number;
  position: Xyz;
  rotation: Xyz;
  scale: Xyz;
  color: Rgba;
  /** -1 for none. */
  texture: number;
  /** From 0, shaded by the lights, to 1, at full colour in any light. */
  glow: number;
  /** Another object's id, or -1. */
  parent: number;
  /** The seconds over which clients glide to each change. 0 by default, and usually one tick. */
  smooth: number;
  /** Under a budget, one with 3 is sent about three times as often as one with 1, the default. */
  priority: number;
  /** Only players whose `viewpoint` is this near get it. 0, the default, is everywhere. A child counts from its parent. */
  range: number;
}

/** What a new {@link Thing} starts with. Vectors and colours can be arrays, or leave numbers out. */
export type ThingOptions = Partial<Omit<Thing, "id" | "position" | "rotation" | "scale" | "color">> & {
  readonly [Name in "position" | "rotation" | "scale" | "color"]?: Partial<Thing[Name]> | readonly number[];
};
