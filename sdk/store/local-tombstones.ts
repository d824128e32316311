// The tombstones of a `LocalStore`. Their keys are also written into a ring of numbered slots, so the oldest one can be
// found and deleted without reading the others.
import { type Changes, MAX_TOMBSTONES } from "./store.ts";

export const TOMBSTONE = "tombstone\x01";
const SLOT = "tombstone-slot\x01";
const NEXT_SLOT = "next-tombstone-slot";

/** Adds to `changes` what writes these tombstones and deletes the ones that they replace. */
export function addTombstones(
  storage: { get(key: string): string | undefined },
  tombstones: ReadonlyMap<string, string>,
  changes: Changes,
): void {
  let slot = Number(storage.get(NEXT_SLOT) ?? 0);
  for (const [key, text] of tombstones) {
    const replaced = changes.get(SLOT + slot) ?? storage.get(SLOT + slot);
    if (replaced !== undefined) changes.set(TOMBSTONE + replaced, undefined);
    changes.set(SLOT + slot, key);
    changes.set(TOMBSTONE + key, text);
    slot = (slot + 1) % MAX_TOMBSTONES;
  }
  changes.set(NEXT_SLOT, `${slot}`);
}
