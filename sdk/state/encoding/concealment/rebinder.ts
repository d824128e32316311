// Keeps clients from following an object with hidden contents, such as a face-down card, by its identity.
//
// If a patch said "node 7 has moved to index 2", a client that once saw the face of node 7 would know where that card
// is. So when concealing objects move, their baselines stay where they are, and are rebound to the objects that look
// the same. A shuffle of face-down cards then leaves nothing to send. `Matcher` chooses the pairs, and this module finds
// the candidates and applies the result. It runs before the encoder reads the structural changes.
import { isSameShape } from "../../shape.ts";
import type { StateNode } from "../../tracking/node.ts";
import { RecordNode } from "../../tracking/record-node.ts";
import { Baseline } from "../baseline.ts";
import type { Baselines } from "../baselines.ts";
import type { Visibility } from "../visibility.ts";
import { type Children, changedPlaces, currentChildren, heldChildren } from "./changed-places.ts";
import { type Current, type Held, Matcher } from "./matcher.ts";
import { concealingHeight, conceals } from "./shapes.ts";

/** How many unchanged objects of a container are compared with its changed ones. */
const PEERS = 8;

/** The candidates that have one shape, and so can stand for each other. */
interface Group {
  readonly sample: StateNode;
  readonly held: Map<Baseline, Held>;
  readonly current: Map<StateNode, Current>;
}

/** Does the work for one patch. Containers come before their contents, since an item's place depends on its container. */
export class Rebinder {
  private readonly baselines: Baselines;
  private readonly visibility: Visibility;
  private groups: Group[] = [];
  /** The containers whose changes have not been listed yet. */
  private readonly changed = new Set<Baseline>();
  /** The containers that have left, and those that have arrived, whose contents have been listed. */
  private readonly listed = new Set<Baseline | StateNode>();
  /** The baselines that have been given their node for this patch. */
  private readonly settled = new Set<Baseline>();

  constructor(baselines: Baselines, visibility: Visibility) {
    this.baselines = baselines;
    this.visibility = visibility;
  }

  run(): void {
    const { baselines, changed } = this;
    for (const baseline of baselines.pending) if (baseline.isStructural && baseline.isAlive) changed.add(baseline);
    this.followOverlays();
    while (changed.size + this.groups.length > 0) {
      const height = Math.max(0, ...this.groups.map(({ sample }) => heightOf(sample)));
      const next = this.highestChanged(height);
      if (next.length > 0) for (const baseline of next) this.listChanges(baseline);
      else {
        const due = this.groups.filter(({ sample }) => heightOf(sample) === height);
        this.groups = this.groups.filter((group) => !due.includes(group));
        for (const group of due) this.match(group);
      }
    }
  }

  /** In a private encoder, lists the contents of the overlays that the public encoder has replaced or rebound. */
  private followOverlays(): void {
    const { baselines } = this;
    const { removedOverlays, reboundOverlays } = baselines;
    for (const overlay of removedOverlays) this.retireParts(overlay, undefined);
    for (const overlay of reboundOverlays) this.retireParts(overlay, overlay.node);
    for (const overlay of removedOverlays) this.addHeld(overlay, heldChildren(overlay));
    for (const overlay of reboundOverlays) this.rebindParts(overlay);
    for (const overlay of baselines.fresh) {
      this.visibility.openView(overlay);
      this.addCurrent(undefined, currentChildren(overlay, this.visibility));
    }
  }

  /** Returns the highest changed containers, unless a group of the given height has to be matched before them. */
  private highestChanged(groupHeight: number): Baseline[] {
    // A container with no shape can hold objects of any height.
    const rank = ({ node }: Baseline): number => heightOf(node) || Number.MAX_SAFE_INTEGER;
    let highest = groupHeight + 1;
    for (const baseline of this.changed) highest = Math.max(highest, rank(baseline));
    const found = [...this.changed].filter((baseline) => rank(baseline) === highest);
    return found.sort((one, other) => one.rank - other.rank);
  }

