import { type BufferGeometry, Color, SRGBColorSpace, type Texture, Vector3 } from "three";

/** Triangles that share a surface, in the model's own space. */
export interface MeshPart {
  readonly geometry: BufferGeometry;
  readonly color: Color;
  readonly opacity: number;
  readonly emissive?: Color;
  /** It has no image yet: `userData.source` is its URL or its bytes. */
  readonly map?: Texture | undefined;
  readonly isDoubleSided?: boolean;
  readonly isUnlit?: boolean;
}

export interface LightSource {
  readonly kind: "ambient" | "directional" | "point";
  /** With its intensity. At 1, a white surface that faces it is white. */
  readonly color: Color;
  readonly position: Vector3;
  readonly range: number;
}

export interface FogSettings {
  readonly color: Color;
  readonly near: number;
  readonly far: number;
}

/** A mesh of the scene, whatever it was made from. Its lights, fog and sky count only in the background. */
export interface Model {
  readonly parts: readonly MeshPart[];
  readonly lights?: readonly LightSource[];
  readonly fog?: FogSettings | undefined;
  readonly sky?: Color | undefined;
  /** What its file has that is not drawn. */
  readonly omissions?: readonly string[];
  /** It stands in for one that could not be made. */
  readonly isPlaceholder?: boolean;
  /** For a terminal, which can print letters. */
  readonly text?: { readonly letters: string; readonly height: number };
}

export const clamp01 = (number = 0): number => Math.min(1, Math.max(0, number));

/** Takes the wire's sRGB. Colours are linear from here on. */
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

/** Or the corners of its triangles, if those are more. */
export function verticesOf({ index, attributes }: BufferGeometry): number {
  return Math.max(index?.count ?? 0, attributes.position?.count ?? 0);
}

/** x, y and z for each corner of each triangle. */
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
