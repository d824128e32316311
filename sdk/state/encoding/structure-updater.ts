import { isContainer } from "../path.ts";
import { toWire } from "../shape.ts";
import { findSplices, replaceRange, type Splice } from "../splices.ts";
import type { StateNode } from "../tracking/node.ts";
import { RecordNode } from "../tracking/record-node.ts";
import { ABSENT, Baseline } from "./baseline.ts";
import type { Baselines } from "./baselines.ts";
import { childNode } from "./child-node.ts";
import { sortFields } from "./concealment/field-order.ts";
import type { PatchWriter } from "./patch-writer.ts";
import { DELETE, ENTRIES } from "./value-list.ts";
import type { Visibility } from "./visibility.ts";

/** Writes a structural change. The encoder calls it only if the node is still reachable once all changes are known. */
export type Edit = (writer: PatchWriter) => void;

/**
 * Brings baselines up to date with structural changes: keys that were added or deleted, splices, and references to
 * other nodes. A container that the clients do not have yet gets a new baseline here.
 */
export class StructureUpdater {
  private readonly baselines: Baselines;
  private readonly visibility: Visibility;

  constructor(baselines: Baselines, visibility: Visibility) {
    this.baselines = baselines;
    this.visibility = visibility;
  }

  /** Updates one baseline, and returns the function that writes the change. A new baseline reads its whole node. */
  update(baseline: Baseline): Edit {
    const { node } = baseline;
    if (node.shape.isRuled) {
      this.baselines.addRuled(baseline);
      this.visibility.openView(baseline);
    }
    if (node instanceof RecordNode) return this.updateRecord(baseline, node);
    return node.kind === "a" ? this.updateArray(baseline) : this.updateKeys(baseline);
  }

  /** Converts a value to the form that a baseline holds: a rounded scalar, or the linked baseline of a container. */
  private toHeld(baseline: Baseline, key: unknown, value: unknown): unknown {
    const { node } = baseline;
    if (!isContainer(value)) return toWire(value, node.shape.of(key));
    const position = node.kind === "a" ? (key as number) : baseline.size;
    const child = this.baselines.of(childNode(node, value) as StateNode, baseline, position);
    child.link(baseline);
    return child;
  }

  /** Returns the value to hold for a key, or `ABSENT` if there is none. Releases the old value if it is replaced. */
  private exchange(baseline: Baseline, key: unknown, before: unknown): unknown {
    const { node } = baseline;
    const isVisible = node.has(key) && this.visibility.sees(baseline, key);
    const given = isVisible ? node.get(key) : undefined;
    if (baseline.keeps(before, given)) return before;
    this.baselines.release(before, baseline);
    return isVisible ? this.toHeld(baseline, key, given) : ABSENT;
  }

  private updateRecord(baseline: Baseline, { layout }: RecordNode): Edit {
    const deleted: unknown[] = [];
    const entries: unknown[] = [];
    for (const [slot, name] of layout.names.entries()) {
      const before = baseline.heldAt(slot);
      const value = this.exchange(baseline, name, before);
      if (Object.is(value, before)) continue;
      baseline.holdAt(slot, value);
      if (value === ABSENT) deleted.push(name);
      else entries.push(name, value);
    }
    return editOf(baseline, deleted, entries);
  }

  private updateKeys(baseline: Baseline): Edit {
    const { node, isNew } = baseline;
    const held = baseline.map as Map<unknown, unknown>;
    const deleted: unknown[] = [];
    const entries: unknown[] = [];
    const isSet = node.kind === "s";
    const moved = isNew ? this.firstKeysOf(baseline) : (baseline.movedKeys ?? []);
    const isInPlace = this.findInPlace(baseline);
    const visit = (key: unknown, isMoved: boolean): void => {
      const before = held.has(key) ? held.get(key) : ABSENT;
      const value = this.exchange(baseline, key, before);
      // A key that has moved to the end is deleted and added again, so that the clients get the same order.
      const isDeleted = before !== ABSENT && (value === ABSENT || isMoved);
      if (isDeleted) {
        held.delete(key);
        deleted.push(isSet ? before : key);
      }
      if (value === ABSENT || (!isDeleted && baseline.isSent(value, before))) return;
      held.set(key, value);
      if (isNew) return;
      if (!isSet) entries.push(key);
      entries.push(value);
    };
    for (const key of baseline.changedKeys ?? []) if (!baseline.movedKeys?.has(key)) visit(key, false);
    for (const key of moved) visit(key, !isInPlace(key));
    return editOf(baseline, deleted, entries);
  }

