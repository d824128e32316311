import type { Batch } from "../store/store.ts";

/** Lua can unpack only a few thousand values at once. It is even, so that no pair is cut. */
const MOST_ARGUMENTS = 1000;

/** A batch as the `commit` script takes it. */
export function commandsOf({ rooms, named, givenUp, broadcasts }: Batch, prefix: string, node: string): string[] {
  const flat: string[] = [];
  const add = (...words: string[]): void => void flat.push(`${words.length}`, ...words);
  const change = (key: string, fields: ReadonlyMap<string, string | undefined>): void => {
    const words = { HDEL: [] as string[], HSET: [] as string[] };
    for (const [field, value] of fields) {
      if (value === undefined) words.HDEL.push(field);
      else words.HSET.push(field, value);
    }
    for (const [command, all] of Object.entries(words))
      for (let at = 0; at < all.length; at += MOST_ARGUMENTS)
        add(command, prefix + key, ...all.slice(at, at + MOST_ARGUMENTS));
  };
  for (const [name, { records, isErased, release }] of rooms) {
    if (isErased) add("DEL", `${prefix}room:${name}`);
    change(`room:${name}`, records);
    if (release === undefined) continue;
    add("HDEL", `${prefix}owners`, name);
    add("SREM", `${prefix}rooms:${node}`, name);
    if (release.wakeAt !== undefined) add("ZADD", `${prefix}due`, `${release.wakeAt}`, name);
  }
  change("named", named);
  for (const key of givenUp) add("GIVE", key);
  for (const [channel, message] of broadcasts) add("PUBLISH", `${prefix}channel:${channel}`, `${node} ${message}`);
  return flat;
}
