// Change tracking on the server. A state consists of the game's own objects, and this folder finds out what each
// transaction has done to them.
//
// Each object, array, Map and Set in a state has a `StateNode`, which holds a copy of its committed contents. When a
// transaction ends, the `Scanner` finds the containers that differ from their nodes, and a `ChangeSet` checks the
// differences and commits them. The nodes then notify their watchers: the baselines in ../encoding/, which become
// patches, and the server's stored nodes, which become commits. If the transaction fails, the nodes write their contents
// back into the containers instead, and no watcher hears of it.
//
// Comparing keeps the game's objects ordinary and its reads fast, but its cost grows with the state. So where a state is
// large, the scanner intercepts writes and skips the containers that have not been touched.
//
// Most changes only replace one number with another. Two fast paths record those in typed arrays, and the room's shared
// `DeltaEncoder` reads them from there: `RecordBlock` for records, and `DirtyNumbers` for objects with no shape.
import { invalidData } from "../../../protocol/errors.ts";
import { type Clock, systemClock } from "../../core/clock.ts";
import { saveContents } from "../contents.ts";
import { entriesOf, isContainer } from "../path.ts";
import type { FieldShape } from "../shape.ts";
import { ChangeSet, commitTogether, verifyTogether } from "./change-set.ts";
import { DirtyNumbers } from "./dirty-numbers.ts";
import { NODES, type StateNode } from "./node.ts";
import { BLOCK_ROWS, RecordBlock } from "./record-block.ts";
import type { RecordLayout } from "./record-layout.ts";
import { chainTo, describeChain, unreachableFrom } from "./references.ts";
import { isStuck, keepingLocals, removeStrays, replaceWithCopies, restoreNode } from "./restoring.ts";
import { ScanBudget } from "./scan-budget.ts";
import { Scanner } from "./scanner.ts";
import { UndoLog } from "./undo-log.ts";

export interface TrackerOptions {
  readonly undo?: UndoLog;
  readonly clock?: Pick<Clock, "now">;
  /** Follows a path in an error message that names this tracker's data among that of others, as in " in room main". */
  readonly place?: string;
}

export interface RootOptions {
  /**
   * Given for data that comes from a store. A container keeps its shape when it moves to a path that declares none, so
   * this has the shapes of such containers.
   */
  readonly storedShapes?: ReadonlyMap<object, FieldShape> | undefined;
  /** True for the result of a game's `state` function, whose containers then remember what they held at first. */
  readonly isStart?: boolean;
}

/** Tracks the containers of one room or one named object. */
export class Tracker {
  declare readonly undo: UndoLog;
  readonly place: string;
  readonly budget: ScanBudget;
  readonly scanner: Scanner;
  /** The nodes that are in the state without anything referring to them, each with the name that starts its paths. */
  readonly roots = new Map<StateNode, string>();
  /** The record blocks with changes that the shared encoder has not sent yet. */
  changedBlocks: RecordBlock[] = [];
  readonly dirtyNumbers = new DirtyNumbers();
  /**
   * Called with the prototype of each instance that enters the state. It returns the end of an error message if the
   * instance is not allowed. A server with a store uses it to refuse the classes that it could not load.
   */
  checkClass: ((prototype: object) => string | undefined) | undefined;
  /** Whether the shape of a root hides anything from players. */
  hidesAnything = false;
  /** Whether the data has been given up, so that other trackers are free to take its containers. */
  isDiscarded = false;
  /** Goes up whenever the links between the nodes change. */
  linkEpoch = 0;
  /** Called after each commit that has changed something. */
  onCommit: (() => void) | undefined;
  /** The nodes of the containers for which `NODES` has another tracker's node. */
  private borrowed: WeakMap<object, StateNode> | undefined;
  /** For each layout, the block in which new records get their rows. */
  private openBlocks: Map<RecordLayout, RecordBlock> | undefined;
  /** The lists of keys that objects have had lately, newest first. */
  private readonly recentKeys: (readonly string[])[] = [];

