// Round solids, and their conversion to the values of a `meshInline` message.
import type { Vector } from "zstar";
import type { Rgb } from "./palette.ts";

/** A smooth surface, given as rows of points. Each row is joined to the next by triangles. */
export interface Solid {
  readonly rows: readonly (readonly Vector[])[];
  readonly color: Rgb;
}

/** The solid that is made by spinning an outline round the y axis. The outline runs from the bottom up. */
export function lathe(color: Rgb, outline: readonly (readonly [radius: number, y: number])[], sides = 12): Solid {
  const angles = Array.from({ length: sides + 1 }, (_, side) => (2 * Math.PI * side) / sides);
  return { color, rows: outline.map(([r, y]) => angles.map((a): Vector => [r * Math.sin(a), y, r * Math.cos(a)])) };
}

export function ball(color: Rgb, radius: number, [x, y, z]: Vector, sides = 12): Solid {
  const angles = Array.from({ length: sides / 2 + 1 }, (_, row) => (2 * Math.PI * row) / sides);
  const outline = angles.map((angle) => [radius * Math.sin(angle), -radius * Math.cos(angle)] as const);
  return bent(lathe(color, outline, sides), ([dx, dy, dz]) => [x + dx, y + dy, z + dz]);
}

/** The side of a cylinder or a cone. With both ends at one height, it is a ring that faces up. */
export function tube(color: Rgb, radius: number, y: number, topRadius: number, top: number, sides = 12): Solid {
  const outline = [[radius, y] as const, [topRadius, top] as const];
  return lathe(color, outline, sides);
}

/** Returns a copy of a solid in which each point has been moved by a function. */
export function bent({ color, rows }: Solid, move: (point: Vector) => Vector): Solid {
  return { color, rows: rows.map((row) => row.map(move)) };
}

/** The values of a `meshInline`, rounded so that they are short as text. */
export function meshOf(solids: readonly Solid[]): [vertices: number[], triangles: number[], colors: number[]] {
  const vertices: number[] = [];
  const triangles: number[] = [];
  const colors: number[] = [];
  for (const { rows, color } of solids) {
    for (const [index, row] of rows.entries()) {
      for (const [column, point] of row.entries()) {
        const here = vertices.length / 3;
        const below = vertices.length / 3 - row.length;
        if (index > 0 && column > 0) triangles.push(below - 1, below, here, below - 1, here, here - 1);
        vertices.push(...point.map((metres) => Math.round(100 * metres) / 100));
        colors.push(...color);
      }
    }
  }
  return [vertices, triangles, colors];
}
