// The form of a mesh that both renderers draw, whatever message or file it came from, and helpers for building one.

import { type BufferGeometry, Color, SRGBColorSpace, type Texture, Vector3 } from "three";

/** The triangles of a model that share one material, in model space. */
export interface MeshPart {
  readonly geometry: BufferGeometry;
  readonly color: Color;
  readonly opacity: number;
  readonly emissive?: Color;
  /** The texture's settings, without an image. `userData.source` holds the image's URL or its bytes. */
  readonly map?: Texture | undefined;
  readonly isDoubleSided?: boolean;
  readonly isUnlit?: boolean;
}

export interface LightSource {
  readonly kind: "ambient" | "directional" | "point";
  /** The colour multiplied by the intensity. At 1, a white surface that faces the light is white. */
  readonly color: Color;
  readonly position: Vector3;
  readonly range: number;
}

export interface FogSettings {
  readonly color: Color;
  readonly near: number;
  readonly far: number;
}

/** A loaded mesh. Its lights, fog and sky apply only if the mesh is the scene's background (SCENE-10). */
export interface Model {
  readonly parts: readonly MeshPart[];
  readonly lights?: readonly LightSource[];
  readonly fog?: FogSettings | undefined;
  readonly sky?: Color | undefined;
  /** The kinds of node in the model's file that are not drawn. */
  readonly omissions?: readonly string[];
  /** True if this model stands in for one that failed to load. */
  readonly isPlaceholder?: boolean;
  /** The source of a text mesh, so that a terminal can print small text as characters. */
  readonly text?: { readonly letters: string; readonly height: number };
}

/** The id of the mesh that is drawn at the origin without any object (SCENE-10). */
export const BACKGROUND = -1;

export const clamp01 = (number = 0): number => Math.min(1, Math.max(0, number));

/** Converts an sRGB colour from the wire to the linear colour that the renderers compute with. */
export function colorOf([red, green, blue]: readonly number[], target = new Color()): Color {
  return target.setRGB(clamp01(red), clamp01(green), clamp01(blue), SRGBColorSpace);
}

export function plainModel(geometry: BufferGeometry): Model {
  return { parts: [{ geometry, color: new Color(1, 1, 1), opacity: 1 }] };
}

export function lightSourceOf(
  kind: LightSource["kind"],
  color: Color,
  position: readonly number[] = [0, 1, 0],
  range = 0,
): LightSource {
  return { kind, color, position: new Vector3().fromArray(position), range: Math.max(0, range) };
}

/** Counts a geometry's vertices, or its triangles' corners if there are more of those. */
export function verticesOf({ index, attributes }: BufferGeometry): number {
  return Math.max(index?.count ?? 0, attributes.position?.count ?? 0);
}

/** Returns x, y and z for each corner of each triangle, as `Terrain` takes them. */
export function trianglesOf({ parts }: Model): Float32Array {
  const counts = parts.map(({ geometry }) => (geometry.index ?? geometry.getAttribute("position")).count);
  const all = new Float32Array(3 * counts.reduce((sum, count) => sum + count - (count % 3), 0));
  const corner = new Vector3();
  let at = 0;
  for (const [part, { geometry }] of parts.entries()) {
    const count = counts[part] as number;
    for (let index = 0; index < count - (count % 3); index++, at += 3)
      corner
        .fromBufferAttribute(geometry.getAttribute("position"), geometry.index?.getX(index) ?? index)
        .toArray(all, at);
  }
  return all;
}

export function checkVertices(count: number, max: number): void {
  if (!(count <= max)) throw new Error(`it has more than ${max} vertices`);
}
