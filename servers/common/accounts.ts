// Accounts: one number for each player's name, such as its money or its wins. The numbers live in named objects, so all
// of a game's rooms share them and a store keeps them.
import type { Player, Room } from "zstar";

/**
 * The number of buckets. A bucket is a named object that holds the accounts of many names, and a hash of the name
 * chooses the bucket. Anyone can make up names, so one object for each name would fill the store. One object for all
 * names would make every node of a cluster compete for it.
 */
export const BUCKETS = 64;
/** A full bucket forgets the name that was written longest ago. */
export const NAMES_PER_BUCKET = 64;

type Bucket = Map<string, number>;

/**
 * Returns the number for a name, or 0. `kind` tells a game's sorts of account apart, such as "money".
 *
 * If another node holds the named object, the SDK undoes the transaction and runs it again. So call this before any
 * change that the SDK cannot undo.
 */
export function readAccount(room: Room, kind: string, name: string): number {
  return room.named<Bucket>(bucketNameOf(kind, name))?.get(name) ?? 0;
}

/**
 * Sets the number for a name. Like `readAccount`, this can make the transaction run again, so it is best called from a
 * task.
 */
export function writeAccount(room: Room, kind: string, name: string, value: number): void {
  const bucket = room.named(bucketNameOf(kind, name), (): Bucket => new Map());
  // A Map keeps the order of insertion, so deleting first makes this name the newest.
  bucket.delete(name);
  bucket.set(name, value);
  for (const oldest of [...bucket.keys()].slice(0, -NAMES_PER_BUCKET)) bucket.delete(oldest);
}

/**
 * Whether a player has an account, which it has if it gave a name. A player that gave none is called `guest` followed
 * by its id, and will never have that name again.
 */
export function hasAccount({ id, name }: Pick<Player, "id" | "name">): boolean {
  return name !== `guest${id}`;
}

function bucketNameOf(kind: string, name: string): string {
  const hash = [...name].reduce((sum, letter) => (31 * sum + (letter.codePointAt(0) ?? 0)) % 65_521, 0);
  return `${kind}/${hash % BUCKETS}`;
}
