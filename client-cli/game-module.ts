// Loads a user's game from a module file for `zstar serve`, and explains the usual reasons why that fails.
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { messageOf } from "../sdk/core/printable.ts";
import type * as Sdk from "../sdk/index.ts";
import { BUNDLED_NAMES } from "./bundled.ts";
import { UsageError } from "./failure.ts";

/** Imports the game in the file `name`. Also returns `serve` from the copy of zstar that the game itself imports. */
export async function loadModule(name: string): Promise<{ game: Sdk.Game; serve: typeof Sdk.serve }> {
  if (!statSync(name, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`${name} is neither a file nor a bundled game (${BUNDLED_NAMES})`);
  try {
    const url = pathToFileURL(name);
    const game = (await import(url.href)).default;
    if (game === undefined) throw new Error("it has no default export; write `export default defineGame({ ... })`");
    if (game?.__esModule) throw new Error('it has been compiled to CommonJS; put "type": "module" in package.json');
    const { defineGame, serve }: typeof Sdk = await import(resolveSdk(url));
    return { game: defineGame(game) as Sdk.Game, serve };
  } catch (error) {
    const isTypeScript = (error as { code?: string }).code === "ERR_UNKNOWN_FILE_EXTENSION" && /\.[cm]?ts$/.test(name);
    const cause = isTypeScript
      ? "this Node.js cannot run TypeScript; compile it, set NODE_OPTIONS='--import tsx', or use Node.js 22.18 or later"
      : messageOf(error);
    throw new Error(`cannot load ${name}: ${cause}${describeErrorLocation(error)}`);
  }
}

/**
 * Finds the copy of zstar that a game's module imports, or else this copy. A globally installed command is a separate
 * copy of the package, and a game works only with the copy that it imports.
 */
function resolveSdk(module: URL): string {
  try {
    return pathToFileURL(createRequire(module).resolve("zstar")).href;
  } catch {
    return import.meta.resolve("zstar");
  }
}

/**
 * Returns text to append to an error's message. The text is the innermost stack location in the game's own code,
 * because the game's author needs no more of the stack. If the stack has no such location, the text is a hint for a
 * `SyntaxError`, and is empty for any other error.
 */
export function describeErrorLocation(error: unknown): string {
  const packageUrl = new URL("..", import.meta.url).href;
  const locations = (error instanceof Error && error.stack?.match(/file:\/\/\S+:\d+:\d+/g)) || [];
  const location = locations.find(
    (url) => !url.startsWith(packageUrl) && !/\/node_modules\/(commander|zstar)\//.test(url),
  );
  if (location !== undefined) return ` (${fileURLToPath(location)})`;
  return error instanceof SyntaxError ? "; node --check shows where" : "";
}
