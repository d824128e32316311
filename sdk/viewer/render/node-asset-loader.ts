// The `AssetLoader` for Node.js, which the terminal viewer and `readModel` use.

import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import type { AssetDownloader } from "../assets/asset-downloader.ts";
import type { AssetLoader } from "./asset-loader.ts";
import { type AssimpFactory, convertAc3d } from "./assimp.ts";
import { blockText } from "./software/font.ts";

export function nodeAssetLoader(downloader: AssetDownloader, maxVertices: number): AssetLoader {
  return { downloader, sides: 12, maxVertices, text: blockText, assimp: runAssimp };
}

async function runAssimp(file: Uint8Array): Promise<string> {
  const load = createRequire(import.meta.url);
  // The WebAssembly file is passed in, because Assimp would otherwise call `fetch` with a file path.
  const wasmBinary = await readFile(load.resolve("assimpjs/dist/assimpjs.wasm"));
  return convertAc3d(await (load("assimpjs") as AssimpFactory)({ wasmBinary }), file);
}
