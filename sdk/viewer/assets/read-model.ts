import { fileURLToPath } from "node:url";
import { messageOf } from "../../core/printable.ts";

/** A model's triangles, and what a game needs to show it. */
export interface LoadedModel {
  /** x, y and z for each corner of each triangle, for `new Terrain(vertices)`. */
  readonly vertices: Float32Array;
  /** The model's file and those that it names, for a game's `assets`. Nothing else of its folder is offered. */
  readonly assets: Readonly<Record<string, string>>;
  /** For `objectDef`. */
  readonly url: string;
  /** The textures that it names and that are not in its folder or below. */
  readonly missing: readonly string[];
}

/** Reads a glTF, VRML 2, AC3D or 3DS file exactly as the viewers do. Rejects with an error that names the cause. */
export async function readModel(file: string | URL): Promise<LoadedModel> {
  const path = file instanceof URL ? fileURLToPath(file) : file;
  const { readModelFile } = await import("../render/read-file.ts");
  return readModelFile(path).catch((cause) => {
    throw new Error(`cannot read ${path}: ${messageOf(cause).slice(0, 300)}`, { cause });
  });
}