  private listChanges(baseline: Baseline): void {
    this.changed.delete(baseline);
    if (this.listed.has(baseline)) return;
    this.visibility.openView(baseline);
    const { before, after, isWhole } = changedPlaces(baseline, this.visibility);
    if (isWhole && baseline.holdsConcealing) baseline.markStale();
    this.addHeld(baseline, before);
    this.addCurrent(baseline, after);
  }

  private addHeld(parent: Baseline, children: Children<Baseline>): void {
    for (const [key, baseline] of children) {
      if (this.settled.has(baseline)) continue;
      if (conceals(baseline.node.shape)) {
        const { held } = this.groupOf(baseline.node);
        const one = held.get(baseline) ?? { baseline, parent, key, references: 0 };
        held.set(baseline, one);
        one.references++;
      } else if (baseline.holdsConcealing && baseline.references <= 1) this.addHeldContents(baseline);
    }
  }

  private addHeldContents(baseline: Baseline): void {
    if (this.listed.has(baseline)) return;
    this.listed.add(baseline);
    this.addHeld(baseline, heldChildren(baseline));
  }

  private addCurrent(parent: Baseline | undefined, children: Children<StateNode>): void {
    for (const [key, node] of children) {
      if (conceals(node.shape)) {
        const { current } = this.groupOf(node);
        if (!current.has(node)) current.set(node, { node, parent, key });
        continue;
      }
      const baseline = this.baselines.find(node);
      if (baseline === undefined || this.listed.has(baseline)) this.addCurrentContents(node, baseline);
    }
  }

  private addCurrentContents(node: StateNode, baseline?: Baseline): void {
    if (this.listed.has(node)) return;
    this.listed.add(node);
    this.addCurrent(baseline, currentChildren({ node, isOverlay: false }, this.visibility));
  }

  private groupOf(node: StateNode): Group {
    let group = this.groups.find(({ sample }) => isSameType(sample, node));
    if (group === undefined) {
      group = { sample: node, held: new Map(), current: new Map() };
      this.groups.push(group);
    }
    return group;
  }

  private match(group: Group): void {
    const held = [...group.held.values()].filter(({ baseline }) => baseline.id !== 0);
    const byNode = new Map(held.map((one) => [one.baseline.node, one]));
    // An object that the clients also hold in an unchanged place has only gained a reference, and keeps its baseline.
    const current = [...group.current.values()].filter(({ node }) => byNode.has(node) || !this.baselines.find(node));
    for (const one of current) one.own = byNode.get(one.node);
    const matcher = new Matcher(held, current);
    matcher.run(peersOf(held, group), this.visibility);
    for (const one of held) if (isPinned(one) && !keepsIdentity(one, matcher.isRearranged)) unpair(one);
    for (const one of held) if (one.match !== undefined && !canRebind(one.baseline, one.match.node)) unpair(one);
    for (const one of held) {
      const { baseline, match } = one;
      if (match?.own === one) continue;
      if (group.current.has(baseline.node)) this.retire(one);
      // The object's node has left, but its parts can turn up in a copy of it, or under a public node.
      else if (!isPinned(one) && (match !== undefined || (held.length > 1 && one.hasLookAlike !== false)))
        this.retireParts(baseline, match?.node);
    }
    for (const { node, match } of current) if (match !== undefined) this.settle(match.baseline, node);
    for (const one of held) if (one.match === undefined && !isPinned(one)) this.addHeldContents(one.baseline);
    for (const { node, match } of current) if (match === undefined) this.addCurrentContents(node);
  }

  /** Separates a node and its parts from their baselines, which would show the clients where the node has gone. */
  private retire(held: Held): void {
    const { baseline, parent, match } = held;
    this.baselines.retire(baseline);
    this.retireParts(baseline, match?.node, isPinned(held));
    if (match !== undefined) return;
    baseline.evictedFrom = parent;
    parent?.markStale();
  }

