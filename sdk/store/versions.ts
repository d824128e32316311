import { notAsync } from "../core/guard.ts";
import { FORMAT_VERSION } from "./store.ts";

/** The part of a game that decides whether it may use a store, and how old data is migrated. */
export interface VersionedGame {
  readonly hooks: { readonly name: string; migrate?(value: unknown, version: number, named?: string): unknown };
  readonly version: number;
  /** Its inner games. */
  readonly games: ReadonlyMap<string, VersionedGame>;
}

/** What a store says of itself. */
export interface StoreMetadata {
  readonly format: number;
  readonly game: string;
  /** By the games' names, the highest that has used it. */
  readonly versions: Readonly<Record<string, number>>;
}

/** The label that a store gets from this game. Throws if the game may not use a store that has `found`. */
export function metadataFor(game: VersionedGame, found: StoreMetadata | undefined): StoreMetadata {
  const all = [game, ...game.games.values()];
  const { name } = game.hooks;
  if (found !== undefined && !(found.format <= FORMAT_VERSION))
    throw new Error(
      `it has format ${found.format}, and this zstar reads formats up to ${FORMAT_VERSION}; use the release that wrote it, or a later one`,
    );
  if (found !== undefined && found.game !== name)
    throw new Error(`it belongs to the game ${found.game}, not to ${name}`);
  for (const one of all)
    checkVersion(
      one,
      Object.hasOwn(found?.versions ?? {}, one.hooks.name) ? (found?.versions[one.hooks.name] as number) : one.version,
    );
  const versions = {
    ...found?.versions,
    ...Object.fromEntries(all.map(({ hooks, version }) => [hooks.name, version])),
  };
  return { format: FORMAT_VERSION, game: name, versions };
}

/** A room's state or a named object, as this version of the game has it. */
export function migrateValue(game: VersionedGame, stored: number, value: unknown, named?: string): unknown {
  checkVersion(game, stored);
  return stored === game.version ? value : (notAsync("migrate", game.hooks.migrate?.(value, stored, named)) ?? value);
}

function checkVersion({ hooks, version }: VersionedGame, stored: number): void {
  if (stored > version)
    throw new Error(`it was written by version ${stored} of ${hooks.name}, and this is version ${version}`);
  if (stored < version && hooks.migrate === undefined)
    throw new Error(`it was written by version ${stored} of ${hooks.name}, and version ${version} has no \`migrate\``);
}
