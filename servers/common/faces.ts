// Turns coloured polygons into the values of a `meshInline` message.
import type { Vector } from "zstar";

export type Rgb = readonly [red: number, green: number, blue: number];

/** A flat, convex polygon whose corners run counter-clockwise, seen from its front. */
export interface Face {
  readonly corners: readonly Vector[];
  readonly color: Rgb;
  /** A factor for the colour at each corner. */
  readonly shades?: readonly number[];
}

/** Rounds to three decimals, so that numbers are short in the text encoding. Adding 0 turns -0 into 0. */
const rounded = (number: number): number => Math.round(1000 * number) / 1000 + 0;

export const shaded = ([red, green, blue]: Rgb, factor: number): Rgb => [red * factor, green * factor, blue * factor];

/** The values of a `meshInline`. Faces share no vertices, so that their edges stay sharp. */
export function meshOf(faces: readonly Face[]): [vertices: number[], triangles: number[], colors: number[]] {
  const vertices: number[] = [];
  const triangles: number[] = [];
  const colors: number[] = [];
  for (const { corners, color, shades } of faces) {
    const first = vertices.length / 3;
    for (let corner = 2; corner < corners.length; corner++) triangles.push(first, first + corner - 1, first + corner);
    vertices.push(...corners.flat().map(rounded));
    colors.push(...corners.flatMap((_, corner) => shaded(color, shades?.[corner] ?? 1).map(rounded)));
  }
  return [vertices, triangles, colors];
}

/** Like `meshOf`, for a collision mesh. That is never drawn, so it has no colours and its faces can share vertices. */
export function hullOf(faces: readonly Face[]): [vertices: number[], triangles: number[]] {
  const [vertices, triangles] = meshOf(faces);
  const places = new Map<string, number>();
  const shared: number[] = [];
  const renumber = (vertex: number): number => {
    const place = vertices.slice(3 * vertex, 3 * vertex + 3);
    if (!places.has(String(place))) {
      places.set(String(place), shared.length / 3);
      shared.push(...place);
    }
    return places.get(String(place)) as number;
  };
  return [shared, triangles.map(renumber)];
}
