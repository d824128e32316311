import type { StateNode } from "../tracking/node.ts";
import { RecordNode } from "../tracking/record-node.ts";
import { Baseline } from "./baseline.ts";

/** All baselines of one encoder. This class gives out their ids, and finds those that the root no longer reaches. */
export class Baselines {
  /** The baselines with changes that have not been sent. The one that has waited longest is first. */
  readonly pending: Baseline[] = [];
  /** The baselines whose shapes have visibility rules. */
  readonly ruled = new Map<StateNode, Baseline>();
  /** In a private encoder, the baselines for the private entries of public nodes. */
  readonly overlays = new Map<StateNode, Baseline>();
  /** Every baseline except the overlays. `idAt` converts between an index here and an id. */
  readonly slots: (Baseline | undefined)[] = [];
  /** The baselines that were made since the last patch. */
  fresh: Baseline[] = [];
  /** The baselines that have lost a parent since the last patch, and so may be unreachable. */
  maybeUnreachable: Baseline[] = [];
  private readonly byNode = new Map<StateNode, Baseline>();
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

  /** Returns the baseline of a node. If there is none, makes an empty one and adds it to `fresh`. */
  of(node: StateNode, slot?: number): Baseline {
    let baseline = this.byNode.get(node);
    if (baseline === undefined) {
      const index = slot ?? this.freeSlots.pop() ?? this.slots.length;
      baseline = new Baseline(this.idAt(index), node, this.pending, this.role === "shared" ? "shared" : "own");
      this.slots[index] = baseline;
      this.byNode.set(node, baseline);
      this.fresh.push(baseline);
    }
    return baseline;
  }

  addOverlay({ id, node }: Baseline): void {
    const overlay = new Baseline(id, node, this.pending, "overlay");
    this.overlays.set(node, overlay);
    this.fresh.push(overlay);
  }

  removeOverlay(overlay: Baseline): void {
    this.overlays.delete(overlay.node);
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
  collect(): Baseline[] {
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
    for (const { id, node } of dead) {
      // `idAt` is its own inverse, so here it gives the slot.
      this.slots[this.idAt(id)] = undefined;
      this.freeSlots.push(this.idAt(id));
      this.byNode.delete(node);
      this.ruled.delete(node);
    }
    return dead.filter(({ isNew }) => !isNew);
  }

  /** Copies the baselines of another encoder, with their ids. The other encoder must have no pending changes. */
  cloneFrom(other: Baselines): void {
    for (const { node, id } of other.all) this.of(node, id);
    for (const baseline of this.fresh.splice(0)) {
      const source = other.byNode.get(baseline.node) as Baseline;
      const { list, map } = source;
      const cloneValue = (value: unknown): unknown => {
        const child = value instanceof Baseline ? this.of(value.node) : undefined;
        child?.link(baseline);
        return child ?? value;
      };
      baseline.list = list?.map((value, at) =>
        cloneValue(baseline.node instanceof RecordNode ? source.heldAt(at) : value),
      );
      baseline.map = map && new Map(Array.from(source.entries(), ([key, value]) => [key, cloneValue(value)]));
      baseline.isNew = false;
      if (other.ruled.has(baseline.node)) this.ruled.set(baseline.node, baseline);
    }
    this.slots.length = other.slots.length;
    this.freeSlots = [...other.freeSlots];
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
