// A large container is stored as one whole record and a chain of small records, its deltas. The cost of a commit then
// depends on what has changed, and not on the container's size. stored-nodes.ts decides which kind of record to write.

import { replaceRange } from "../../state/splices.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import { encodeValue, type Flat, type IdOf } from "./graph.ts";

/**
 * One change to a container, with its values encoded as in a `Flat`. For an array it is
 * `[index, removedCount, ...added]`, like the arguments of `splice`. For other containers it is `[key, value]` to set a
 * key, or `[key]` to delete one.
 */
type Edit = unknown[];

/** Collects the changes to one container since its last record was written. */
export class Delta {
  /** Roughly how many entries have changed. */
  size = 0;
  private readonly splices: [index: number, removed: number, added: unknown[]][] = [];
  private readonly changedKeys = new Set<unknown>();
  /** The keys that were deleted or added, in the order in which that last happened. */
  private readonly movedKeys = new Set<unknown>();

  change(key: unknown): void {
    this.changedKeys.add(key);
    this.size = this.changedKeys.size + this.movedKeys.size;
  }

  move(key: unknown): void {
    this.movedKeys.delete(key);
    this.movedKeys.add(key);
    this.size = this.changedKeys.size + this.movedKeys.size;
  }

  splice(index: number, removed: number, added: unknown[]): void {
    this.splices.push([index, removed, added]);
    this.size += 1 + added.length;
  }

  /** Makes the text of the delta's record, which is a JSON array of edits. */
  encode(node: StateNode, idOf: IdOf): string {
    const encode = (value: unknown): unknown => encodeValue(value, idOf);
    const put = (key: unknown): Edit => [encode(key), node.kind === "s" ? 0 : encode(node.get(key))];
    const edits: Edit[] = this.splices.map(([index, removed, added]) => [index, removed, ...added.map(encode)]);
    for (const key of this.changedKeys) if (!this.movedKeys.has(key)) edits.push(put(key));
    // A moved key is deleted and then set again, so that loading restores the order of the keys.
    for (const key of this.movedKeys) {
      edits.push([encode(key)]);
      if (node.has(key)) edits.push(put(key));
    }
    return JSON.stringify(edits);
  }
}

/** Applies a container's deltas, oldest first, to its whole record. */
export function applyDeltas(whole: Flat, deltas: readonly string[]): Flat {
  if (deltas.length === 0) return whole;
  const [kind, shape] = whole;
  const values = whole.slice(2);
  const edits = deltas.flatMap((delta) => JSON.parse(delta) as Edit[]);
  if (kind === "a") return [kind, shape, ...spliceAll(values, edits)];
  return [kind, shape, ...putAll(values, kind === "s" ? 1 : 2, edits)];
}

function spliceAll(items: unknown[], edits: readonly Edit[]): unknown[] {
  for (const edit of edits) replaceRange(items, edit[0] as number, edit[1] as number, edit.slice(2));
  return items;
}

/**
 * Applies edits to an object, a Map or a Set. Each entry takes `width` values: 1 for a Set's member, 2 for a key and
 * its value.
 */
function putAll(values: readonly unknown[], width: number, edits: readonly Edit[]): unknown[] {
  const entries = new Map<string, unknown[]>();
  for (let at = 0; at < values.length; at += width)
    entries.set(JSON.stringify(values[at]), values.slice(at, at + width));
  for (const edit of edits) {
    if (edit.length === 1) entries.delete(JSON.stringify(edit[0]));
    else entries.set(JSON.stringify(edit[0]), edit.slice(0, width));
  }
  return [...entries.values()].flat();
}
