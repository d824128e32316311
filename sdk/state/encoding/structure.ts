import { isContainer } from "../path.ts";
import { toWire } from "../shape.ts";
import { findSplices, replaceRange, type Splice } from "../splices.ts";
import { NODES, type StateNode } from "../tracking/node.ts";
import { RecordNode } from "../tracking/record-node.ts";
import { ABSENT, type Baseline } from "./baseline.ts";
import type { Baselines } from "./baselines.ts";
import type { PatchWriter } from "./patch-writer.ts";
import type { ViewFilter } from "./view-filter.ts";

/** Writes a change. It is called only if the copy is still within reach when all changes are known. */
export type Edit = (writer: PatchWriter) => void;

/** Brings copies up to date with changes that can add or drop nodes. Without a viewer it sees only what is public. */
export class Structure {
  private readonly copies: Baselines;
  private readonly viewer: ViewFilter | undefined;

  constructor(copies: Baselines, viewer: ViewFilter | undefined) {
    this.copies = copies;
    this.viewer = viewer;
  }

  /** For a fresh copy, this reads all of its node. */
  update(copy: Baseline): Edit | undefined {
    const { node } = copy;
    if (node.shape.isRuled && !copy.isOverlay) this.copies.ruled.set(node, copy);
    if (node instanceof RecordNode) return this.updateRecord(copy, node);
    return node.kind === "a" ? this.updateArray(copy) : this.updateKeys(copy);
  }

  /** Marks what has come into view or gone out of it. */
  poll(copy: Baseline): void {
    const { node, map, list } = copy;
    const { filter, ruledFields } = node.shape;
    if (filter !== undefined && node.kind === "a") copy.onChange(undefined, true);
    else if (filter !== undefined) {
      const visible = new Set(this.viewer?.visibleKeys(node, filter));
      for (const key of [...(map?.keys() ?? [])]) if (!visible.delete(key)) copy.onMove(key);
      for (const key of visible) copy.onMove(key);
    }
    for (const name of ruledFields) {
      const isHeld =
        node instanceof RecordNode ? list?.[node.layout.slots.get(name) as number] !== ABSENT : map?.has(name);
      if (isHeld === (node.has(name) && this.sees(copy, name, undefined))) continue;
      if (map === undefined) copy.onChange(name, true);
      else copy.onMove(name);
    }
  }

  sees({ node, isOverlay }: Pick<Baseline, "node" | "isOverlay">, key: unknown, value: unknown): boolean {
    const { viewer } = this;
    const { shape } = node;
    if (shape.filter !== undefined) return viewer?.passes(shape.filter, value) ?? false;
    const { audience } = shape.of(key);
    return audience === undefined
      ? !isOverlay
      : audience !== null && (viewer?.allows(audience, node.container) ?? false);
  }

  /** A value as the clients are to hold it. */
  private take(copy: Baseline, key: unknown, value: unknown): unknown {
    if (!isContainer(value)) return toWire(value, copy.node.shape.of(key));
    const child = this.copies.of(NODES.get(value) as StateNode);
    child.link(copy);
    return child;
  }

  /** Puts the node's value in place of the one that was held. */
  private exchange(copy: Baseline, key: unknown, before: unknown): unknown {
    const { node } = copy;
    const given = node.get(key);
    this.copies.release(before, copy);
    return node.has(key) && this.sees(copy, key, given) ? this.take(copy, key, given) : ABSENT;
  }

  private updateRecord(copy: Baseline, { layout }: RecordNode): Edit {
    const [deleted, entries]: [unknown[], unknown[]] = [[], []];
    for (const [slot, name] of layout.names.entries()) {
      const before = copy.heldAt(slot);
      const value = this.exchange(copy, name, before);
      if (Object.is(value, before)) continue;
      copy.holdAt(slot, value);
      if (value === ABSENT) deleted.push(name);
      else entries.push(name, value);
    }
    return editOf(copy, deleted, entries);
  }

  private updateKeys(copy: Baseline): Edit {
    const { node, isNew } = copy;
    const held = copy.map as Map<unknown, unknown>;
    const [deleted, entries]: [unknown[], unknown[]] = [[], []];
    const isSet = node.kind === "s";
    const moved = isNew ? this.keysOf(node) : (copy.movedKeys ?? []);
    const isInPlace = this.findInPlace(copy);
    const visit = (key: unknown, isMoved: boolean): void => {
      const before = held.has(key) ? held.get(key) : ABSENT;
      const value = this.exchange(copy, key, before);
      const leaves = before !== ABSENT && (value === ABSENT || isMoved);
      if (leaves) {
        held.delete(key);
        deleted.push(isSet ? before : key);
      }
      if (value === ABSENT || (!leaves && copy.isSent(value, before))) return;
      held.set(key, value);
      if (!isNew) entries.push(...(isSet ? [value] : [key, value]));
    };
    for (const key of copy.changedKeys ?? []) if (!copy.movedKeys?.has(key)) visit(key, false);
    for (const key of moved) visit(key, !isInPlace(key));
    return editOf(copy, deleted, entries);
  }

  private updateArray(copy: Baseline): Edit {
    const { node } = copy;
    const held = copy.list as unknown[];
    const splices: (() => Splice[])[] = [];
    const replace = (start: number, count: number, indexes: readonly unknown[]): void => {
      const after = indexes.map((index) => this.take(copy, index, node.get(index)));
      const before = replaceRange(held, start, count, after);
      for (const value of before) this.copies.release(value, copy);
      splices.push(() => findSplices(before, after, start));
    };
    if (copy.isNew || node.shape.filter !== undefined) replace(0, held.length, this.keysOf(node));
    else {
      for (const { start, end, growth } of copy.stretches ?? [])
        replace(
          start,
          end - start - growth,
          Array.from({ length: end - start }, (_, at) => start + at),
        );
    }
    return (writer) => {
      for (const find of splices) for (const splice of find()) writer.splice(copy.id, splice);
    };
  }

  /** Tells the moved keys that are still in their old order, as after an undo. It looks only where that is cheap. */
  private findInPlace(copy: Baseline): (key: unknown) => boolean {
    const { node, map, movedKeys } = copy;
    // What a filter lets through comes in no set order anyway.
    if (node.shape.filter !== undefined) return () => true;
    if (map === undefined || movedKeys === undefined || map.size > 4 * movedKeys.size + 64) return () => false;
    const inPlace = new Set<unknown>();
    const held = map.keys();
    for (const [key, value] of node.entries()) {
      if (!map.has(key) && !this.sees(copy, key, value)) continue;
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
      : (this.viewer?.visibleKeys(node, filter) ?? []);
  }
}

function editOf({ id, node }: Baseline, deleted: unknown[], entries: unknown[]): Edit {
  return (writer) => {
    writer.list("stateDelete", id, deleted, 1);
    writer.list("stateEntries", id, entries, node.kind === "s" ? 1 : 2);
  };
}
