import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import type { Assets } from "../assets/assets.ts";
import { type AssimpFactory, convertAc3d } from "./assimp.ts";
import type { Workshop } from "./meshes.ts";
import { blockText } from "./paint/font.ts";

export function nodeWorkshop(assets: Assets, mostVertices: number): Workshop {
  return { assets, sides: 12, mostVertices, text: blockText, assimp: runAssimp };
}

async function runAssimp(file: Uint8Array): Promise<string> {
  const load = createRequire(import.meta.url);
  // It would otherwise try to fetch its own file's path.
  const wasmBinary = await readFile(load.resolve("assimpjs/dist/assimpjs.wasm"));
  return convertAc3d(await (load("assimpjs") as AssimpFactory)({ wasmBinary }), file);
}
