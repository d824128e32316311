import type { Vector } from "zstar";
import type { Rgb } from "./palette.ts";

/** Rows of points that are joined into a smooth skin. */
export interface Solid {
  readonly rows: readonly (readonly Vector[])[];
  readonly color: Rgb;
}

/** An outline, from the bottom up, that is spun round the y axis. */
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

export function bent({ color, rows }: Solid, move: (point: Vector) => Vector): Solid {
  return { color, rows: rows.map((row) => row.map(move)) };
}

/** The values of a `meshInline`, rounded so that they are short as text. */
export function meshOf(solids: readonly Solid[]): [vertices: number[], triangles: number[], colors: number[]] {
  const [vertices, triangles, colors]: [number[], number[], number[]] = [[], [], []];
  for (const { rows, color } of solids) {
    for (const [index, row] of rows.entries()) {
      for (const [column, point] of row.entries()) {
        const [here, below] = [vertices.length / 3, vertices.length / 3 - row.length];
        if (index > 0 && column > 0) triangles.push(below - 1, below, here, below - 1, here, here - 1);
        vertices.push(...point.map((metres) => Math.round(100 * metres) / 100));
        colors.push(...color);
      }
    }
  }
  return [vertices, triangles, colors];
}
