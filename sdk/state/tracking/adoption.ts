import { accessorFault, containerFault, keyFault, scalarFault } from "../check-value.ts";
import { entriesOf, isContainer, type Path } from "../path.ts";
import { ANY, type FieldShape, isSameShape } from "../shape.ts";
import { ArrayNode } from "./array-node.ts";
import { MapNode, SetNode } from "./keyed-nodes.ts";
import { NODES, type StateNode } from "./node.ts";
import { ObjectNode } from "./object-node.ts";
import { claim } from "./originals.ts";
import { RecordNode } from "./record-node.ts";
import type { Tracker } from "./tracker.ts";

/** A container that is to become part of the state, or to get a shape. */
interface Find {
  readonly source: object;
  readonly parent: Find | undefined;
  readonly key: unknown;
  shape: FieldShape;
  entries: (readonly [unknown, unknown])[];
  node: StateNode | undefined;
}

/** Brings values into a state in two steps, so that one that is refused changes nothing. */
export class Adoption {
  private readonly tracker: Tracker;
  private readonly refuse: (fault: string, path: Path) => never;
  private readonly shapes: ReadonlyMap<object, FieldShape> | undefined;
  private readonly finds = new Map<object, Find>();
  private readonly unchecked: Find[] = [];

  /** `refuse` gets the path from the container that the values go into. */
  constructor(
    tracker: Tracker,
    refuse: (fault: string, path: Path) => never,
    shapes?: ReadonlyMap<object, FieldShape>,
  ) {
    this.shapes = shapes;
    this.tracker = tracker;
    this.refuse = refuse;
  }

  check(value: unknown, shape: FieldShape, key: unknown): void {
    this.visit(value, shape, undefined, key);
    // With no recursion, since a list of linked objects can be deeper than the stack.
    for (let find = this.unchecked.pop(); find !== undefined; find = this.unchecked.pop()) {
      const isKeyed = !Array.isArray(find.source) && !(find.source instanceof Set);
      for (const [childKey, child] of find.entries) {
        if (isKeyed) this.refuseIf(keyFault(childKey, find.source instanceof Map), find, childKey);
        this.visit(child, find.shape.of(childKey), find, childKey);
      }
    }
  }

  /** Tracks all that has been checked. */
  complete(): void {
    const fresh = [...this.finds.values()].filter((find) => find.node === undefined);
    for (const { node, shape } of this.finds.values()) {
      if (node === undefined) continue;
      const earlier = node.shape;
      reshape(node, shape);
      this.tracker.undo.push(() => reshape(node, earlier));
    }
    for (const find of fresh) find.node = this.createNode(find);
    for (const { source, shape, entries, node } of fresh) {
      for (const [key, value] of entries) node?.fill(key, shape.of(key).type === "local" ? value : this.tracked(value));
      if (node?.container !== source && isUnclaimed(source)) claim(source, node as StateNode);
    }
  }

  /** What stands in the state for a value that has been completed. */
  tracked(value: unknown): unknown {
    if (!isContainer(value)) return value;
    const node = NODES.get(value);
    return (node?.tracker === this.tracker ? node : this.finds.get(node?.container ?? value)?.node)?.container;
  }

  private visit(value: unknown, shape: FieldShape, parent: Find | undefined, key: unknown): void {
    if (shape.type === "local") return;
    if (!isContainer(value)) {
      this.refuseIf(scalarFault(value, shape), parent, key);
      return;
    }
    const known = NODES.get(value);
    const source = known?.container ?? value;
    const node = known?.tracker === this.tracker ? known : undefined;
    const earlier = this.finds.get(source);
    const held = earlier?.shape ?? known?.shape ?? ANY;
    // A container keeps its shape wherever it goes, so that a private field stays private.
    const kept = shape.type !== "any" ? shape : held.type === "any" ? (this.shapes?.get(source) ?? held) : held;
    if (held.type !== "any" && !isSameShape(held, kept)) {
      this.refuseIf("is declared with another shape than this value has; assign a copy of it", parent, key);
    }
    if ((earlier ?? node) !== undefined && (held.type !== "any" || shape.type === "any")) return;
    this.refuseIf(
      containerFault(source, kept) ?? (known === undefined ? accessorFault(source) : undefined),
      parent,
      key,
    );
    const entries = [...(known?.entries() ?? entriesOf(source))];
    const find = earlier ?? { source, parent, key, shape, entries, node };
    find.shape = kept;
    this.finds.set(source, find);
    this.unchecked.push(find);
  }

  private refuseIf(fault: string | undefined, parent: Find | undefined, key: unknown): void {
    if (fault === undefined) return;
    const path = [key];
    for (let find = parent; find !== undefined; find = find.parent) path.unshift(find.key);
    this.refuse(fault, path);
  }

  private createNode({ source, shape }: Find): StateNode {
    const { tracker } = this;
    const isOwn = isUnclaimed(source);
    const node = Array.isArray(source)
      ? new ArrayNode(tracker, shape)
      : source instanceof Map
        ? new MapNode(tracker, shape, isOwn ? source : new Map())
        : source instanceof Set
          ? new SetNode(tracker, shape, isOwn ? source : new Set())
          : shape.type === "record"
            ? new RecordNode(tracker, shape)
            : new ObjectNode(tracker, shape, Object.getPrototypeOf(source));
    NODES.set(node.container, node);
    return node;
  }
}

function reshape(node: StateNode, shape: FieldShape): void {
  node.shape = shape;
  node.touchAll();
}

/** A frozen value, or one that another room holds, is copied instead. */
function isUnclaimed(source: object): boolean {
  return !NODES.has(source) && Object.isExtensible(source);
}
