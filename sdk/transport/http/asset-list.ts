import { stat } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { invalidArgument } from "../../../protocol/errors.ts";
import { explainFileFailure } from "../../core/printable.ts";
import { AssetFolder, type FoundFile } from "./asset-folder.ts";

/** A folder, or single files by the relative URL that each is to have. */
export type AssetsOption = string | URL | Readonly<Record<string, string | URL>>;

export interface AssetSource {
  /** `asked` starts with a slash. */
  find(asked: string): Promise<FoundFile | undefined>;
}

export async function openAssets(given: AssetsOption): Promise<AssetSource> {
  if (typeof given === "string" || given instanceof URL) return AssetFolder.open(given);
  const files = new Map<string, string>();
  for (const [name, file] of Object.entries(given)) {
    const path = file instanceof URL ? fileURLToPath(file) : file;
    const refusal = (cause: string): TypeError => invalidArgument(`cannot offer ${path} as an asset: ${cause}`);
    const stats = await stat(path).catch((error) => Promise.reject(refusal(explainFileFailure(error))));
    if (!stats.isFile()) throw refusal("it is no file");
    files.set(name.replace(/^\/?/, "/"), path);
  }
  return {
    async find(asked) {
      const path = files.get(asked);
      return path === undefined
        ? undefined
        : stat(path).then(
            (stats) => ({ path, stats }),
            () => undefined,
          );
    },
  };
}
