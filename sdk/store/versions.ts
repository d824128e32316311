// Decides whether a game may use an existing store, and migrates data that an older version of the game has written.
import { notAsync } from "../core/guard.ts";
import { incompatible } from "./errors.ts";
import { FORMAT_VERSION } from "./store.ts";

/** The part of a game that decides whether it may use a store, and how old data is migrated. */
export interface VersionedGame {
  readonly hooks: { readonly name: string; migrate?(value: unknown, version: number, named?: string): unknown };
  readonly version: number;
  /** The games that are nested in this one. */
  readonly games: ReadonlyMap<string, VersionedGame>;
}

/** The record that says who has written a store. It is kept as JSON under the key `label`. */
export interface StoreMetadata {
  readonly format: number;
  readonly game: string;
  /** For each game's name, the highest version that has used the store. */
  readonly versions: Readonly<Record<string, number>>;
}

/**
 * Returns the metadata to write when this game opens a store that has the metadata `found`. Throws `store-incompatible`
 * if the game may not use that store.
 */
export function metadataFor(game: VersionedGame, found: StoreMetadata | undefined): StoreMetadata {
  const all = [game, ...game.games.values()];
  const { name } = game.hooks;
  if (found !== undefined && !(found.format <= FORMAT_VERSION))
    throw incompatible(
      `it has format ${found.format}, and this zstar reads formats up to ${FORMAT_VERSION}; use the release that wrote it, or a later one`,
    );
  if (found !== undefined && found.game !== name)
    throw incompatible(`it belongs to the game ${found.game}, not to ${name}`);
  const storedVersions = found?.versions ?? {};
  for (const one of all) {
    if (Object.hasOwn(storedVersions, one.hooks.name)) checkVersion(one, storedVersions[one.hooks.name] as number);
  }
  const versions = {
    ...found?.versions,
    ...Object.fromEntries(all.map(({ hooks, version }) => [hooks.name, version])),
  };
  return { format: FORMAT_VERSION, game: name, versions };
}

/** Converts a room's state or a named object from the version that stored it to the game's current version. */
export function migrateValue(game: VersionedGame, stored: number, value: unknown, named?: string): unknown {
  checkVersion(game, stored);
  return stored === game.version ? value : (notAsync("migrate", game.hooks.migrate?.(value, stored, named)) ?? value);
}

function checkVersion({ hooks, version }: VersionedGame, stored: number): void {
  if (stored > version)
    throw incompatible(`it was written by version ${stored} of ${hooks.name}, and this is version ${version}`);
  if (stored < version && hooks.migrate === undefined)
    throw incompatible(
      `it was written by version ${stored} of ${hooks.name}, and version ${version} has no \`migrate\``,
    );
}
