/** A position, a rotation in degrees, or a scale. */
export interface Xyz {
  /** To the right, or about that axis. */
  x: number;
  /** Up, or about that axis. */
  y: number;
  /** Towards the default camera, or about that axis. */
  z: number;
}

/** A colour, each part from 0 to 1. */
export interface Rgba {
  /** Red. */
  r: number;
  /** Green. */
  g: number;
  /** Blue. */
  b: number;
  /** Opacity. */
  a: number;
}

/** An object of the scene. Change its fields, as in `tank.position.x += 1`, and players get what has changed. */
export interface Thing {
  /** Its object id. These count down from -2, so that they leave the positive ones to the game. */
  readonly id: number;
  /** -1 for none. */
  mesh: number;
  /** In metres, from its parent if it has one. */
  position: Xyz;
  /** In degrees. */
  rotation: Xyz;
  /** A factor for each axis. */
  scale: Xyz;
  /** It multiplies the mesh's own. */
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
