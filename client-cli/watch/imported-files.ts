// Decides what to watch for one import. A file is stamped before Node.js reads it, so no later change is missed.
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { type StampedFile, stampFile } from "./file-stamps.ts";

const ZSTAR_BUILD = new URL("../..", import.meta.url).href;

/** Installed packages and zstar itself are not watched. A linked package is, because Node.js resolves its link. */
function isOwnCode(url: string | undefined): url is string {
  return url?.startsWith("file:") === true && !url.includes("/node_modules/") && !url.startsWith(ZSTAR_BUILD);
}

export function filesOfModule(url: string): StampedFile[] {
  return isOwnCode(url) ? [stampFile(fileURLToPath(url))] : [];
}

/** Returns the folders in which a missing module could appear. A folder's stamp changes when it gains a file. */
export function filesOfFailure(specifier: string, importer: string | undefined): StampedFile[] {
  if (!isOwnCode(importer)) return [];
  if (/^(\.{0,2}\/|file:)/.test(specifier)) return [stampFile(dirname(fileURLToPath(new URL(specifier, importer))))];
  return (createRequire(importer).resolve.paths(specifier) ?? []).map(stampFile);
}