  constructor({ undo = new UndoLog(), clock = systemClock, place = "" }: TrackerOptions = {}) {
    this.undo = undo;
    this.place = place;
    this.budget = new ScanBudget(clock);
    this.scanner = new Scanner(this.budget);
  }

  /**
   * Starts tracking a container and all that is in it. `name` starts the paths in error messages. Throws `invalid-data`
   * if a state cannot hold the value.
   */
  addRoot(value: unknown, shape: FieldShape, name: string, { storedShapes, isStart }: RootOptions = {}): StateNode {
    if (!isContainer(value)) throw invalidData(`${name} must be an object, an array, a Map or a Set`);
    if (shape.audience !== undefined) throw invalidData("a rule cannot hide the whole state: put it on a field");
    const changes = new ChangeSet(this, []);
    const root = changes.addRoot(value, shape, storedShapes);
    this.roots.set(root, name);
    this.hidesAnything ||= shape.hidesAnything;
    try {
      commitTogether([changes]);
    } catch (error) {
      this.roots.delete(root);
      throw error;
    }
    if (isStart) for (const node of changes.nodes) node.startContents = "committed";
    // A later root can be added in the middle of a transaction, when other containers may differ from their nodes.
    if (this.roots.size === 1) this.scanner.reorganise();
    return root;
  }

  /** Throws `invalid-data` unless a state could hold this value. It tracks nothing. */
  check(value: object, shape: FieldShape, name: string): void {
    const changes = new ChangeSet(this, []);
    const root = changes.addRoot(value, shape);
    this.roots.set(root, name);
    try {
      verifyTogether([changes]);
    } finally {
      this.roots.delete(root);
    }
  }

  /** Returns the node of a container that is in this state or has been in it, and otherwise undefined. */
  find(container: object): StateNode | undefined {
    const origin = NODES.get(container);
    return origin === undefined || origin.tracker === this ? origin : this.borrowed?.get(container);
  }

  /** Returns the node of a container that one of this tracker's nodes has given out. */
  nodeOf(container: object): StateNode {
    return this.find(container) as StateNode;
  }

  /** Commits all changes, or throws `invalid-data` and commits none. Returns whether there were any. */
  commit(): boolean {
    const changes = this.findChanges(false);
    if (changes !== undefined) commitTogether([changes]);
    this.reorganise();
    return changes !== undefined;
  }

  /** Scans for changes. `mayBeThorough` allows the slow checks for properties that are not data. */
  findChanges(mayBeThorough: boolean): ChangeSet | undefined {
    if (this.scanner.isIdle || this.isDiscarded) return undefined;
    const changed = this.scanner.findChanged(mayBeThorough);
    return changed.length === 0 ? undefined : new ChangeSet(this, changed);
  }

  /** Commits the changes to intercepted containers, which needs no scan. Throws as `commit` does. */
  commitTouched(): boolean {
    const changed = this.scanner.touched.length === 0 ? undefined : this.scanner.findTouched();
    if (changed === undefined || changed.length === 0) return false;
    commitTogether([new ChangeSet(this, changed)]);
    return true;
  }

  /** Lets the scanner find faster ways to look at the nodes. Call it when the result of `findChanges` is committed. */
  reorganise(): void {
    if (!this.isDiscarded) this.scanner.reorganise();
  }

  /** Undoes all changes since the last commit. Returns the path of one that it has undone, if there was any. */
  restore(): string | undefined {
    if (this.scanner.isIdle) return undefined;
    const changed = this.scanner.findChanged(this.scanner.isThorough);
    const undone = changed.filter(restoreNode);
    const stuck = undone.filter(isStuck);
    if (stuck.length > 0) this.replaceStuck(stuck);
    return undone[0] && describeChain(chainTo(undone[0]));
  }

