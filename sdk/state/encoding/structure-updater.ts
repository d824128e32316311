import { isContainer } from "../path.ts";
import { toWire } from "../shape.ts";
import { findSplices, replaceRange, type Splice } from "../splices.ts";
import type { StateNode } from "../tracking/node.ts";
import { RecordNode } from "../tracking/record-node.ts";
import { ABSENT, type Baseline } from "./baseline.ts";
import type { Baselines } from "./baselines.ts";
import type { PatchWriter } from "./patch-writer.ts";
import type { ViewFilter } from "./view-filter.ts";

/** Writes a structural change. The encoder calls it only if the node is still reachable once all changes are known. */
export type Edit = (writer: PatchWriter) => void;

/**
 * Brings baselines up to date with structural changes: keys that were added or deleted, splices, and references to
 * other nodes. A container that the clients do not have yet gets a new baseline here. This class also applies the
 * visibility rules. Without a view filter, it takes only what is public.
 */
export class StructureUpdater {
  private readonly baselines: Baselines;
  private readonly viewFilter: ViewFilter | undefined;

  constructor(baselines: Baselines, viewFilter: ViewFilter | undefined) {
    this.baselines = baselines;
    this.viewFilter = viewFilter;
  }

  /** Updates one baseline, and returns the function that writes the change. A new baseline reads its whole node. */
  update(baseline: Baseline): Edit | undefined {
    const { node } = baseline;
    if (node.shape.isRuled && !baseline.isOverlay) this.baselines.ruled.set(node, baseline);
    if (node instanceof RecordNode) return this.updateRecord(baseline, node);
    return node.kind === "a" ? this.updateArray(baseline) : this.updateKeys(baseline);
  }

  /** Runs a node's visibility rules again, and marks the entries that have become visible or hidden as changed. */
  poll(baseline: Baseline): void {
    const { node, map, list } = baseline;
    const { filter, ruledFields } = node.shape;
    if (filter !== undefined && node.kind === "a") baseline.onChange(undefined, true);
    else if (filter !== undefined) {
      const visible = new Set(this.viewFilter?.visibleKeys(node, filter));
      for (const key of [...(map?.keys() ?? [])]) if (!visible.delete(key)) baseline.onMove(key);
      for (const key of visible) baseline.onMove(key);
    }
    for (const name of ruledFields) {
      const isHeld =
        node instanceof RecordNode ? list?.[node.layout.slots.get(name) as number] !== ABSENT : map?.has(name);
      if (isHeld === (node.has(name) && this.sees(baseline, name, undefined))) continue;
      if (map === undefined) baseline.onChange(name, true);
      else baseline.onMove(name);
    }
  }

  /** Tells whether an entry belongs in this baseline. An overlay leaves out the public entries. */
  sees({ node, isOverlay }: Pick<Baseline, "node" | "isOverlay">, key: unknown, value: unknown): boolean {
    const { viewFilter } = this;
    const { shape } = node;
    if (shape.filter !== undefined) return viewFilter?.passes(shape.filter, value) ?? false;
    const { audience } = shape.of(key);
    if (audience === undefined) return !isOverlay;
    return audience !== null && (viewFilter?.allows(audience, node.container) ?? false);
  }

  /** Converts a value to the form that a baseline holds: a rounded scalar, or the linked baseline of a container. */
  private toHeld(baseline: Baseline, key: unknown, value: unknown): unknown {
    if (!isContainer(value)) return toWire(value, baseline.node.shape.of(key));
    const child = this.baselines.of(baseline.node.tracker.nodeOf(value));
    child.link(baseline);
    return child;
  }

  /** Releases the value that was held for a key. Returns the value to hold now, or `ABSENT` if there is none. */
  private exchange(baseline: Baseline, key: unknown, before: unknown): unknown {
    const { node } = baseline;
    const given = node.get(key);
    this.baselines.release(before, baseline);
    return node.has(key) && this.sees(baseline, key, given) ? this.toHeld(baseline, key, given) : ABSENT;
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
    const moved = isNew ? this.keysOf(node) : (baseline.movedKeys ?? []);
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
      if (!isNew) entries.push(...(isSet ? [value] : [key, value]));
    };
    for (const key of baseline.changedKeys ?? []) if (!baseline.movedKeys?.has(key)) visit(key, false);
    for (const key of moved) visit(key, !isInPlace(key));
    return editOf(baseline, deleted, entries);
  }

  private updateArray(baseline: Baseline): Edit {
    const { node } = baseline;
    const held = baseline.list as unknown[];
    const splices: (() => Splice[])[] = [];
    const replace = (start: number, count: number, indexes: readonly unknown[]): void => {
      const after = indexes.map((index) => this.toHeld(baseline, index, node.get(index)));
      const before = replaceRange(held, start, count, after);
      for (const value of before) this.baselines.release(value, baseline);
      splices.push(() => findSplices(before, after, start));
    };
    if (baseline.isNew || node.shape.filter !== undefined) replace(0, held.length, this.keysOf(node));
    else {
      for (const { start, end, growth } of baseline.dirtyRanges ?? [])
        replace(
          start,
          end - start - growth,
          Array.from({ length: end - start }, (_, at) => start + at),
        );
    }
    return (writer) => {
      for (const find of splices) for (const splice of find()) writer.splice(baseline.id, splice);
    };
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
    for (const [key, value] of node.entries()) {
      if (!map.has(key) && !this.sees(baseline, key, value)) continue;
      let next = held.next();
      while (!next.done && next.value !== key) next = held.next();
      if (next.done) break;
      inPlace.add(key);
    }
    return (key) => inPlace.has(key);
  }

  private keysOf(node: StateNode): unknown[] {
    const { filter } = node.shape;
    return filter === undefined
      ? Array.from(node.entries(), ([key]) => key)
      : (this.viewFilter?.visibleKeys(node, filter) ?? []);
  }
}

function editOf({ id, node }: Baseline, deleted: unknown[], entries: unknown[]): Edit {
  return (writer) => {
    writer.list("stateDelete", id, deleted, 1);
    writer.list("stateEntries", id, entries, node.kind === "s" ? 1 : 2);
  };
}
