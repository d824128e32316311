// Loads a user's game from a module file for `zstar serve`, and explains the usual reasons why that fails.
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { messageOf } from "../sdk/core/printable.ts";
import type * as Sdk from "../sdk/index.ts";
import { BUNDLED_NAMES } from "./bundled.ts";
import { UsageError } from "./failure.ts";

const TYPESCRIPT_FILE = /\.([cm]?ts|tsx)$/;

/** The hint for a `SyntaxError` that does not say where it is. */
export const NO_LOCATION = "; node --check shows where";

/** A game, with `serve` from the copy of zstar that the game itself imports. */
export interface LoadedGame {
  readonly game: Sdk.Game;
  readonly serve: typeof Sdk.serve;
}

export function requireFile(name: string): void {
  if (!statSync(name, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`${name} is neither a file nor a bundled game (${BUNDLED_NAMES})`);
}

/**
 * Lets a Node.js that cannot run TypeScript load the game in the file `name`, if the game's project has tsx. It does
 * nothing if the user has already chosen tsx.
 */
export async function enableTypeScript(name: string): Promise<void> {
  const runsTypeScript = (process.features as { typescript?: unknown }).typescript;
  const hasTsx = /\btsx\b/.test(`${process.env.NODE_OPTIONS} ${process.execArgv}`);
  if (!TYPESCRIPT_FILE.test(name) || runsTypeScript || hasTsx) return;
  const tsx = resolveFrom(pathToFileURL(name), "tsx");
  if (tsx !== undefined) await import(tsx);
}

/** Imports the game in the file `name`. */
export async function loadModule(name: string): Promise<LoadedGame> {
  requireFile(name);
  try {
    await enableTypeScript(name);
    const url = pathToFileURL(name);
    const game = (await import(url.href)).default;
    if (game === undefined) throw new Error("it has no default export; write `export default defineGame({ ... })`");
    if (game?.__esModule) throw new Error('it has been compiled to CommonJS; put "type": "module" in package.json');
    const { defineGame, serve }: typeof Sdk = await import(resolveSdk(url));
    return { game: defineGame(game) as Sdk.Game, serve };
  } catch (error) {
    const isTypeScript =
      (error as { code?: string }).code === "ERR_UNKNOWN_FILE_EXTENSION" && TYPESCRIPT_FILE.test(name);
    const cause = isTypeScript
      ? "this Node.js cannot run TypeScript; run `npm install --save-dev tsx`, compile it, or use Node.js 22.18 or later"
      : messageOf(error);
    throw new Error(`cannot load ${name}: ${cause}${describeErrorLocation(error)}`);
  }
}

/**
 * Finds the copy of zstar that a game's module imports, or else this copy. A globally installed command is a separate
 * copy of the package, and a game works only with the copy that it imports.
 */
function resolveSdk(module: URL): string {
  return resolveFrom(module, "zstar") ?? import.meta.resolve("zstar");
}

/** Returns the URL of a package as a module would find it, or undefined if it is not installed there. */
function resolveFrom(module: URL, packageName: string): string | undefined {
  try {
    return pathToFileURL(createRequire(module).resolve(packageName)).href;
  } catch {
    return undefined;
  }
}

/**
 * Returns text to append to an error's message. The text is the innermost stack location in the game's own code,
 * because the game's author needs no more of the stack. If the stack has no such location, the text is a hint for a
 * `SyntaxError`, and is empty for any other error.
 */
export function describeErrorLocation(error: unknown): string {
  const packageUrl = new URL("..", import.meta.url).href;
  const locations = (error instanceof Error && error.stack?.match(/file:\/\/\S+:\d+/g)) || [];
  const location = locations.find(
    (url) => !url.startsWith(packageUrl) && !/\/node_modules\/(commander|zstar)\//.test(url),
  );
  if (location !== undefined) return ` (${fileURLToPath(location)})`;
  return error instanceof SyntaxError ? NO_LOCATION : "";
}

/** Tells how to play a game that has controls, and so is meant for the viewer. */
export function describeViewer(url: string, viewerUrl: string): string {
  return `Open ${viewerUrl} in a browser, or run: zstar play ${url}`;
}

/** Tells how to play a game that has its own page. */
export function describePage(_url: string, pageUrl: string): string {
  return `Open ${pageUrl} in a browser`;
}
