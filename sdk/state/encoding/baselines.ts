import type { StateNode } from "../tracking/node.ts";
import { RecordNode } from "../tracking/record-node.ts";
import { Baseline } from "./baseline.ts";

/** A feed's copies, with their ids and what refers to what. */
export class Baselines {
  /** Those with changes that have not been sent, the longest waiting first. */
  readonly pending: Baseline[] = [];
  /** Those whose shapes have rules, by their nodes. */
  readonly ruled = new Map<StateNode, Baseline>();
  readonly overlays = new Map<StateNode, Baseline>();
  /** By the place of their ids. */
  readonly slots: (Baseline | undefined)[] = [];
  /** Made since the last patch. */
  fresh: Baseline[] = [];
  /** They have lost a parent since then. */
  suspects: Baseline[] = [];
  private readonly byNode = new Map<StateNode, Baseline>();
  private readonly sort: "shared" | "clone" | "private";
  private freeSlots: number[] = [];

  /** Private ones count down from -1, so that they cannot meet the public ones. */
  constructor(sort: Baselines["sort"]) {
    this.sort = sort;
  }

  get all(): Baseline[] {
    return [...this.overlays.values(), ...this.slots.filter((copy) => copy !== undefined)];
  }

  idAt(slot: number): number {
    return this.sort === "private" ? -1 - slot : slot;
  }

  /** The copy of a node, which is empty and fresh if there was none. */
  of(node: StateNode, slot?: number): Baseline {
    let copy = this.byNode.get(node);
    if (copy === undefined) {
      const place = slot ?? this.freeSlots.pop() ?? this.slots.length;
      copy = new Baseline(this.idAt(place), node, this.pending, this.sort === "shared" ? "shared" : "own");
      this.slots[place] = copy;
      this.byNode.set(node, copy);
      this.fresh.push(copy);
    }
    return copy;
  }

  addOverlay({ id, node }: Baseline): void {
    const overlay = new Baseline(id, node, this.pending, "overlay");
    this.overlays.set(node, overlay);
    this.fresh.push(overlay);
  }

  removeOverlay(overlay: Baseline): void {
    this.overlays.delete(overlay.node);
    overlay.kill();
    for (const value of overlay.values()) this.release(value, overlay);
  }

  /** `parent` no longer holds this value. */
  release(value: unknown, parent: Baseline): void {
    if (!(value instanceof Baseline)) return;
    value.unlink(parent);
    this.suspects.push(value);
  }

  /**
   * Forgets what can no longer be reached, at once and even in circles: it may have gone to a place that these clients
   * must not see. Returns those that they hold.
   */
  collect(): Baseline[] {
    const dead: Baseline[] = [];
    const reachable = new Set<Baseline>();
    for (const suspect of this.suspects) {
      if (!suspect.isAlive) continue;
      const lost = unreachableFrom(suspect, reachable);
      for (const copy of lost) copy.kill();
      for (const copy of lost) {
        dead.push(copy);
        for (const value of copy.values()) this.release(value, copy);
      }
    }
    this.suspects = [];
    for (const { id, node } of dead) {
      // The mapping is its own inverse.
      this.slots[this.idAt(id)] = undefined;
      this.freeSlots.push(this.idAt(id));
      this.byNode.delete(node);
      this.ruled.delete(node);
    }
    return dead.filter(({ isNew }) => !isNew);
  }

  /** Takes over another's contents and ids. That one has nothing pending. */
  cloneFrom(other: Baselines): void {
    for (const { node, id } of other.all) this.of(node, id);
    for (const copy of this.fresh.splice(0)) {
      const source = other.byNode.get(copy.node) as Baseline;
      const { list, map } = source;
      const own = (value: unknown): unknown => {
        const child = value instanceof Baseline ? this.of(value.node) : undefined;
        child?.link(copy);
        return child ?? value;
      };
      copy.list = list?.map((value, at) => own(copy.node instanceof RecordNode ? source.heldAt(at) : value));
      copy.map = map && new Map(Array.from(source.entries(), ([key, value]) => [key, own(value)]));
      copy.isNew = false;
      if (other.ruled.has(copy.node)) this.ruled.set(copy.node, copy);
    }
    this.slots.length = other.slots.length;
    this.freeSlots = [...other.freeSlots];
  }
}

/**
 * Searches upwards, and gives all that it passed if it finds no root. If it finds one, it adds the way there to `reachable`,
 * so that later searches are short.
 */
function unreachableFrom(start: Baseline, reachable: Set<Baseline>): Baseline[] {
  const cameFrom = new Map<Baseline, Baseline | undefined>([[start, undefined]]);
  for (const copy of cameFrom.keys()) {
    if (copy.isOverlay || copy.id === 0 || reachable.has(copy)) {
      for (let step: Baseline | undefined = copy; step !== undefined; step = cameFrom.get(step)) reachable.add(step);
      return [];
    }
    for (const parent of copy.parents()) if (!cameFrom.has(parent)) cameFrom.set(parent, copy);
  }
  return [...cameFrom.keys()];
}
