// Translates a batch into Redis commands. scripts.ts lists the keys that they write.
import { type Batch, MAX_TOMBSTONES, NAMED_HEAD } from "../store.ts";

/**
 * The most fields and values in one command, because Lua can unpack only a few thousand values at once. The number is
 * even, so that no field is separated from its value.
 */
const MAX_ARGUMENTS = 1000;

/** The prefixes of a cluster's Redis keys and of its pub/sub channels. */
export interface Prefixes {
  readonly keys: string;
  readonly channels: string;
}

/**
 * Returns the arguments for the `commit` script: one flat list, in which each command is preceded by its number of
 * words. `ENTRY`, `RELEASE`, `GIVE` and `TOMBSTONE` are not Redis commands; the script implements them.
 */
export function commandsOf(
  { rooms, named, releasedNamed, broadcasts, tombstones = new Map() }: Batch,
  prefixes: Prefixes,
  node: string,
): string[] {
  const flat: string[] = [];
  const add = (...words: string[]): void => {
    flat.push(`${words.length}`, ...words);
  };
  const addInParts = (command: string, key: string, words: readonly string[]): void => {
    for (let at = 0; at < words.length; at += MAX_ARGUMENTS)
      add(command, prefixes.keys + key, ...words.slice(at, at + MAX_ARGUMENTS));
  };
  const updateHash = (key: string, fields: Iterable<readonly [string, string | undefined]>): void => {
    const words = { HDEL: [] as string[], HSET: [] as string[] };
    for (const [field, value] of fields) {
      if (value === undefined) words.HDEL.push(field);
      else words.HSET.push(field, value);
    }
    for (const [command, all] of Object.entries(words)) addInParts(command, key, all);
  };
  for (const [name, { records, isErased, release, entry }] of rooms) {
    if (isErased) add("DEL", `${prefixes.keys}room:${name}`);
    updateHash(`room:${name}`, records);
    // The entry goes before the release, because only the room's owner may write it.
    if (release === undefined && typeof entry === "string") add("ENTRY", node, name, entry);
    else if (release !== undefined || isErased || entry === null) add("ENTRY", node, name);
    if (release !== undefined)
      add("RELEASE", node, name, ...(release.wakeAt === undefined ? [] : [`${release.wakeAt}`]));
  }
  const heads = new Map<string, string | undefined>();
  for (const [key, { records, isErased }] of named) {
    if (isErased) add("DEL", `${prefixes.keys}named:${key}`);
    if (isErased || records.has(NAMED_HEAD)) heads.set(key, records.get(NAMED_HEAD));
    updateHash(
      `named:${key}`,
      [...records].filter(([field]) => field !== NAMED_HEAD),
    );
  }
  updateHash("named", heads);
  const index = { ZREM: [] as string[], ZADD: [] as string[] };
  for (const [key, head] of heads) {
    if (head === undefined) index.ZREM.push(key);
    else index.ZADD.push("0", key);
  }
  for (const [command, words] of Object.entries(index)) addInParts(command, "named-index", words);
  for (const [key, text] of tombstones) add("TOMBSTONE", key, text, `${MAX_TOMBSTONES}`);
  for (const key of releasedNamed) add("GIVE", node, key);
  for (const [channel, message] of broadcasts)
    add("PUBLISH", `${prefixes.channels}channel:${channel}`, `${node} ${message}`);
  return flat;
}
