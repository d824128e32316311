import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

/**
 * Calls `use` with a temporary folder, and removes the folder afterwards. The folder is inside the project, because the
 * system's temporary folder can be in memory, where a sync costs nothing.
 *
 * @template T
 * @param {(folder: string) => Promise<T>} use
 */
export async function withFolder(use) {
  const parent = fileURLToPath(new URL("../../.cache/", import.meta.url));
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(`${parent}store-`);
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
