import type { Key } from "./key.ts";

/** An item of a {@link KeyedQueue}. An entry with no key is never replaced by another. */
export interface Entry {
  readonly key: Key | undefined;
  readonly size: number;
}

/**
 * A queue that holds at most one entry for each key, oldest first. A new entry replaces the older one with its key. It
 * stores the messages of a scene, and also the messages that wait for a slow reader.
 */
export class KeyedQueue<E extends Entry> {
  /** The sum of the entries' sizes. */
  size = 0;
  readonly entries = new Set<E>();
  /** The entries that have a key, by family and then by id. */
  private readonly families = new Map<string, Map<Key["id"], E[]>>();

  /** Appends an entry, and erases the older entries that it replaces. */
  add(entry: E): void {
    const { key } = entry;
    if (key !== undefined) {
      let byId = this.families.get(key.family);
      if (byId === undefined) {
        byId = new Map();
        this.families.set(key.family, byId);
      }
      const aspects = byId.get(key.id);
      if (aspects === undefined) byId.set(key.id, [entry]);
      else this.dropSuperseded(aspects, key).push(entry);
    }
    this.entries.add(entry);
    this.size += entry.size;
  }

  /** Erases the entry with this key. If the key is a removal, erases every entry with its id. */
  erase(key: Key): void {
    const byId = this.families.get(key.family);
    const aspects = byId?.get(key.id);
    if (aspects !== undefined && this.dropSuperseded(aspects, key).length === 0) byId?.delete(key.id);
  }

  /** Removes this one entry, which must be in the queue. No other entry is erased, even if this one is a removal. */
  delete(entry: E): void {
    this.drop(entry);
    const { key } = entry;
    if (key === undefined) return;
    const byId = this.families.get(key.family);
    const aspects = byId?.get(key.id) ?? [];
    aspects.splice(aspects.indexOf(entry), 1);
    if (aspects.length === 0) byId?.delete(key.id);
  }

  /** Returns the entry that has exactly this key. It returns none for a removal, which replaces more than one. */
  find(key: Key | undefined): E | undefined {
    if (key === undefined || key.aspect === null) return undefined;
    return this.aspects(key.family, key.id).find((entry) => entry.key?.aspect === key.aspect);
  }

  ids(family: string): Iterable<Key["id"]> {
    return this.families.get(family)?.keys() ?? [];
  }

  aspects(family: string, id: Key["id"]): readonly E[] {
    return this.families.get(family)?.get(id) ?? [];
  }

  /** `aspects` lists the entries of one id. Drops those that the key replaces, and returns the same list. */
  private dropSuperseded(aspects: E[], { aspect }: Key): E[] {
    let kept = 0;
    for (const entry of aspects) {
      if (aspect === null || entry.key?.aspect === aspect) this.drop(entry);
      else aspects[kept++] = entry;
    }
    aspects.length = kept;
    return aspects;
  }

  private drop(entry: E): void {
    this.entries.delete(entry);
    this.size -= entry.size;
  }
}
