// The meshes that need no file: basic shapes, inline meshes, and the placeholders for a mesh or an image that failed.
import {
  BoxGeometry,
  BufferGeometry,
  Color,
  ConeGeometry,
  CylinderGeometry,
  Float32BufferAttribute,
  OctahedronGeometry,
  PlaneGeometry,
  SphereGeometry,
} from "three";
import { excerpt } from "../../../protocol/wire-error.ts";
import { colorOf, type Model, plainModel } from "./model.ts";

/** The shapes of `meshShape`. Each fits a cube of side 1. */
const SHAPES: Readonly<Record<string, (sides: number) => BufferGeometry>> = {
  box: () => new BoxGeometry(),
  sphere: (sides) => new SphereGeometry(0.5, sides, sides / 2),
  cylinder: (sides) => new CylinderGeometry(0.5, 0.5, 1, sides),
  cone: (sides) => new ConeGeometry(0.5, 1, sides),
  plane: () => new PlaneGeometry().rotateX(-Math.PI / 2),
};

/** Makes the model of a `meshShape`. `sides` is the number of sides of a round shape. */
export function shapeModel(shape: string, size: readonly number[], sides: number): Model {
  const make = Object.hasOwn(SHAPES, shape) ? SHAPES[shape] : undefined;
  if (make === undefined) throw new Error(`there is no shape ${excerpt(shape)}`);
  // Each extent is kept above 0, because scaling by 0, as is common for a plane, would destroy the normals.
  const [x = 1, y = 1, z = 1] = size.map((extent) => Math.max(extent, 1e-6));
  return plainModel(make(sides).scale(x, y, z));
}

export function inlineModel([vertices = [], triangles = [], colors = [], uvs = []]: readonly number[][]): Model {
  const count = Math.floor(vertices.length / 3);
  const badIndex = triangles.find((index) => index < 0 || index >= count);
  if (badIndex !== undefined) throw new Error(`a triangle has the vertex ${badIndex}, of ${count}`);
  const corners = triangles.length > 0 ? triangles : Array.from({ length: count }, (_, index) => index);
  const geometry = new BufferGeometry().setIndex(corners.slice(0, corners.length - (corners.length % 3)));
  geometry.setAttribute("position", new Float32BufferAttribute(vertices.slice(0, 3 * count), 3));
  if (uvs.length >= 2 * count) geometry.setAttribute("uv", new Float32BufferAttribute(uvs.slice(0, 2 * count), 2));
  if (colors.length >= 3 * count) {
    const linear = new Float32BufferAttribute(3 * count, 3);
    const color = new Color();
    for (let at = 0; at < count; at++) colorOf(colors.slice(3 * at, 3 * at + 3), color).toArray(linear.array, 3 * at);
    geometry.setAttribute("color", linear);
  }
  geometry.computeVertexNormals();
  return plainModel(geometry);
}

/** Makes the model that is shown in place of a mesh which cannot be loaded (SCENE-12). */
export function placeholder(): Model {
  return {
    isPlaceholder: true,
    parts: [
      {
        geometry: new OctahedronGeometry(0.7),
        color: new Color(0.8, 0, 0.8),
        emissive: new Color(0.2, 0, 0.2),
        opacity: 1,
      },
    ],
  };
}

export const CHECKERBOARD_SIZE = 4;

/** The RGBA pixels of the image that is shown in place of a texture which cannot be loaded. */
export const CHECKERBOARD = Uint8Array.from(
  Array.from({ length: CHECKERBOARD_SIZE ** 2 }, (_, at) =>
    (at + Math.floor(at / CHECKERBOARD_SIZE)) % 2 ? [40, 40, 40, 255] : [230, 0, 230, 255],
  ).flat(),
);
