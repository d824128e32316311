import type { Key } from "./key.ts";

export interface Entry {
  readonly key: Key | undefined;
  readonly size: number;
}

/** Entries, oldest first, with at most one for each key. It holds a scene, and what waits for a slow reader. */
export class KeyedQueue<E extends Entry> {
  /** The sum of the entries' sizes. */
  size = 0;
  readonly entries = new Set<E>();
  private readonly families = new Map<string, Map<Key["id"], E[]>>();

  /** Erases what the entry supersedes, and puts it at the end. */
  add(entry: E): void {
    const { key } = entry;
    if (key !== undefined) {
      let things = this.families.get(key.family);
      if (things === undefined) {
        things = new Map();
        this.families.set(key.family, things);
      }
      const aspects = things.get(key.id);
      if (aspects === undefined) things.set(key.id, [entry]);
      else this.dropSuperseded(aspects, key).push(entry);
    }
    this.entries.add(entry);
    this.size += entry.size;
  }

  /** Erases the entry with this key, or for a removal every entry of its id. */
  erase(key: Key): void {
    const things = this.families.get(key.family);
    const aspects = things?.get(key.id);
    if (aspects !== undefined && this.dropSuperseded(aspects, key).length === 0) things?.delete(key.id);
  }

  /** Takes one entry out, whatever its key means. */
  delete(entry: E): void {
    this.drop(entry);
    const { key } = entry;
    if (key === undefined) return;
    const things = this.families.get(key.family);
    const aspects = things?.get(key.id) ?? [];
    aspects.splice(aspects.indexOf(entry), 1);
    if (aspects.length === 0) things?.delete(key.id);
  }

  ids(family: string): Iterable<Key["id"]> {
    return this.families.get(family)?.keys() ?? [];
  }

  aspects(family: string, id: Key["id"]): readonly E[] {
    return this.families.get(family)?.get(id) ?? [];
  }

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
