import type { StateNode } from "../tracking/node.ts";
import { RecordNode } from "../tracking/record-node.ts";
import { Baseline, type Role } from "./baseline.ts";
import { conceals } from "./concealment/shapes.ts";

/**
 * How many entries of a covered container are covered too. A larger collection is no part of a card, and keeps its fast
 * paths.
 */
const COVERED_ENTRIES = 64;

/** A list of baselines is sorted in a typed array from this length on. */
const LONG_LIST = 32;
const NONE: readonly Baseline[] = [];

/** All baselines of one encoder. This class gives out their ids, and finds those that the root no longer reaches. */
export class Baselines {
  /** The baselines with changes that have not been sent. The one that has waited longest is first. */
  readonly pending: Baseline[] = [];
  /** The baselines whose shapes have visibility rules. */
  readonly ruled = new Set<Baseline>();
  /** Grows whenever a member of `ruled` is added, removed or rebound. */
  ruledVersion = 0;
  /** In a private encoder, the baselines for the private entries of public nodes, by id. */
  readonly overlays = new Map<number, Baseline>();
  /** The overlays that have been removed since the last patch. */
  readonly removedOverlays: Baseline[] = [];
  /** The overlays that have been rebound since the last patch. */
  readonly reboundOverlays: Baseline[] = [];
  /** Whether any baseline has been covered, so that the order of changes must not show in a patch. */
  hasCovered = false;
  /** Every baseline except the overlays. `idAt` converts between an index here and an id. */
  readonly slots: (Baseline | undefined)[] = [];
  /** The baselines that were made since the last patch. */
  fresh: Baseline[] = [];
  /** The baselines that have lost a parent since the last patch, and so may be unreachable. */
  maybeUnreachable: Baseline[] = [];
  /** The baseline that a new reference to a node gets. A node can also have retired ones, for its older references. */
  private readonly byNode = new Map<StateNode, Baseline>();
  /** The nodes that have had a retired baseline on a fast path. A node's fast path can serve only one baseline. */
  private slowNodes: WeakSet<StateNode> | undefined;
  private readonly role: "shared" | "clone" | "private";
  private freeSlots: number[] = [];

  constructor(role: Baselines["role"]) {
    this.role = role;
  }

  get all(): Baseline[] {
    return [...this.overlays.values(), ...this.slots.filter((baseline) => baseline !== undefined)];
  }

  /**
   * Converts a slot to an id, or an id to a slot. Private ids count down from -1, so they never collide with public
   * ids.
   */
  idAt(slot: number): number {
    return this.role === "private" ? -1 - slot : slot;
  }

  /** Sorts a list of baselines by `rank`, and returns it. */
  inOrder(list: Baseline[]): Baseline[] {
    let sorted = 1;
    while (sorted < list.length && (list[sorted - 1] as Baseline).rank <= (list[sorted] as Baseline).rank) sorted++;
    if (sorted >= list.length) return list;
    if (list.length < LONG_LIST || list.some(({ isOverlay, isAlive }) => isOverlay || !isAlive))
      return list.sort((one, other) => one.rank - other.rank);
    // A typed array sorts numbers several times faster than a function can.
    const slots = new Int32Array(list.length);
    for (let at = 0; at < list.length; at++) slots[at] = this.idAt((list[at] as Baseline).id);
    slots.sort();
    for (let at = 0; at < list.length; at++) list[at] = this.slots[slots[at] as number] as Baseline;
    return list;
  }

  find(node: StateNode): Baseline | undefined {
    return this.byNode.get(node);
  }

  /**
   * Returns the baseline of a node. If there is none, makes an empty one and adds it to `fresh`. `position` is about how
   * many entries `parent` has before this one.
   */
  of(node: StateNode, parent?: Baseline, position = 0): Baseline {
    let baseline = this.byNode.get(node);
    if (baseline === undefined) {
      const slot = this.freeSlots.pop() ?? this.slots.length;
      baseline = new Baseline(this.idAt(slot), node, this.pending, this.roleOf(node, parent, position));
      this.hasCovered ||= baseline.isCovered;
      this.slots[slot] = baseline;
      this.byNode.set(node, baseline);
      this.fresh.push(baseline);
    }
    return baseline;
  }

  /** Notes that a baseline's shape has visibility rules. */
  addRuled(baseline: Baseline): void {
    if (baseline.isOverlay || this.ruled.has(baseline)) return;
    this.ruled.add(baseline);
    this.ruledVersion++;
  }

  /** Makes new references to a baseline's node get a new baseline. The references that exist keep the old one. */
  retire(baseline: Baseline): void {
    const { node } = baseline;
    if (this.byNode.get(node) === baseline) this.byNode.delete(node);
    if (!baseline.isShared) return;
    this.slowNodes ??= new WeakSet();
    this.slowNodes.add(node);
  }

  /** Makes a baseline the one that stands for a node. */
  rebind(baseline: Baseline, node: StateNode): void {
    baseline.evictedFrom = undefined;
    if (baseline.node !== node) {
      this.retire(baseline);
      baseline.rebind(node);
      if (this.ruled.has(baseline)) this.ruledVersion++;
    }
    if (baseline.isOverlay) this.reboundOverlays.push(baseline);
    else this.byNode.set(node, baseline);
  }

