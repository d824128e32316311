// Keeps keys in memory in the order that LMDB and Redis give them, so that a listing is the same with any store or none.

/** A chunk that grows past this length is split in two. Adding a key then moves few others, however many there are. */
const MAX_CHUNK = 512;

/**
 * Compares two well-formed strings by their code points, which is also the order of their UTF-8 bytes. The operator `<`
 * compares UTF-16 units, and so puts an emoji before U+FFFD.
 */
export function compareKeys(one: string, other: string): number {
  let at = 0;
  while (at < one.length && one.charCodeAt(at) === other.charCodeAt(at)) at++;
  return (one.codePointAt(at) ?? -1) - (other.codePointAt(at) ?? -1);
}

/** A set of strings that can be read in order from any point. */
export class SortedKeys {
  /** The keys in order. No chunk is empty. */
  private readonly chunks: string[][] = [];

  add(key: string): void {
    const { chunks } = this;
    const index = Math.min(this.chunkFor(key), chunks.length - 1);
    const chunk = chunks[index];
    if (chunk === undefined) {
      chunks.push([key]);
      return;
    }
    const at = positionIn(chunk, key);
    if (chunk[at] === key) return;
    chunk.splice(at, 0, key);
    if (chunk.length > MAX_CHUNK) chunks.splice(index + 1, 0, chunk.splice(MAX_CHUNK / 2));
  }

  delete(key: string): void {
    const index = this.chunkFor(key);
    const chunk = this.chunks[index] ?? [];
    const at = positionIn(chunk, key);
    if (chunk[at] !== key) return;
    chunk.splice(at, 1);
    if (chunk.length === 0) this.chunks.splice(index, 1);
  }

  /** Yields the keys that start with `prefix` and do not come before `from`, which must itself start with `prefix`. */
  *range(prefix: string, from = prefix): Generator<string, undefined> {
    for (let index = this.chunkFor(from); index < this.chunks.length; index++) {
      const chunk = this.chunks[index] as string[];
      for (let at = positionIn(chunk, from); at < chunk.length; at++) {
        const key = chunk[at] as string;
        if (!key.startsWith(prefix)) return;
        yield key;
      }
    }
  }

  /** The index of the first chunk whose last key does not come before this one. */
  private chunkFor(key: string): number {
    return countBefore(this.chunks, (chunk) => compareKeys(chunk.at(-1) as string, key) < 0);
  }
}

function positionIn(chunk: readonly string[], key: string): number {
  return countBefore(chunk, (other) => compareKeys(other, key) < 0);
}

/** Counts the leading items for which `isBefore` holds, by binary search. */
function countBefore<Item>(items: readonly Item[], isBefore: (item: Item) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}
