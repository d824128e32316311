import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { messageOf } from "../sdk/core/printable.ts";
import type * as Sdk from "../sdk/index.ts";
import { BUNDLED_NAMES } from "./bundled.ts";
import { Misuse } from "./failure.ts";

export async function loadModule(name: string): Promise<{ game: Sdk.Game; serve: typeof Sdk.serve }> {
  if (!statSync(name, { throwIfNoEntry: false })?.isFile())
    throw new Misuse(`${name} is neither a file nor a bundled game (${BUNDLED_NAMES})`);
  try {
    const url = pathToFileURL(name);
    const game = (await import(url.href)).default;
    if (game === undefined) throw new Error("it has no default export; write `export default defineGame({ ... })`");
    if (game?.__esModule) throw new Error('it has been compiled to CommonJS; put "type": "module" in package.json');
    const { defineGame, serve }: typeof Sdk = await import(sdkOf(url));
    return { game: defineGame(game) as Sdk.Game, serve };
  } catch (error) {
    const isTypeScript = (error as { code?: string }).code === "ERR_UNKNOWN_FILE_EXTENSION" && /\.[cm]?ts$/.test(name);
    const cause = isTypeScript
      ? "this Node.js cannot run TypeScript; compile it, set NODE_OPTIONS='--import tsx', or use Node.js 22.18 or later"
      : messageOf(error);
    throw new Error(`cannot load ${name}: ${cause}${whereThrown(error)}`);
  }
}

/** A global command has a copy of the package of its own, and a game works only with the one that it imports. */
function sdkOf(module: URL): string {
  try {
    return pathToFileURL(createRequire(module).resolve("zstar")).href;
  } catch {
    return import.meta.resolve("zstar");
  }
}

/** The innermost place in the game's own code, which is all of the stack that its author needs. */
export function whereThrown(error: unknown): string {
  const ours = new URL("..", import.meta.url).href;
  const places = (error instanceof Error && error.stack?.match(/file:\/\/\S+:\d+:\d+/g)) || [];
  const place = places.find((url) => !url.startsWith(ours) && !/\/node_modules\/(commander|zstar)\//.test(url));
  if (place !== undefined) return ` (${fileURLToPath(place)})`;
  return error instanceof SyntaxError ? "; node --check shows where" : "";
}