  private firstKeysOf(baseline: Baseline): unknown[] {
    const keys = this.visibility.keysOf(baseline);
    return baseline.id === 0 ? keys : sortFields(baseline.node, keys);
  }

  private updateArray(baseline: Baseline): Edit {
    const { node } = baseline;
    const splices: Splice[] = [];
    if (baseline.isNew || node.shape.filter !== undefined)
      this.replaceItems(baseline, 0, baseline.size, this.visibility.keysOf(baseline), splices);
    else {
      for (const { start, end, growth } of baseline.dirtyRanges ?? []) {
        const indexes: number[] = [];
        for (let index = start; index < end; index++) indexes.push(index);
        this.replaceItems(baseline, start, end - start - growth, indexes, splices);
      }
    }
    return (writer) => {
      for (const splice of splices) writer.splice(baseline.id, splice);
    };
  }

  /** Replaces `count` held items with the node's items at `indexes`, and appends the differences to `splices`. */
  private replaceItems(
    baseline: Baseline,
    start: number,
    count: number,
    indexes: readonly unknown[],
    splices: Splice[],
  ): void {
    const { node } = baseline;
    const held = baseline.list as unknown[];
    const retired = baseline.holdsConcealing ? this.retiredItems(baseline, start, count) : undefined;
    const after = indexes.map((index) => {
      const value = node.get(index);
      const kept = retired?.get(value);
      kept?.link(baseline);
      return kept ?? this.toHeld(baseline, index, value);
    });
    const before = replaceRange(held, start, count, after);
    for (const value of before) this.baselines.release(value, baseline);
    if (!baseline.isNew) for (const splice of findSplices(before, after, start)) splices.push(splice);
  }

  /** Finds the retired baselines that an array keeps, by their containers. */
  private retiredItems(array: Baseline, start: number, count: number): Map<unknown, Baseline> {
    const retired = new Map<unknown, Baseline>();
    for (const item of (array.list as unknown[]).slice(start, start + count)) {
      if (item instanceof Baseline && item.evictedFrom !== array && this.baselines.find(item.node) !== item)
        retired.set(item.node.container, item);
    }
    return retired;
  }

  /**
   * Returns a function that tells whether a moved key is still in its old order, as it is after an undo. Such a key
   * need not be deleted and added again. The search is skipped if the container is large and few keys have moved.
   */
  private findInPlace(baseline: Baseline): (key: unknown) => boolean {
    const { node, map, movedKeys } = baseline;
    // The entries of a filtered collection have no defined order.
    if (node.shape.filter !== undefined) return () => true;
    if (map === undefined || movedKeys === undefined || map.size > 4 * movedKeys.size + 64) return () => false;
    const inPlace = new Set<unknown>();
    const held = map.keys();
    for (const [key] of node.entries()) {
      if (!map.has(key) && !this.visibility.sees(baseline, key)) continue;
      let next = held.next();
      while (!next.done && next.value !== key) next = held.next();
      if (next.done) break;
      inPlace.add(key);
    }
    return (key) => inPlace.has(key);
  }
}

function editOf({ id, node }: Baseline, deleted: unknown[], entries: unknown[]): Edit {
  return (writer) => {
    writer.list(DELETE, id, deleted, 1);
    writer.list(ENTRIES, id, entries, node.kind === "s" ? 1 : 2);
  };
}
