import { invalidData } from "../../../protocol/errors.ts";
import { containerFault, keyFault, PROTOTYPE_FAULT, scalarFault, strayFault } from "../check-value.ts";
import { kindOfContainer, mapContents, setEntry } from "../contents.ts";
import { entriesOf, isContainer, type Path } from "../path.ts";
import { prototypeOf } from "../prototypes.ts";
import { ANY, type FieldShape, isSameShape } from "../shape.ts";
import { ArrayNode } from "./array-node.ts";
import { CollectionNode } from "./collection-node.ts";
import { hasOwnAccessors } from "./field-accessors.ts";
import { findLeak, LOCAL_KEYS, type Reference } from "./leaks.ts";
import { attachedNodeOf, type Differences, NODES, type StateNode } from "./node.ts";
import { hasNewPrototype, ObjectNode } from "./object-node.ts";
import { RecordNode } from "./record-node.ts";
import { isReachable, refusalAt } from "./references.ts";
import { restoreLenders, sharingFault } from "./sharing.ts";
import { copyTemplate, isConstant } from "./templates.ts";
import type { Tracker } from "./tracker.ts";

interface Fault {
  readonly node: StateNode;
  readonly keys: Path;
  readonly fault: string;
}

/**
 * All that one transaction has changed in one tracker. It is committed in three steps, so that a transaction which
 * changes several trackers takes effect in all of them or in none:
 *
 * 1. `prepare` looks at each difference, makes nodes for new containers, and links the nodes as the containers are.
 * 2. `verify` throws if a state cannot hold the result. Then `abort` puts the links back.
 * 3. `apply` commits the nodes, which tells their watchers, and detaches those that no root leads to any more.
 */
export class ChangeSet implements Differences {
  /** The changed nodes, followed by those that are coming into the state. */
  readonly nodes: StateNode[];
  private readonly tracker: Tracker;
  private readonly references: Reference[] = [];
  private readonly faults: Fault[] = [];
  /** The nodes that are coming into the state, each with whether it has been made by this change set. */
  private arrivals: Map<StateNode, boolean> | undefined;
  /** The nodes that have been given a shape, each with the shape that it had. */
  private reshaped: Map<StateNode, FieldShape> | undefined;
  /** The shapes of containers that come from a store, for those that are not at a path which declares one. */
  private storedShapes: ReadonlyMap<object, FieldShape> | undefined;
  /** Set when a key or a Set's member has to be replaced, which cannot be done while the container is being read. */
  private needsRewrite = false;
  private isLinked = false;

  constructor(tracker: Tracker, changed: StateNode[]) {
    this.tracker = tracker;
    this.nodes = changed;
  }

  /** Adds a container that nothing refers to. `storedShapes` is given for data that comes from a store. */
  addRoot(container: object, shape: FieldShape, storedShapes?: ReadonlyMap<object, FieldShape>): StateNode {
    this.storedShapes = storedShapes;
    return this.nodeFor(container, shape);
  }

