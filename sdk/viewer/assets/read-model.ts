// The public `readModel`. The loaders are imported on first use, so that `zstar` does not load three.js at its start.

import { fileURLToPath } from "node:url";
import { withCode } from "../../../protocol/errors.ts";
import { messageOf } from "../../core/printable.ts";

/** A model's triangles, and what a game needs to show it. */
export interface LoadedModel {
  /** x, y and z for each corner of each triangle, for `new Terrain(vertices)`. */
  readonly vertices: Float32Array;
  /** The model's file and the files that it refers to, for a game's `assets`. No other file of the folder is served. */
  readonly assets: Readonly<Record<string, string>>;
  /** The model's relative URL, for an `objectDef` message. */
  readonly url: string;
  /**
   * The model's textures that are left out of `assets`, because they are not in the model's folder or below it, or
   * because their file type is not served.
   */
  readonly missing: readonly string[];
}

/**
 * Reads a glTF, VRML 2, AC3D or 3DS file exactly as the viewers do, so that a server gets the same triangles.
 *
 * @throws An `Error` with the code `file-failed`, which names the cause, if the file cannot be read as a model.
 *
 * @example
 * ```ts
 * const model = await readModel("castle.glb");
 * const terrain = new Terrain(model.vertices);
 * ```
 */
export async function readModel(file: string | URL): Promise<LoadedModel> {
  const path = file instanceof URL ? fileURLToPath(file) : file;
  const { readModelFile } = await import("../render/read-file.ts");
  return readModelFile(path).catch((cause) => {
    throw withCode("file-failed", new Error(`cannot read ${path}: ${messageOf(cause).slice(0, 300)}`, { cause }));
  });
}