  addOverlay({ id, node }: Baseline): Baseline {
    const overlay = new Baseline(id, node, this.pending, "overlay");
    this.hasCovered = true;
    this.overlays.set(id, overlay);
    this.fresh.push(overlay);
    return overlay;
  }

  removeOverlay(overlay: Baseline): void {
    this.overlays.delete(overlay.id);
    this.removedOverlays.push(overlay);
    overlay.detach();
    for (const value of overlay.values()) this.release(value, overlay);
  }

  /** Records that `parent` no longer holds a value. */
  release(value: unknown, parent: Baseline): void {
    if (!(value instanceof Baseline)) return;
    value.unlink(parent);
    this.maybeUnreachable.push(value);
  }

  /**
   * Removes the baselines that the root no longer reaches, including cycles of them. This cannot wait for a later
   * patch, because such a node may have moved to a place that these clients must not see. Returns the removed baselines
   * that the clients know, so that they can be told to drop them.
   */
  collect(): readonly Baseline[] {
    if (this.maybeUnreachable.length === 0) return NONE;
    const dead: Baseline[] = [];
    const reachable = new Set<Baseline>();
    for (const suspect of this.maybeUnreachable) {
      if (!suspect.isAlive) continue;
      const lost = unreachableFrom(suspect, reachable);
      for (const baseline of lost) baseline.detach();
      for (const baseline of lost) {
        dead.push(baseline);
        for (const value of baseline.values()) this.release(value, baseline);
      }
    }
    this.maybeUnreachable = [];
    for (const baseline of dead) {
      const { id, node } = baseline;
      // `idAt` is its own inverse, so here it gives the slot.
      this.slots[this.idAt(id)] = undefined;
      this.freeSlots.push(this.idAt(id));
      if (this.byNode.get(node) === baseline) this.byNode.delete(node);
      if (this.ruled.delete(baseline)) this.ruledVersion++;
    }
    return dead.filter(({ isNew }) => !isNew);
  }

  /** Tells whether the root still reaches a baseline, after the changes that have been read so far. */
  isReachable(baseline: Baseline): boolean {
    return this.maybeUnreachable.length === 0 || unreachableFrom(baseline, new Set()).length === 0;
  }

  /** Copies the baselines of another encoder, with their ids. The other encoder must have no pending changes. */
  cloneFrom(other: Baselines): void {
    const sources = other.all;
    for (const { id, node, isCovered } of sources)
      this.slots[id] = new Baseline(id, node, this.pending, isCovered ? "covered" : "own");
    for (const source of sources) {
      const { id, node, list, map } = source;
      const baseline = this.slots[id] as Baseline;
      const cloneValue = (value: unknown): unknown => {
        const child = value instanceof Baseline ? this.slots[value.id] : undefined;
        child?.link(baseline);
        return child ?? value;
      };
      baseline.list = list?.map((value, at) => cloneValue(node instanceof RecordNode ? source.heldAt(at) : value));
      baseline.map = map && new Map(Array.from(source.entries(), ([key, value]) => [key, cloneValue(value)]));
      baseline.isNew = false;
      if (other.byNode.get(node) === source) this.byNode.set(node, baseline);
    }
    for (const { id } of other.ruled) this.addRuled(this.slots[id] as Baseline);
    this.hasCovered = other.hasCovered;
    this.slots.length = other.slots.length;
    this.freeSlots = [...other.freeSlots];
  }

  /**
   * The fast paths write nodes in the order in which the game made them, which would identify a card. So a covered
   * baseline does not use them. The root never moves, and the plain entries of a filtered collection hide nothing.
   */
  private roleOf(node: StateNode, parent: Baseline | undefined, position: number): Role {
    const isPart = parent?.isCovered && parent.id !== 0 && parent.node.shape.filter === undefined;
    if (conceals(node.shape) || (isPart && position < COVERED_ENTRIES)) return "covered";
    return this.role === "shared" && !this.slowNodes?.has(node) ? "shared" : "own";
  }
}

/**
 * Searches from a baseline through its parents for the root or an overlay. If there is none, returns every baseline
 * visited, since all of them are unreachable. Otherwise returns an empty list, and adds the path to `reachable` so that
 * later searches end sooner.
 */
function unreachableFrom(start: Baseline, reachable: Set<Baseline>): Baseline[] {
  const cameFrom = new Map<Baseline, Baseline | undefined>([[start, undefined]]);
  for (const baseline of cameFrom.keys()) {
    if (baseline.isOverlay || baseline.id === 0 || reachable.has(baseline)) {
      for (let step: Baseline | undefined = baseline; step !== undefined; step = cameFrom.get(step))
        reachable.add(step);
      return [];
    }
    for (const parent of baseline.parents()) if (!cameFrom.has(parent)) cameFrom.set(parent, baseline);
  }
  return [...cameFrom.keys()];
}
