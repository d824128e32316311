// A number for each player's name, which all of a game's rooms share and a store keeps.
import type { Player, Room } from "zstar";

/**
 * Anyone can make up names, so they cannot each have a named object. They share a few, since one for all would be wanted by
 * every node. A full page forgets the name that it wrote longest ago.
 */
export const PAGES = 64;
export const NAMES_A_PAGE = 64;

type Page = Map<string, number>;

/** It can make the transaction run again, so call it before anything that is not undone. */
export function readAccount(room: Room, book: string, name: string): number {
  return room.named<Page>(pageOf(book, name))?.get(name) ?? 0;
}

/** The same holds for this, which is best called from a task. */
export function writeAccount(room: Room, book: string, name: string, value: number): void {
  const page = room.named(pageOf(book, name), (): Page => new Map());
  page.delete(name);
  page.set(name, value);
  for (const oldest of [...page.keys()].slice(0, -NAMES_A_PAGE)) page.delete(oldest);
}

/** A guest's name is made from its id, so it would never lead back to its account. */
export function hasAccount({ id, name }: Pick<Player, "id" | "name">): boolean {
  return name !== `guest${id}`;
}

function pageOf(book: string, name: string): string {
  const hash = [...name].reduce((sum, letter) => (31 * sum + (letter.codePointAt(0) ?? 0)) % 65_521, 0);
  return `${book}/${hash % PAGES}`;
}