  prepare(): void {
    const { nodes, references, faults } = this;
    // The list grows while it is read. That takes the place of recursion, so deep data cannot overflow the stack.
    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at] as StateNode;
      const referenceCount = references.length;
      const faultCount = faults.length;
      this.read(node);
      if (!this.needsRewrite) continue;
      mapContents(node.container, (part) => this.repaired(part, node.shape.of(undefined)));
      references.length = referenceCount;
      faults.length = faultCount;
      this.read(node);
      this.needsRewrite = false;
    }
    this.setLinked(true);
  }

  /** Throws `invalid-data` for the first fault. A container that the transaction has removed can hold anything. */
  verify(): void {
    for (const { node, keys, fault } of this.faults) if (isReachable(node)) throw refusalAt(node, fault, keys);
    for (const node of this.nodes) {
      if (!node.isShared || (node.isAttached && !node.differs()) || !isReachable(node)) continue;
      const fault = sharingFault(node, node.isAttached);
      if (fault === undefined) continue;
      const refusal = refusalAt(node, fault);
      restoreLenders(this.arrivals?.keys() ?? []);
      throw refusal;
    }
    if (!this.tracker.hidesAnything || this.storedShapes !== undefined || this.references.length === 0) return;
    const leak = findLeak(this.references, (isLinked) => this.setLinked(isLinked));
    if (leak !== undefined) throw invalidData(leak);
  }

  abort(): void {
    this.setLinked(false);
    for (const [node, shape] of this.reshaped ?? []) node.shape = shape;
    for (const [node, isNew] of this.arrivals ?? []) {
      node.origin.borrowers?.delete(node);
      if (isNew) this.tracker.unregister(node);
    }
  }

  apply(): void {
    const { tracker, references } = this;
    const dead = this.findDead();
    for (const node of this.nodes) {
      if (dead?.has(node)) continue;
      if (node.startContents === "committed" && node.differs()) node.startContents = [...node.entries()];
      const hasChanged = node.commit();
      if (node.isAttached) node.hasChanged ||= hasChanged;
      else node.isAttached = true;
      tracker.scanner.update(node);
    }
    for (const node of this.reshaped?.keys() ?? []) node.reportAll();
    tracker.onCommit?.();
    if (references.length === 0) return;
    if (tracker.hidesAnything) this.markHiddenKeys();
    const suspects = [...(dead ?? [])];
    for (const { parent, child, isAdded } of references) {
      // A removed container is not committed, so its links go back to those of its committed contents.
      if (dead?.has(parent)) setLink(parent, child, !isAdded);
      else if (!isAdded) suspects.push(child);
      else if (child.isIntercepted && child instanceof ObjectNode) tracker.scanner.watchReads(parent);
    }
    tracker.detachUnreachable(suspects);
  }

  addKey(node: StateNode, key: unknown): void {
    if (isIllFormed(key)) this.needsRewrite = true;
    if (node.kind !== "s") this.refuseIf(keyFault(key, node.kind === "m"), node, key);
  }

  add(node: StateNode, key: unknown, given: unknown): void {
    const shape = node.shape.of(key);
    if (typeof given === "number" && shape === ANY && Number.isFinite(given)) return;
    if (shape.type === "local") {
      if (isContainer(given)) LOCAL_KEYS.set(given, key);
      return;
    }
    const value = this.repaired(given, shape);
    if (value !== given && typeof given !== "number") {
      if (node.kind === "s") {
        this.needsRewrite = true;
        return;
      }
      if (!setEntry(node.container, key, value))
        this.refuseIf("needs to be replaced, but its object is frozen", node, key);
    }
    const child = this.check(node, key, value, shape);
    if (child !== undefined) this.references.push({ parent: node, key, child, isAdded: true });
  }

  remove(node: StateNode, key: unknown, value: unknown): void {
    if (!isContainer(value) || node.shape.of(key).type === "local") return;
    this.references.push({ parent: node, key, child: this.tracker.nodeOf(value), isAdded: false });
  }

  refuseIf(fault: string | undefined, node: StateNode, ...keys: unknown[]): void {
    if (fault !== undefined) this.faults.push({ node, keys, fault });
  }

  /** Looks at a changed node's differences, or at all the entries of a container that is coming into the state. */
  private read(node: StateNode): void {
    const { container } = node;
    const fault = node.isAttached ? sparseFault(node) : this.arrivalFault(node);
    if (fault !== undefined) {
      this.refuseIf(fault, node);
      return;
    }
    if (!node.isAttached || this.tracker.scanner.isThorough) {
      const stray = strayFault(container, hasOwnAccessors(container));
      if (stray !== undefined) this.refuseIf(stray.fault, node, stray.key);
      if (node.isAttached && hasNewPrototype(node)) this.refuseIf(PROTOTYPE_FAULT, node);
    }
    if (node.isAttached) {
      node.diff(this);
      return;
    }
    for (const [key, value] of entriesOf(container)) {
      if (node.kind !== "a") this.addKey(node, key);
      this.add(node, key, value);
    }
  }

  private arrivalFault(node: StateNode): string | undefined {
    const fault = containerFault(node.container, node.shape) ?? sparseFault(node);
    const prototype = prototypeOf(node.container);
    if (fault !== undefined || node.kind !== "o" || prototype === Object.prototype || prototype === null) return fault;
    return this.tracker.checkClass?.(prototype);
  }

  /** Returns what the state holds in place of a value: half of an emoji becomes U+FFFD, and a template is copied. */
  private repaired(value: unknown, shape: FieldShape): unknown {
    if (typeof value === "string") return value.toWellFormed();
    if (!isContainer(value) || Object.isExtensible(value) || !Object.isFrozen(value)) return value;
    if (hasOwnAccessors(value)) return value;
    const isInState = (container: object): boolean => this.tracker.find(container)?.isAttached === true;
    return isInState(value) || isConstant(value, isInState) ? value : copyTemplate(value, shape, isInState);
  }

  /** Checks one value against the shape of its place. Returns its node if it is a container. */
  private check(parent: StateNode, key: unknown, value: unknown, shape: FieldShape): StateNode | undefined {
    if (!isContainer(value)) {
      this.refuseIf(scalarFault(value, shape), parent, key);
      return undefined;
    }
    const node = this.nodeFor(value, shape);
    if (shape.type === "any" || isSameShape(node.shape, shape)) return node;
    if (node.shape.type === "any") this.reshape(node, shape);
    else this.refuseIf(OTHER_SHAPE_FAULT, parent, key);
    return node;
  }

  /** Returns a container's node. A container that is not in the state yet is queued, so that `prepare` reads it. */
  private nodeFor(container: object, shape: FieldShape): StateNode {
    const known = this.tracker.find(container);
    if (known !== undefined && (known.isAttached || this.arrivals?.has(known))) return known;
    // Another tracker could not hear the writes that this one intercepts, nor the other way round.
    const holder = attachedNodeOf(container);
    if (holder?.isIntercepted) holder.tracker.scanner.compare(holder);
    const node = known ?? this.createNode(container, shape);
    if (node.origin !== node) {
      node.origin.borrowers ??= new Set();
      node.origin.borrowers.add(node);
    }
    this.arrivals ??= new Map();
    this.arrivals.set(node, known === undefined);
    this.nodes.push(node);
    return node;
  }

  private createNode(container: object, declared: FieldShape): StateNode {
    const { tracker } = this;
    // A container keeps its shape wherever it goes, so that a private field stays private.
    const earlier = NODES.get(container)?.shape ?? this.storedShapes?.get(container);
    const shape = declared.type === "any" && earlier !== undefined ? earlier : declared;
    const kind = kindOfContainer(container);
    let node: StateNode;
    if (kind === "a") node = new ArrayNode(tracker, container, shape);
    else if (kind !== "o") node = new CollectionNode(tracker, container as Set<unknown>, shape);
    else if (shape.type === "record") node = new RecordNode(tracker, container, shape);
    else node = new ObjectNode(tracker, container, shape);
    tracker.register(node);
    return node;
  }

  /** Gives a node its first shape, and checks its contents against that shape. */
  private reshape(node: StateNode, shape: FieldShape): void {
    this.reshaped ??= new Map();
    this.reshaped.set(node, node.shape);
    node.shape = shape;
    const fault = containerFault(node.container, shape);
    this.refuseIf(fault, node);
    if (fault !== undefined) return;
    // This recursion is no deeper than the shape.
    for (const [key, value] of entriesOf(node.container)) {
      const inner = shape.of(key);
      if (inner.type !== "any" && inner.type !== "local") this.check(node, key, value, inner);
    }
  }

  private setLinked(isLinked: boolean): void {
    if (this.isLinked === isLinked) return;
    this.isLinked = isLinked;
    this.tracker.linkEpoch++;
    for (const { parent, child, isAdded } of this.references) setLink(parent, child, isAdded === isLinked);
  }

  private markHiddenKeys(): void {
    const hidden = this.references.filter(({ parent, key }) => parent.shape.of(key).audience !== undefined);
    for (const { child, isAdded } of hidden) if (!isAdded) child.hiddenKey = undefined;
    for (const { key, child, isAdded } of hidden) if (isAdded) child.hiddenKey = key as string;
  }

  /** Finds the listed nodes that no root leads to. Those are not committed, because they have not been verified. */
  private findDead(): Set<StateNode> | undefined {
    if (this.references.every(({ isAdded }) => isAdded) && this.faults.length === 0) return undefined;
    const unsafe = new Set(this.faults.map(({ node }) => node));
    for (const { parent } of this.references) unsafe.add(parent);
    // A node whose only changes are valid scalars can be committed whether or not it is still in the state.
    const dead = this.nodes.filter((node) => (!node.isAttached || unsafe.has(node)) && !isReachable(node));
    return dead.length === 0 ? undefined : new Set(dead);
  }
}

