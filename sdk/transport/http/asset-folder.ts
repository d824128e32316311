import type { Stats } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { invalidArgument } from "../../../protocol/errors.ts";
import { explainFileFailure } from "../../core/printable.ts";

export interface FoundFile {
  readonly path: string;
  readonly stats: Stats;
}

/** A folder whose files anybody may download, except the hidden ones. */
export class AssetFolder {
  private readonly root: string;

  private constructor(root: string) {
    this.root = root;
  }

  static async open(folder: string | URL): Promise<AssetFolder> {
    const path = folder instanceof URL ? fileURLToPath(folder) : folder;
    const refusal = (cause: string): TypeError => invalidArgument(`cannot offer the assets in ${path}: ${cause}`);
    const root = await realpath(path).catch((error) => Promise.reject(refusal(explainFileFailure(error))));
    if (!(await stat(root)).isDirectory()) throw refusal("it is not a folder");
    return new AssetFolder(root);
  }

  /**
   * Finds the file for a URL's path. The check is on the real path, so that neither `..` nor a symbolic link leads out
   * of the folder.
   */
  async find(urlPath: string): Promise<FoundFile | undefined> {
    const isHidden = (path: string): boolean => path.split(/[/\\]/).some((part) => part.startsWith("."));
    if (isHidden(urlPath)) return undefined;
    try {
      const path = await realpath(join(this.root, urlPath));
      const isInside = path.startsWith(join(this.root, sep)) && !isHidden(relative(this.root, path));
      const stats = await stat(path);
      return isInside && stats.isFile() ? { path, stats } : undefined;
    } catch {
      return undefined;
    }
  }
}