  /**
   * Retires the containers that only this object refers to, except those that its next node has too. Containers that
   * conceal are matched later, so they are retired only with `isAll`.
   */
  private retireParts(object: Baseline, next: StateNode | undefined, isAll = false): void {
    if (object.node.shape.filter !== undefined) return;
    const parents = new Set([object]);
    let kept: Set<StateNode> | undefined;
    for (const parent of parents) {
      for (const part of parent.values()) {
        if (!(part instanceof Baseline) || part.references > 1 || part.id === 0) continue;
        kept ??= this.nodesIn(next);
        if (kept.has(part.node) || (conceals(part.node.shape) && !isAll)) continue;
        this.baselines.retire(part);
        parents.add(part);
      }
    }
  }

  /** Lists the visible nodes inside a node. It does not look into those that the clients hold. */
  private nodesIn(top: StateNode | undefined): Set<StateNode> {
    const nodes = new Set(top === undefined ? [] : [top]);
    for (const node of nodes) {
      if (node !== top && this.baselines.find(node) !== undefined) continue;
      for (const [, child] of currentChildren({ node, isOverlay: false }, this.visibility)) nodes.add(child);
    }
    return nodes;
  }

  /** Makes a baseline stand for a node from now on. */
  private settle(baseline: Baseline, node: StateNode): void {
    const isRebound = baseline.node !== node;
    this.settled.add(baseline);
    this.baselines.rebind(baseline, node);
    if (!isRebound) return;
    for (const parent of baseline.parents()) parent.markStale();
    this.rebindParts(baseline);
  }

  /** Rebinds the plain containers inside a rebound object to those that its new node has in the same places. */
  private rebindParts(object: Baseline): void {
    this.changed.add(object);
    if (object.node.shape.filter !== undefined) return;
    const current = new Map(currentChildren(object, this.visibility));
    const nodes = new Set(current.values());
    for (const [key, part] of heldChildren(object)) {
      const node = current.get(key);
      if (node === undefined || conceals(node.shape) || this.baselines.find(node) !== undefined) continue;
      const isFree = part.references === 1 && !this.settled.has(part) && (part.node === node || !nodes.has(part.node));
      if (isFree && canRebind(part, node)) this.settle(part, node);
    }
  }
}

const heightOf = ({ shape }: StateNode): number => concealingHeight(shape);

function isSameType(one: StateNode, other: StateNode): boolean {
  return one.kind === other.kind && isSameShape(one.shape, other.shape);
}

/** A baseline on a fast path keeps its numbers in its node, and a record's baseline keeps its values by slot. */
function canRebind({ node: before, isShared }: Baseline, node: StateNode): boolean {
  if (before === node) return true;
  if (isShared || !isSameType(before, node)) return false;
  if (!(before instanceof RecordNode && node instanceof RecordNode))
    return !(before instanceof RecordNode || node instanceof RecordNode);
  return before.layout.names.every((name, slot) => node.layout.names[slot] === name);
}

/** Tells whether a baseline has to stay with its node, as it must if an unchanged container refers to it too. */
function isPinned({ baseline, references }: Held): boolean {
  return baseline.isShared || baseline.references > references;
}

/** A pinned object stays in a rearranged container only if the clients can recognise it there anyway. */
function keepsIdentity(held: Held, isRearranged: boolean): boolean {
  return held.match?.own === held && !(isRearranged && held.hasLookAlike);
}

function unpair(held: Held): void {
  if (held.match !== undefined) held.match.match = undefined;
  held.match = undefined;
}

/** Finds some objects of a group's shape that are next to its held objects, but are not in the group. */
function peersOf(held: readonly Held[], { sample, held: members }: Group): Baseline[] {
  const peers = new Set<Baseline>();
  for (const parent of new Set(held.map((one) => one.parent))) {
    let seen = 0;
    for (const value of parent?.values() ?? []) {
      if (peers.size === PEERS || ++seen > 8 * PEERS) break;
      if (value instanceof Baseline && !members.has(value) && isSameType(value.node, sample)) peers.add(value);
    }
  }
  return [...peers];
}
