import type { KeyValueStore } from "../store/local-store.ts";
import { SortedKeys } from "../store/sorted-keys.ts";
import type { Records } from "../store/store.ts";

/** The store of a `durable` test server. It is a Map, so it survives that server's `restart` but not the process. */
export class MemoryKeyValueStore implements KeyValueStore {
  private readonly texts = new Map<string, string>();
  private readonly keys = new SortedKeys();

  get(key: string): string | undefined {
    return this.texts.get(key);
  }

  getByPrefix(prefix: string): Records {
    const records: Records = new Map();
    for (const key of this.keys.range(prefix)) records.set(key.slice(prefix.length), this.texts.get(key) as string);
    return records;
  }

  firstKey(prefix: string, from: string): string | undefined {
    return this.keys.range(prefix, from).next().value;
  }

  async write(changes: ReadonlyMap<string, string | undefined>): Promise<void> {
    for (const [key, text] of changes) {
      if (text === undefined) {
        this.texts.delete(key);
        this.keys.delete(key);
      } else {
        if (!this.texts.has(key)) this.keys.add(key);
        this.texts.set(key, text);
      }
    }
  }

  async close(): Promise<void> {}
}