  /** Returns a function that brings the containers back to what they hold now, without committing anything. */
  savepoint(): () => void {
    const changed = this.scanner.isIdle ? [] : this.scanner.findChanged();
    const saved = new Map(changed.map(({ container }) => [container, saveContents(container)]));
    // New containers have no node that could restore them. The Map grows while it is read, so all of them are reached.
    for (const parent of saved.keys()) {
      for (const [key, value] of entriesOf(parent)) {
        if (!isContainer(value) || saved.has(value) || this.find(value)?.isAttached) continue;
        if (this.find(parent)?.shape.of(key).type !== "local") saved.set(value, saveContents(value));
      }
    }
    return () => {
      // A saved collection does not go by way of its committed contents, which would disturb a loop that is reading it.
      const changedSince = this.scanner.findChanged(this.scanner.isThorough);
      for (const node of changedSince) if (node.kind === "o" || !saved.has(node.container)) restoreNode(node);
      for (const [container, restore] of saved) {
        removeStrays(container);
        keepingLocals(this.find(container), restore);
      }
      replaceWithCopies(changedSince.filter((node) => !saved.has(node.container) && isStuck(node)));
    };
  }

  /** Stops tracking, and leaves the containers to the game as ordinary data. */
  close(): void {
    const roots = [...this.roots.keys()];
    this.isDiscarded = true;
    this.onCommit = undefined;
    this.roots.clear();
    const nodes = new Set(roots);
    for (const node of nodes) {
      for (const child of this.childrenOf(node)) nodes.add(child);
      this.detach(node);
      node.forgetNeighbours();
    }
  }

  // What the nodes and the change sets use.

  register(node: StateNode): void {
    if (node.origin === node) NODES.set(node.container, node);
    else {
      this.borrowed ??= new WeakMap();
      this.borrowed.set(node.container, node);
    }
  }

  unregister(node: StateNode): void {
    (node.origin === node ? NODES : this.borrowed)?.delete(node.container);
  }

  /** Detaches those of the suspects that no root leads to, and all that only they lead to. */
  detachUnreachable(suspects: StateNode[]): void {
    // The list grows while it is read.
    for (const suspect of suspects) {
      if (!suspect.isAttached) {
        suspect.origin.borrowers?.delete(suspect);
        continue;
      }
      for (const node of unreachableFrom(suspect) ?? []) {
        this.detach(node);
        for (const child of this.childrenOf(node)) {
          child.unlink(node);
          suspects.push(child);
        }
      }
    }
  }

  /** Returns an equal list of keys that other objects have already, if there is one, to save memory. */
  shareKeys(keys: readonly string[]): readonly string[] {
    const { recentKeys } = this;
    const same = recentKeys.find((one) => one.length === keys.length && one.every((key, at) => key === keys[at]));
    if (same === undefined && recentKeys.unshift(keys) > MAX_RECENT_KEYS) recentKeys.pop();
    return same ?? keys;
  }

  /** Returns a block of this layout that has a free row, and starts a new block if the last one is full. */
  blockWithFreeRow(layout: RecordLayout): RecordBlock {
    this.openBlocks ??= new Map();
    const open = this.openBlocks.get(layout);
    const block = open !== undefined && open.usedRows < BLOCK_ROWS ? open : new RecordBlock(this, layout);
    this.openBlocks.set(layout, block);
    return block;
  }

  /** A container that has been changed and then frozen cannot be restored, so a copy of what it held takes its place. */
  private replaceStuck(stuck: readonly StateNode[]): void {
    const parents = replaceWithCopies(stuck).filter((parent) => parent.differs());
    // The copies are committed at once, or a named object would take them for a change through a kept reference.
    commitTogether([new ChangeSet(this, parents)]);
  }

  private detach(node: StateNode): void {
    node.isAttached = false;
    node.origin.borrowers?.delete(node);
    this.scanner.remove(node);
  }

  private *childrenOf(node: StateNode): Generator<StateNode> {
    for (const [key, value] of node.entries())
      if (isContainer(value) && node.shape.of(key).type !== "local") yield this.nodeOf(value);
  }
}

const MAX_RECENT_KEYS = 8;
