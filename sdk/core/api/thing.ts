// The public types of things, which are scene objects that a game changes by assignment. server/things/ implements
// them.

/** A position, a rotation in degrees, or a scale. */
export interface Xyz {
  /** The axis that points to the right. */
  x: number;
  /** The axis that points up. */
  y: number;
  /** The axis that points towards the default camera. */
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
  /** The thing's object id. These ids count down from -2, which leaves the positive ids to the game. */
  readonly id: number;
  /** The id of the thing's mesh, or -1 for none. */
  mesh: number;
  /** The position in metres, relative to the parent if there is one. */
  position: Xyz;
  /** The rotation about each axis, in degrees. */
  rotation: Xyz;
  /** The scale factor for each axis. */
  scale: Xyz;
  /** A colour that multiplies the mesh's own colour. */
  color: Rgba;
  /** The id of the thing's texture, or -1 for none. */
  texture: number;
  /** How brightly the thing shines: at 0 it is shaded by the lights, and at 1 it has its full colour in any light. */
  glow: number;
  /** The id of the object that this one is attached to, or -1 for none. */
  parent: number;
  /** The seconds over which clients glide to each change. 0 by default, and usually one tick. */
  smooth: number;
  /**
   * Under a bandwidth budget, a thing with priority 3 is sent about three times as often as one with the default of 1.
   */
  priority: number;
  /**
   * Only players whose `viewpoint` is within this distance get the thing. The default, 0, means no limit. For a thing
   * with a parent, the distance is measured from the parent.
   */
  range: number;
}

/** What a new {@link Thing} starts with. Vectors and colours can be arrays, or leave numbers out. */
export type ThingOptions = Partial<Omit<Thing, "id" | "position" | "rotation" | "scale" | "color">> & {
  readonly [Name in "position" | "rotation" | "scale" | "color"]?: Partial<Thing[Name]> | readonly number[];
};