/** Commits the changes of several trackers, or throws `invalid-data` and commits none. */
export function commitTogether(changeSets: readonly ChangeSet[]): void {
  prepareAndVerify(changeSets);
  for (const changes of changeSets) changes.apply();
}

/** Throws what `commitTogether` would throw, but commits nothing. */
export function verifyTogether(changeSets: readonly ChangeSet[]): void {
  prepareAndVerify(changeSets);
  abortAll(changeSets);
}

function prepareAndVerify(changeSets: readonly ChangeSet[]): void {
  try {
    for (const changes of changeSets) changes.prepare();
    for (const changes of changeSets) changes.verify();
  } catch (error) {
    abortAll(changeSets);
    throw error;
  }
}

function abortAll(changeSets: readonly ChangeSet[]): void {
  for (const changes of changeSets.toReversed()) changes.abort();
}

const OTHER_SHAPE_FAULT =
  "is declared with another shape than this value has; assign a copy of it, or use one shape constant for both places";

/** How many holes an array may gain at once. The limit keeps a wrong index from filling the memory. */
const MAX_HOLES = 1_000_000;

function sparseFault({ container, size }: StateNode): string | undefined {
  if (!Array.isArray(container) || container.length - size <= MAX_HOLES) return undefined;
  let holes = 0;
  for (let at = size; at < container.length && holes <= MAX_HOLES; at++) if (!(at in container)) holes++;
  return holes > MAX_HOLES ? `has been written more than ${MAX_HOLES} items past its end` : undefined;
}

const isIllFormed = (value: unknown): boolean => typeof value === "string" && !value.isWellFormed();

function setLink(parent: StateNode, child: StateNode, isLinked: boolean): void {
  if (isLinked) child.link(parent);
  else child.unlink(parent);
}
