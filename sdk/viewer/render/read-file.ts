// Reads a model on a server, with the viewers' own loaders. The build bundles this file with three.js.
import { openAsBlob } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { unescape as unescapePath } from "node:querystring";
import { direct } from "../../../protocol/message.ts";
import { explainFileFailure } from "../../core/printable.ts";
import { AssetFolder } from "../../transport/http/asset-folder.ts";
import { isAssetPath } from "../../transport/http/media-types.ts";
import { AssetDownloader } from "../assets/asset-downloader.ts";
import type { LoadedModel } from "../assets/read-model.ts";
import { makeModel } from "./asset-loader.ts";
import { trianglesOf } from "./model.ts";
import { nodeAssetLoader } from "./node-asset-loader.ts";

/** The same limit as in the browser viewer. */
const MAX_VERTICES = 5_000_000;
/**
 * A made-up URL for the model's folder, because the loaders resolve files by URL. Nothing is fetched from this host.
 */
const FOLDER = "http://model.invalid/model/";

export async function readModelFile(path: string): Promise<LoadedModel> {
  const stats = await stat(path).catch((error) => Promise.reject(new Error(explainFileFailure(error))));
  if (!stats.isFile()) throw new Error("it is not a file");
  const folder = await AssetFolder.open(dirname(path));
  const url = `model/${encodeURIComponent(basename(path).replace(/^\.+/, ""))}`;
  const assets: Record<string, string> = { [decodeURIComponent(url)]: path };
  const blobs: string[] = [];

  /**
   * Finds a file that the model refers to, and adds it to `assets`. Only asset files in the model's folder are found,
   * because a model may be untrusted and every file in `assets` is served to the public.
   */
  const locate = async (href: string): Promise<string | undefined> => {
    if (!href.startsWith(FOLDER)) return undefined;
    const name = unescapePath(new URL(href).pathname.slice(1));
    const found =
      assets[name] ?? (isAssetPath(name) ? (await folder.find(name.slice("model/".length)))?.path : undefined);
    if (found !== undefined) assets[name] = found;
    return found;
  };
  const route = async ({ href }: URL): Promise<string> => {
    const file = await locate(href);
    if (file === undefined)
      throw new Error(
        `it needs ${labelOf(href)}, which is missing from its folder, or is of a kind that is not offered`,
      );
    blobs.push(URL.createObjectURL(await openAsBlob(file)));
    return blobs.at(-1) as string;
  };

  try {
    const assetLoader = nodeAssetLoader(new AssetDownloader(route), MAX_VERTICES);
    const model = await makeModel(direct("objectDef", "si", [url, 0]), new URL("..", FOLDER), assetLoader);
    if (model.parts.length === 0)
      throw new Error(
        `it has no triangles${model.omissions?.length ? ` outside its ${model.omissions.join(", ")}, which the viewers leave out` : ""}`,
      );
    const missing: string[] = [];
    for (const source of new Set(model.parts.map(({ map }) => map?.userData.source)))
      if (typeof source === "string" && !source.startsWith("data:") && !(await locate(source)))
        missing.push(labelOf(source));
    return { vertices: trianglesOf(model), url, assets, missing };
  } finally {
    for (const blob of blobs) URL.revokeObjectURL(blob);
  }
}

const labelOf = (href: string): string => href.replace(FOLDER, "").replace(new URL("..", FOLDER).href, "../");
