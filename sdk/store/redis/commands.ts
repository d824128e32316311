import { type Batch, NAMED_HEAD } from "../store.ts";

/** Lua can unpack only a few thousand values at once. It is even, so that no pair is cut. */
const MAX_ARGUMENTS = 1000;

/** What starts the names of a cluster's keys, and of its channels. */
export interface Prefixes {
  readonly keys: string;
  readonly channels: string;
}

/** A batch as the `commit` script takes it. */
export function commandsOf(
  { rooms, named, releasedNamed: givenUp, broadcasts }: Batch,
  prefixes: Prefixes,
  node: string,
): string[] {
  const flat: string[] = [];
  const add = (...words: string[]): void => void flat.push(`${words.length}`, ...words);
  const change = (key: string, fields: Iterable<readonly [string, string | undefined]>): void => {
    const words = { HDEL: [] as string[], HSET: [] as string[] };
    for (const [field, value] of fields) {
      if (value === undefined) words.HDEL.push(field);
      else words.HSET.push(field, value);
    }
    for (const [command, all] of Object.entries(words))
      for (let at = 0; at < all.length; at += MAX_ARGUMENTS)
        add(command, prefixes.keys + key, ...all.slice(at, at + MAX_ARGUMENTS));
  };
  for (const [name, { records, isErased, release }] of rooms) {
    if (isErased) add("DEL", `${prefixes.keys}room:${name}`);
    change(`room:${name}`, records);
    if (release !== undefined)
      add("RELEASE", node, name, ...(release.wakeAt === undefined ? [] : [`${release.wakeAt}`]));
  }
  const heads = new Map<string, string | undefined>();
  for (const [key, { records, isErased }] of named) {
    if (isErased) add("DEL", `${prefixes.keys}named:${key}`);
    if (isErased || records.has(NAMED_HEAD)) heads.set(key, records.get(NAMED_HEAD));
    change(
      `named:${key}`,
      [...records].filter(([field]) => field !== NAMED_HEAD),
    );
  }
  change("named", heads);
  for (const key of givenUp) add("GIVE", node, key);
  for (const [channel, message] of broadcasts)
    add("PUBLISH", `${prefixes.channels}channel:${channel}`, `${node} ${message}`);
  return flat;
}
