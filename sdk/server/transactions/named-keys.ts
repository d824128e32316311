// The names of named objects, and the keys under which a server and its store know them. An object's key is the name of
// the game that owns it, a slash and its own name.
import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import type { CompiledGame } from "../compile-game.ts";

/** Named objects with this prefix belong to the SDK, and do not go through a game's `migrate`. */
const RESERVED_PREFIX = "zstar.";

export const NAME_RULE = "1 to 200 characters and no control characters";

export function isObjectName(name: unknown): name is string {
  return typeof name === "string" && /^[^\p{Cc}\p{Cs}]{1,200}$/u.test(name);
}

export function isReserved(name: unknown): boolean {
  return typeof name === "string" && name.startsWith(RESERVED_PREFIX);
}

/**
 * Returns the name unless it is reserved. A game may build a name from a player's text, and the player must not be able
 * to read a match's tickets in that way.
 */
export function checkNotReserved(name: string): string {
  if (isReserved(name))
    throw invalidArgument(`names that start with ${RESERVED_PREFIX} are reserved, and ${describeValue(name)} does`);
  return name;
}

/** What the keys of all objects of a game start with. */
export function keyPrefixOf(owner: CompiledGame): string {
  return `${owner.hooks.name}/`;
}

export function keyOf(owner: CompiledGame, name: string): string {
  if (!isObjectName(name))
    throw invalidArgument(`a named object's name has ${NAME_RULE}, unlike ${describeValue(name)}`);
  return keyPrefixOf(owner) + name;
}

/** Knows which of a server's games owns a named object. The owner's `version`, `migrate` and `classes` apply to it. */
export class NamedOwners {
  private readonly main: CompiledGame;
  /** The names of the inner games that have `sharesNamed`. A game's queues have its name too, and so follow it. */
  private readonly sharing: ReadonlySet<string>;

  constructor(main: CompiledGame) {
    const sharing = [...main.games.values()].filter(({ hooks }) => hooks.sharesNamed);
    this.main = main;
    this.sharing = new Set(sharing.map(({ hooks }) => hooks.name));
  }

  /** The owner of the objects that a game's own code uses. */
  ownerFor(game: CompiledGame): CompiledGame {
    return this.sharing.has(game.hooks.name) ? this.main : game;
  }

  /** Whether inner games use this owner's objects. */
  isShared(owner: CompiledGame): boolean {
    return owner === this.main && this.sharing.size > 0;
  }

  /**
   * The prefixes of the keys that look like this owner's and are not: those of the SDK's objects, and those of a game
   * such as `arcade/chess` if the owner is `arcade`.
   */
  foreignPrefixesOf(owner: CompiledGame): string[] {
    const own = keyPrefixOf(owner);
    const all = [this.main, ...this.main.games.values()].map(keyPrefixOf);
    return [own + RESERVED_PREFIX, ...all.filter((prefix) => prefix !== own && prefix.startsWith(own))];
  }
}
