// Change tracking on the server. A game changes its state like plain data, and this folder notices each change.
//
// When a value enters the state, an `Adoption` checks it and makes a `StateNode` for each container inside it. The node
// owns the tracked container that the game uses from then on: a Proxy for an object or an array, an object with
// accessors for a record, or a Map or Set with replaced methods. On each write the node checks the new value, adds a
// step to the `UndoLog` so that a transaction can roll back, and notifies its watchers. The watchers are the baselines
// in ../encoding/, which become patches, and the server's stored nodes, which become commits.
//
// Most writes only replace one number with another. Two fast paths record such writes in typed arrays, and the room's
// shared `DeltaEncoder` reads them from there: `RecordBlock` for records, and `DirtyNumbers` for objects with no shape.
import { invalidData } from "../../../protocol/errors.ts";
import { scalarFault } from "../check-value.ts";
import { formatPath, isContainer, type Path } from "../path.ts";
import type { FieldShape } from "../shape.ts";
import { Adoption } from "./adoption.ts";
import { DirtyNumbers } from "./dirty-numbers.ts";
import { NODES, type StateNode } from "./node.ts";
import { BLOCK_ROWS, RecordBlock } from "./record-block.ts";
import type { RecordLayout } from "./record-layout.ts";
import { UndoLog } from "./undo-log.ts";

/**
 * Tracks the containers of one room or one named object. It holds what their nodes share, adopts new values, and makes
 * the errors that name a refused value by its path.
 */
export class Tracker {
  declare readonly undo: UndoLog;
  /** Called before each change. It throws if the data may not change now. Named objects use it. */
  readonly beforeChange: (() => void) | undefined;
  /**
   * Called with the prototype of each instance that enters the state. It returns the end of an error message if the
   * instance is not allowed. A server with a store uses it to refuse the classes that it could not load.
   */
  checkClass: ((prototype: object) => string | undefined) | undefined;
  /** The record blocks with changes that the shared encoder has not sent yet. */
  changedBlocks: RecordBlock[] = [];
  readonly dirtyNumbers = new DirtyNumbers();
  /** For each layout, the block in which new records get their rows. */
  private readonly openBlocks = new Map<RecordLayout, RecordBlock>();
  private root: StateNode | undefined;

  private readonly rootName: string;

  /** `rootName` is the start of each path in an error message. */
  constructor(undo = new UndoLog(), rootName = "state", beforeChange?: () => void) {
    this.undo = undo;
    this.rootName = rootName;
    this.beforeChange = beforeChange;
  }

  /**
   * Tracks a value and makes it the root, where the paths in error messages start. Throws `invalid-data` if the value
   * cannot be tracked. A container keeps its shape when it moves to a path that declares none, so `shapes` gives the
   * shapes of such containers inside `value`.
   */
  trackRoot(value: unknown, shape: FieldShape, shapes?: ReadonlyMap<object, FieldShape>): StateNode {
    if (!isContainer(value)) throw invalidData("a state must be an object, an array, a Map or a Set");
    if (shape.audience !== undefined) throw invalidData("a rule cannot hide the whole state: put it on a field");
    this.root = this.track(value, shape, (path) => this.nameOf(path), shapes);
    return this.root;
  }

  /** Tracks a container that need not be inside the root. `describePath` names a path within it for error messages. */
  track(
    value: object,
    shape: FieldShape,
    describePath: (path: Path) => string,
    shapes?: ReadonlyMap<object, FieldShape>,
  ): StateNode {
    const adoption = new Adoption(
      this,
      (fault, path) => {
        throw invalidData(`${describePath(path.slice(1))} ${fault}`);
      },
      shapes,
    );
    adoption.check(value, shape, undefined);
    adoption.complete();
    return NODES.get(adoption.tracked(value) as object) as StateNode;
  }

  /**
   * A node calls this before a change. Throws if the change is not allowed, and returns whether to log an undo step.
   */
  willChange(): boolean {
    const { undo } = this;
    if (undo.isUndoing) return false;
    this.beforeChange?.();
    if (!undo.isOpen) undo.checkUnlogged?.();
    return undo.isOpen;
  }

  /** Returns a block of this layout that has a free row, and starts a new block if the last one is full. */
  blockWithFreeRow(layout: RecordLayout): RecordBlock {
    const open = this.openBlocks.get(layout);
    const block = open !== undefined && open.usedRows < BLOCK_ROWS ? open : new RecordBlock(this, layout);
    this.openBlocks.set(layout, block);
    return block;
  }

  /**
   * Checks a value that is being assigned, and returns what the parent should hold: the tracked form of a container, or
   * else the value itself. Throws `invalid-data`, with the value's path, if the value is not allowed.
   */
  adoptValue(value: unknown, parent: StateNode, key: unknown): unknown {
    const shape = parent.shape.of(key);
    if (shape.type === "local") return value;
    if (isContainer(value)) return this.adoptContainers([value], parent, () => key)[0];
    this.refuseIf(scalarFault(value, shape), parent, key);
    return value;
  }

  /** Does the work of `adoptValue` for the items that are inserted into an array at `index`. */
  adoptItems(values: readonly unknown[], parent: StateNode, index: number): readonly unknown[] {
    if (values.some(isContainer)) return this.adoptContainers(values, parent, (at) => index + at);
    return values.map((value, at) => this.adoptValue(value, parent, index + at));
  }

  refuseIf(fault: string | undefined, node: StateNode, key: unknown): void {
    if (fault !== undefined) this.refuse(fault, node, key);
  }

  /** Throws `invalid-data`. The message starts with the path of `node`, followed by the keys in `rest`. */
  refuse(fault: string, node: StateNode, ...rest: Path): never {
    const path = this.pathTo(node);
    const name =
      path === undefined
        ? formatPath(rest).replace("state", "(an object outside the state)")
        : this.nameOf([...path, ...rest]);
    throw invalidData(`${name} ${fault}`);
  }

  private nameOf(path: Path): string {
    return this.rootName + formatPath(path).slice("state".length);
  }

  private adoptContainers(values: readonly unknown[], parent: StateNode, keyAt: (at: number) => unknown): unknown[] {
    const adoption = new Adoption(this, (fault, path) => this.refuse(fault, parent, ...path));
    for (const [at, value] of values.entries()) adoption.check(value, parent.shape.of(keyAt(at)), keyAt(at));
    adoption.complete();
    return values.map((value) => adoption.tracked(value));
  }

  /** Searches for a node from the root. Nodes do not record their parents, because only an error needs a path. */
  private pathTo(wanted: StateNode): Path | undefined {
    const steps = new Map<StateNode | undefined, [parent: StateNode, key: unknown] | undefined>([
      [this.root, undefined],
    ]);
    for (const node of steps.keys()) {
      if (steps.has(wanted)) break;
      for (const [key, value] of node?.entries() ?? []) {
        const child = isContainer(value) ? NODES.get(value) : undefined;
        if (child !== undefined && !steps.has(child)) steps.set(child, [node as StateNode, key]);
      }
    }
    if (!steps.has(wanted)) return undefined;
    const path: unknown[] = [];
    for (let step = steps.get(wanted); step !== undefined; step = steps.get(step[0])) path.unshift(step[1]);
    return path;
  }
}
