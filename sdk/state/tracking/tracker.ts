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

/** Watches plain data for changes. It checks each as it is made, tells the watchers, and can undo it. */
export class Tracker {
  declare readonly undo: UndoLog;
  /** Throws if this data may not be changed now. */
  beforeChange: (() => void) | undefined;
  /** Those with changes that the shared feed has not sent. */
  changedPages: RecordBlock[] = [];
  readonly tally = new DirtyNumbers();
  private readonly openPages = new Map<RecordLayout, RecordBlock>();
  private root: StateNode | undefined;

  private readonly label: string;

  /** `label` stands for the root in errors. */
  constructor(undo = new UndoLog(), label = "state") {
    this.undo = undo;
    this.label = label;
  }

  /**
   * Makes a value the root, from which errors name their paths. Throws a `TypeError` if it cannot be tracked. `shapes` is for
   * containers within it that have brought theirs from another place.
   */
  trackRoot(value: unknown, shape: FieldShape, shapes?: ReadonlyMap<object, FieldShape>): StateNode {
    if (!isContainer(value)) throw invalidData("a state is an object, an array, a Map or a Set");
    if (shape.audience !== undefined) throw invalidData("a rule cannot hide the whole state: put it on a field");
    this.root = this.track(value, shape, (path) => this.nameOf(path), shapes);
    return this.root;
  }

  /** Tracks a container that need not be in the state. `name` gives a path inside it its text. */
  track(
    value: object,
    shape: FieldShape,
    name: (path: Path) => string,
    shapes?: ReadonlyMap<object, FieldShape>,
  ): StateNode {
    const adoption = new Adoption(
      this,
      (fault, path) => {
        throw invalidData(`${name(path.slice(1))} ${fault}`);
      },
      shapes,
    );
    adoption.check(value, shape, undefined);
    adoption.complete();
    return NODES.get(adoption.tracked(value) as object) as StateNode;
  }

  /** Comes before each change, and throws if that may not be made. Tells whether its undo is to be logged. */
  willChange(): boolean {
    const { undo } = this;
    if (undo.isUndoing) return false;
    this.beforeChange?.();
    if (!undo.isOpen) undo.checkUnlogged?.();
    return undo.isOpen;
  }

  /** One with a free row. */
  openPage(layout: RecordLayout): RecordBlock {
    const open = this.openPages.get(layout);
    const page = open !== undefined && open.usedRows < BLOCK_ROWS ? open : new RecordBlock(this, layout);
    this.openPages.set(layout, page);
    return page;
  }

  /** What to store for a value that is assigned. Throws a `TypeError` that names its path. */
  admit(value: unknown, parent: StateNode, key: unknown): unknown {
    const shape = parent.shape.of(key);
    if (shape.type === "local") return value;
    if (isContainer(value)) return this.adopt([value], parent, () => key)[0];
    this.refuseIf(scalarFault(value, shape), parent, key);
    return value;
  }

  /** The same for the items that go into an array at an index. */
  admitAll(values: readonly unknown[], parent: StateNode, index: number): readonly unknown[] {
    if (values.some(isContainer)) return this.adopt(values, parent, (at) => index + at);
    return values.map((value, at) => this.admit(value, parent, index + at));
  }

  refuseIf(fault: string | undefined, node: StateNode, key: unknown): void {
    if (fault !== undefined) this.refuse(fault, node, key);
  }

  refuse(fault: string, node: StateNode, ...rest: Path): never {
    const path = this.pathTo(node);
    const name =
      path === undefined
        ? formatPath(rest).replace("state", "(an object outside the state)")
        : this.nameOf([...path, ...rest]);
    throw invalidData(`${name} ${fault}`);
  }

  private nameOf(path: Path): string {
    return this.label + formatPath(path).slice("state".length);
  }

  private adopt(values: readonly unknown[], parent: StateNode, keyAt: (at: number) => unknown): unknown[] {
    const adoption = new Adoption(this, (fault, path) => this.refuse(fault, parent, ...path));
    for (const [at, value] of values.entries()) adoption.check(value, parent.shape.of(keyAt(at)), keyAt(at));
    adoption.complete();
    return values.map((value) => adoption.tracked(value));
  }

  /** A search, since nodes keep no parents: only an error needs a path. */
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
