import { stat } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { invalidArgument } from "../../../protocol/errors.ts";
import { explainFileFailure } from "../../core/printable.ts";
import { AssetFolder, type FoundFile } from "./asset-folder.ts";

/** The path of a folder, or an object that maps relative URLs to the paths of single files. */
export type AssetsOption = string | URL | Readonly<Record<string, string | URL>>;

/** Files that the `Site` offers over HTTP. */
export interface AssetSource {
  /** Finds the file for a URL's path, which starts with a slash. */
  find(urlPath: string): Promise<FoundFile | undefined>;
}

/**
 * Opens the assets that an option names. Throws a `TypeError` with the code `invalid-argument` if a folder or a file is
 * missing.
 */
export async function openAssets(given: AssetsOption): Promise<AssetSource> {
  if (typeof given === "string" || given instanceof URL) return AssetFolder.open(given);
  const files = new Map<string, string>();
  for (const [name, file] of Object.entries(given)) {
    const path = file instanceof URL ? fileURLToPath(file) : file;
    const refusal = (cause: string): TypeError => invalidArgument(`cannot offer ${path} as an asset: ${cause}`);
    const stats = await stat(path).catch((error) => Promise.reject(refusal(explainFileFailure(error))));
    if (!stats.isFile()) throw refusal("it is not a file");
    files.set(name.replace(/^\/?/, "/"), path);
  }
  return {
    async find(urlPath) {
      const path = files.get(urlPath);
      if (path === undefined) return undefined;
      const stats = await stat(path).catch(() => undefined);
      return stats === undefined ? undefined : { path, stats };
    },
  };
}
