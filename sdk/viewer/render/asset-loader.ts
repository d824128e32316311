// Makes a `Model` from the scene message that defines a mesh. To add a file format, add a reader under formats/ and
// list it in `READERS` and `BY_EXTENSION`.

import type { Message } from "../../../protocol/message.ts";
import { truncate } from "../../../protocol/truncate.ts";
import { type AssetDownloader, type Bytes, resolveAsset } from "../assets/asset-downloader.ts";
import type { Model } from "./model.ts";
import { inlineModel, shapeModel } from "./shapes.ts";

/** The platform's means of loading models, which differ between a browser and Node.js. */
export interface AssetLoader {
  readonly downloader: AssetDownloader;
  /** How many sides a round shape gets. */
  readonly sides: number;
  /** The most vertices that one model may have. A whole scene may have a few times as many. */
  readonly maxVertices: number;
  text(letters: string, height: number, depth: number): Model;
  /** Runs Assimp on an AC3D file, and gives its JSON. */
  assimp(file: Bytes): Promise<string>;
}

export interface ModelFile {
  readonly bytes: Bytes;
  readonly url: URL;
  readonly assetLoader: AssetLoader;
}

/**
 * The readers of model files. Each is imported when a scene first needs it, which keeps the page's first load small.
 */
const READERS = {
  gltf: () => import("./formats/gltf.ts"),
  vrml: () => import("./formats/vrml.ts"),
  ac3d: () => import("./formats/ac3d.ts"),
  tds: () => import("./formats/tds.ts"),
};

type ModelFormat = keyof typeof READERS;

const BY_MESSAGE: Readonly<Record<string, ModelFormat>> = { meshVRML: "vrml", meshAC3D: "ac3d", load3DS: "tds" };
const BY_EXTENSION: readonly [RegExp, ModelFormat][] = [
  [/\.(gltf|glb)(\.gz)?$|^model\/gltf/i, "gltf"],
  [/\.(wrl|wrz)(\.gz)?$|^model\/vrml/i, "vrml"],
  [/\.ac(\.gz)?$/i, "ac3d"],
  [/\.3ds(\.gz)?$/i, "tds"],
];
const MAX_LETTERS = 256;

/** Returns a model at once if it needs no file, and otherwise a promise. A bad definition throws or rejects. */
export function makeModel(
  { name, values }: Message,
  base: URL | undefined,
  assetLoader: AssetLoader,
): Model | Promise<Model> {
  if (name === "meshShape") return shapeModel(values[1] as string, values[2] as number[], assetLoader.sides);
  if (name === "meshInline") return inlineModel(values.slice(1) as number[][]);
  if (name === "meshText") {
    const letters = truncate(values[1] as string, MAX_LETTERS).replace(/\p{Cc}/gu, " ");
    return assetLoader.text(letters, Math.max(1e-6, values[2] as number), Math.max(1e-6, values[3] as number));
  }
  const url = resolveAsset(values[0] as string, base);
  const format = BY_MESSAGE[name] ?? BY_EXTENSION.find(([extension]) => extension.test(url.pathname))?.[1];
  if (format === undefined) throw new Error("its name ends in none of .gltf, .glb, .wrl, .wrz, .ac and .3ds");
  return Promise.all([READERS[format](), assetLoader.downloader.load(url)]).then(([{ read }, bytes]) =>
    read({ bytes, url, assetLoader }),
  );
}
