import type { KeyValueStore } from "../store/local-store.ts";
import type { Records } from "../store/store.ts";

/** The store of a `durable` test server. It is a Map, so it survives that server's `restart` but not the process. */
export class MemoryKeyValueStore implements KeyValueStore {
  private readonly texts = new Map<string, string>();

  get(key: string): string | undefined {
    return this.texts.get(key);
  }

  getByPrefix(prefix: string): Records {
    return new Map(
      [...this.texts].filter(([key]) => key.startsWith(prefix)).map(([key, text]) => [key.slice(prefix.length), text]),
    );
  }

  async write(changes: ReadonlyMap<string, string | undefined>): Promise<void> {
    for (const [key, text] of changes) {
      if (text === undefined) this.texts.delete(key);
      else this.texts.set(key, text);
    }
  }

  async close(): Promise<void> {}
}
