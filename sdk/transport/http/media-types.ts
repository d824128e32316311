// The content types with which a game's assets are served.

import { extname } from "node:path";

const ASSET_TYPES: Readonly<Record<string, string>> = {
  ".gltf": "model/gltf+json",
  ".glb": "model/gltf-binary",
  ".bin": "application/octet-stream",
  ".wrl": "model/vrml",
  ".wrz": "application/gzip",
  ".gz": "application/gzip",
  ".ac": "application/octet-stream",
  ".3ds": "application/octet-stream",
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".wav": "audio/wav",
  ".ogg": "audio/ogg",
  ".mp3": "audio/mpeg",
  ".js": "text/plain; charset=utf-8",
  ".mjs": "text/plain; charset=utf-8",
};

export const isAssetPath = (path: string): boolean => Object.hasOwn(ASSET_TYPES, extname(path).toLowerCase());

/**
 * Returns an asset's content type. That is never HTML or JavaScript, because those would run with the viewer's origin.
 */
export function assetTypeOf(path: string): string {
  return ASSET_TYPES[extname(path).toLowerCase()] ?? "application/octet-stream";
}
