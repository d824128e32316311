import { accessorFault, containerFault, keyFault, scalarFault } from "../check-value.ts";
import { isPlainPrototype } from "../classes.ts";
import { entriesOf, isContainer, type Path } from "../path.ts";
import { ANY, type FieldShape, isSameShape } from "../shape.ts";
import { ArrayNode } from "./array-node.ts";
import { MapNode, SetNode } from "./keyed-nodes.ts";
import { NODES, type StateNode } from "./node.ts";
import { ObjectNode } from "./object-node.ts";
import { claim } from "./originals.ts";
import { RecordNode } from "./record-node.ts";
import type { Tracker } from "./tracker.ts";

/** A container that is about to be tracked, or that is tracked already and is about to get a shape. */
interface Candidate {
  readonly source: object;
  /** The container in which this one was found. With `key`, it gives the path for an error message. */
  readonly parent: Candidate | undefined;
  readonly key: unknown;
  shape: FieldShape;
  entries: (readonly [unknown, unknown])[];
  /** Undefined for a new container, until `complete` makes its node. */
  node: StateNode | undefined;
}

/**
 * Brings new values into a state in two steps. `check` walks through a value and throws if any part is not allowed.
 * Only then does `complete` make the nodes, so a refused value changes nothing. The tracker makes one `Adoption` for
 * each assignment of a container.
 */
export class Adoption {
  private readonly tracker: Tracker;
  private readonly refuse: (fault: string, path: Path) => never;
  private readonly shapes: ReadonlyMap<object, FieldShape> | undefined;
  private readonly candidates = new Map<object, Candidate>();
  private readonly unchecked: Candidate[] = [];

  /** `refuse` throws the error. The path that it gets starts at the container that receives the values. */
  constructor(
    tracker: Tracker,
    refuse: (fault: string, path: Path) => never,
    shapes?: ReadonlyMap<object, FieldShape>,
  ) {
    this.shapes = shapes;
    this.tracker = tracker;
    this.refuse = refuse;
  }

  /** Checks a value and everything inside it. `key` is where the value will go in its parent. */
  check(value: unknown, shape: FieldShape, key: unknown): void {
    this.visit(value, shape, undefined, key);
    // This is a loop and not a recursion, because a chain of linked objects can be deeper than the stack.
    for (let candidate = this.unchecked.pop(); candidate !== undefined; candidate = this.unchecked.pop()) {
      const isKeyed = !Array.isArray(candidate.source) && !(candidate.source instanceof Set);
      for (const [childKey, child] of candidate.entries) {
        if (isKeyed) this.refuseIf(keyFault(childKey, candidate.source instanceof Map), candidate, childKey);
        this.visit(child, candidate.shape.of(childKey), candidate, childKey);
      }
    }
  }

  /** Makes nodes for the new containers that were checked, and gives the already tracked ones their new shapes. */
  complete(): void {
    const untracked = [...this.candidates.values()].filter((candidate) => candidate.node === undefined);
    for (const { node, shape } of this.candidates.values()) {
      if (node === undefined) continue;
      const earlier = node.shape;
      reshape(node, shape);
      this.tracker.undo.push(() => reshape(node, earlier));
    }
    for (const candidate of untracked) candidate.node = this.createNode(candidate);
    for (const { source, shape, entries, node } of untracked) {
      for (const [key, value] of entries) node?.fill(key, shape.of(key).type === "local" ? value : this.tracked(value));
      if (node?.container !== source && isUnclaimed(source)) claim(source, node as StateNode);
    }
  }

  /** Returns what the state holds in place of a value. Call it after `complete`. */
  tracked(value: unknown): unknown {
    if (!isContainer(value)) return value;
    const node = NODES.get(value);
    return (node?.tracker === this.tracker ? node : this.candidates.get(node?.container ?? value)?.node)?.container;
  }

  /** Checks one value. A container is also queued, so that `check` looks at its entries. */
  private visit(value: unknown, shape: FieldShape, parent: Candidate | undefined, key: unknown): void {
    if (shape.type === "local") return;
    if (!isContainer(value)) {
      this.refuseIf(scalarFault(value, shape), parent, key);
      return;
    }
    const known = NODES.get(value);
    const source = known?.container ?? value;
    const node = known?.tracker === this.tracker ? known : undefined;
    const earlier = this.candidates.get(source);
    const currentShape = earlier?.shape ?? known?.shape ?? ANY;
    // A container keeps its shape wherever it goes, so that a private field stays private.
    let finalShape = shape;
    if (shape.type === "any")
      finalShape = currentShape.type === "any" ? (this.shapes?.get(source) ?? currentShape) : currentShape;
    if (currentShape.type !== "any" && !isSameShape(currentShape, finalShape)) {
      this.refuseIf("is declared with another shape than this value has; assign a copy of it", parent, key);
    }
    // A container that has been checked before needs another check only when it gets its first shape.
    if ((earlier ?? node) !== undefined && (currentShape.type !== "any" || shape.type === "any")) return;
    this.refuseIf(
      containerFault(source, finalShape) ?? (known === undefined ? accessorFault(source) : undefined),
      parent,
      key,
    );
    const prototype = Object.getPrototypeOf(source);
    if (!isPlainPrototype(prototype)) this.refuseIf(this.tracker.checkClass?.(prototype), parent, key);
    const entries = [...(known?.entries() ?? entriesOf(source))];
    const candidate = earlier ?? { source, parent, key, shape, entries, node };
    candidate.shape = finalShape;
    this.candidates.set(source, candidate);
    this.unchecked.push(candidate);
  }

  private refuseIf(fault: string | undefined, parent: Candidate | undefined, key: unknown): void {
    if (fault === undefined) return;
    const path = [key];
    for (let candidate = parent; candidate !== undefined; candidate = candidate.parent) path.unshift(candidate.key);
    this.refuse(fault, path);
  }

  private createNode({ source, shape }: Candidate): StateNode {
    const { tracker } = this;
    const canReuse = isUnclaimed(source);
    let node: StateNode;
    if (Array.isArray(source)) node = new ArrayNode(tracker, shape);
    else if (source instanceof Map) node = new MapNode(tracker, shape, canReuse ? source : new Map());
    else if (source instanceof Set) node = new SetNode(tracker, shape, canReuse ? source : new Set());
    else if (shape.type === "record" && Object.getPrototypeOf(source) === Object.prototype)
      node = new RecordNode(tracker, shape);
    else node = new ObjectNode(tracker, shape, Object.getPrototypeOf(source));
    NODES.set(node.container, node);
    return node;
  }
}

function reshape(node: StateNode, shape: FieldShape): void {
  node.shape = shape;
  node.touchAll();
}

/**
 * Tells whether the state may take over the game's own object. If the object is frozen or otherwise not extensible, or
 * another tracker holds it, the state uses a copy and leaves the object as it is.
 */
function isUnclaimed(source: object): boolean {
  return !NODES.has(source) && Object.isExtensible(source);
}
