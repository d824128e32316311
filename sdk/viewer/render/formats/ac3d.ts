// Reads AC3D models. three.js has no loader for them, so Assimp converts the file to JSON first.

import {
  BufferGeometry,
  DoubleSide,
  Float32BufferAttribute,
  Group,
  Mesh,
  MeshLambertMaterial,
  PointLight,
  RepeatWrapping,
} from "three";
import { toCreasedNormals } from "three/addons/utils/BufferGeometryUtils.js";
import { tryParseUrl } from "../../../core/url.ts";
import type { ModelFile } from "../asset-loader.ts";
import { colorOf, type Model } from "../model.ts";
import { flatten, textureFrom } from "./flatten.ts";

/** The parts of Assimp's JSON output that are used here. */
interface AssimpScene {
  readonly rootnode: AssimpNode;
  readonly meshes?: { materialindex: number; vertices: number[]; texturecoords?: number[][]; faces: number[][] }[];
  readonly materials: { properties: { key: string; value: unknown }[] }[];
  readonly lights?: { name: string; diffusecolor: number[] }[];
}

interface AssimpNode {
  readonly name: string;
  /** A 4 by 4 matrix in row-major order. */
  readonly transformation: number[];
  readonly meshes?: number[];
  readonly children?: AssimpNode[];
}

/** AC3D's default crease angle. Faces that meet at a smaller angle are shaded smoothly. */
const CREASE_ANGLE = Math.PI / 4;

/** Matches the folders of an absolute texture path. They exist only on the author's disk, so only the name is kept. */
const ABSOLUTE_DIRECTORY = /^([a-z]:)?\/(.*\/)?/i;

export async function read({ bytes, url, assetLoader }: ModelFile): Promise<Model> {
  if (!new TextDecoder().decode(bytes.subarray(0, 8)).startsWith("AC3D")) throw new Error("it is not an AC3D file");
  const { rootnode, meshes = [], materials, lights = [] } = JSON.parse(await assetLoader.assimp(bytes)) as AssimpScene;
  const surfaces = materials.map(({ properties }) =>
    materialOf(new Map(properties.map(({ key, value }) => [key, value])), url),
  );
  const shapes = meshes.map(({ materialindex, vertices, texturecoords, faces }) => {
    const geometry = new BufferGeometry().setIndex(faces.filter(({ length }) => length === 3).flat());
    geometry.setAttribute("position", new Float32BufferAttribute(vertices, 3));
    if (texturecoords?.[0]) geometry.setAttribute("uv", new Float32BufferAttribute(texturecoords[0], 2));
    return new Mesh(toCreasedNormals(geometry, CREASE_ANGLE), surfaces[materialindex]);
  });
  const build = (node: AssimpNode): Group => {
    const group = new Group();
    group.matrixAutoUpdate = false;
    group.matrix.fromArray(node.transformation).transpose();
    for (const index of node.meshes ?? []) group.add((shapes[index] as Mesh).clone());
    for (const { name, diffusecolor } of lights)
      if (name === node.name) group.add(new PointLight(colorOf(diffusecolor)));
    for (const child of node.children ?? []) group.add(build(child));
    return group;
  };
  return flatten(build(rootnode), assetLoader.maxVertices);
}

function materialOf(properties: Map<string, unknown>, url: URL): MeshLambertMaterial {
  const file = properties.get("$tex.file") as string | undefined;
  const map = file
    ? textureFrom(tryParseUrl(file.replaceAll("\\", "/").replace(ABSOLUTE_DIRECTORY, ""), url)?.href ?? file)
    : null;
  if (map !== null) {
    map.wrapS = RepeatWrapping;
    map.wrapT = RepeatWrapping;
  }
  return new MeshLambertMaterial({
    color: colorOf((properties.get("$clr.diffuse") as number[]) ?? [1, 1, 1]),
    emissive: colorOf((properties.get("$clr.emissive") as number[]) ?? []),
    opacity: (properties.get("$mat.opacity") as number) ?? 1,
    transparent: true,
    // Assimp does not report which surfaces are double-sided, so all are treated as such.
    side: DoubleSide,
    map,
  });
}
