// Applies a shape's visibility rules (`visibleTo` and `near`) for one player.
import type { Player } from "../../core/api/room.ts";
import type { EntryFilter, Visibility } from "../shape.ts";
import type { StateNode } from "../tracking/node.ts";
import { childNode } from "./child-node.ts";
import type { CollectionIndex, CollectionIndexes, IndexEntry } from "./collection-index.ts";
import { isWithin, Neighbourhood, type Point, pointOf } from "./spatial-grid.ts";

/**
 * Tells a private encoder what its player may see. If a rule throws, or returns anything but `true`, the value is
 * hidden.
 */
export class ViewFilter {
  readonly indexes: CollectionIndexes;
  private readonly player: Player;
  private readonly onError: (error: unknown) => void;

  constructor(player: Player, indexes: CollectionIndexes, onError: (error: unknown) => void) {
    this.player = player;
    this.indexes = indexes;
    this.onError = onError;
  }

  get viewpoint(): Point | undefined {
    return pointOf(this.player.viewpoint);
  }

  /** Returns the nodes that represent the player: its viewpoint and that viewpoint's `position`, if they are tracked. */
  ownNodes(root: StateNode): StateNode[] {
    const viewpoint = this.player.viewpoint as { readonly position?: object } | undefined;
    return [viewpoint, viewpoint?.position].flatMap((part) => childNode(root, part) ?? []);
  }

  allows(rule: Visibility, subject: unknown): boolean {
    try {
      return rule(this.player, subject) === true;
    } catch (error) {
      this.onError(error);
      return false;
    }
  }

  /** Tests one entry of a collection that has no `FilteredView` yet. */
  passes({ near, visibleTo }: EntryFilter, entry: unknown): boolean {
    if (near !== undefined && !isWithin(near, this.viewpoint, pointOf(entry))) return false;
    return visibleTo === undefined || this.allows(visibleTo, entry);
  }
}

/** The entries of one filtered collection that one player sees. */
export class FilteredView {
  /** The visible entries, in the collection's order. The array is replaced when they change, and is never modified. */
  entries: readonly IndexEntry[] = [];
  private readonly viewFilter: ViewFilter;
  private readonly index: CollectionIndex;
  private readonly rule: Visibility | undefined;
  private readonly neighbourhood: Neighbourhood<IndexEntry> | undefined;
  /** The visible entries by key. An array's view leaves it empty. */
  private readonly byKey = new Map<unknown, IndexEntry>();

  constructor(viewFilter: ViewFilter, node: StateNode) {
    this.viewFilter = viewFilter;
    this.index = viewFilter.indexes.acquire(node);
    this.rule = node.shape.filter?.visibleTo;
    this.neighbourhood = this.index.grid && new Neighbourhood(this.index.grid);
    this.update();
  }

  has(key: unknown): boolean {
    return this.byKey.has(key);
  }

  /**
   * Applies the filter again. Returns undefined if the player sees the same entries as before. Otherwise returns the
   * keys that have come, gone or got a new value, or an empty list for an array.
   */
  update(): unknown[] | undefined {
    const { index, neighbourhood, rule } = this;
    index.refresh();
    neighbourhood?.update(this.viewFilter.viewpoint);
    const candidates = neighbourhood?.items ?? index.entries;
    const entries = rule === undefined ? candidates : this.allowed(candidates, rule);
    if (entries === this.entries) return undefined;
    this.entries = entries;
    return index.node.kind === "a" ? [] : this.updateKeys();
  }

  close(): void {
    this.viewFilter.indexes.release(this.index);
  }

  /** Calls the rule for each candidate. Returns the array `entries` itself if the result is the same as before. */
  private allowed(candidates: readonly IndexEntry[], rule: Visibility): readonly IndexEntry[] {
    const { entries, viewFilter } = this;
    let changed: IndexEntry[] | undefined;
    let count = 0;
    for (const entry of candidates) {
      if (!viewFilter.allows(rule, entry.value)) continue;
      if (changed === undefined && entries[count] !== entry) changed = entries.slice(0, count);
      changed?.push(entry);
      count++;
    }
    return changed ?? (count === entries.length ? entries : entries.slice(0, count));
  }

  private updateKeys(): unknown[] {
    const { byKey, entries } = this;
    const keys: unknown[] = [];
    for (const entry of entries) {
      if (byKey.get(entry.key) === entry) continue;
      byKey.set(entry.key, entry);
      keys.push(entry.key);
    }
    if (byKey.size === entries.length) return keys;
    const visible = new Set(entries);
    for (const [key, entry] of byKey) {
      if (visible.has(entry)) continue;
      byKey.delete(key);
      keys.push(key);
    }
    return keys;
  }
}
