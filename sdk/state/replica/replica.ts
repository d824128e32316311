// Applies the state messages of spec/state.md to plain data.
import { withCode } from "../../../protocol/errors.ts";
import type { Message, Value } from "../../../protocol/message.ts";
import { entriesOf, isContainer, refill } from "../path.ts";
import { replaceRange } from "../splices.ts";
import type { ChangeLog } from "./changes.ts";
import { isKind, ReplicaNode } from "./replica-node.ts";
import { ensure, ValueReader } from "./value-reader.ts";

/** The most ids that one `stateSum` may cover. */
const MAX_SUMMED = 65_536;
/** How many lists of field names `internNames` remembers. */
const RECENT_NAMES = 16;
/** The most checksums that are verified in one patch. The rest are ignored, because each can cover the whole state. */
const MAX_SUMS = 8;
/** An estimate of the memory for one node. */
const NODE_BYTES = 400;
/** An estimate of the memory for one entry of a node, without its strings. */
const ENTRY_BYTES = 40;
/** An estimate of the memory for one change that has not been reported yet. */
const CHANGE_BYTES = 200;

const stringLength = (value: unknown): number => (typeof value === "string" ? value.length : 0);

/**
 * A client's copy of the state, built from one snapshot and the patches after it. The server is not trusted: every
 * message is checked, and a faulty one throws a `PatchFault`. `StateReceiver` makes a new replica for each snapshot.
 */
export class Replica {
  /** An estimate of the memory that the replica uses. */
  bytes = 0;
  /** Records the changes of the current patch. Undefined if nobody listens for changes. */
  log: ChangeLog | undefined;
  /**
   * The nodes whose ids are 0 or more, by id. An array is fastest for the small ids that servers use, and still works
   * for any id.
   */
  private readonly positive: (ReplicaNode | undefined)[] = [];
  /** The nodes with negative (private) ids, at the index `~id`. */
  private readonly negative: (ReplicaNode | undefined)[] = [];
  private readonly byValue = new Map<object, ReplicaNode>();
  private readonly recentNames: (readonly string[])[] = [];
  /** The nodes that the current patch has dropped. At the end of the patch, no other node may refer to them. */
  private dropped = new Map<number, ReplicaNode>();

  get nodes(): Iterable<ReplicaNode> {
    return this.byValue.values();
  }

  find(id: number): ReplicaNode | undefined {
    return id >= 0 ? this.positive[id] : this.negative[~id];
  }

  readonly nodeOf = (value: unknown): ReplicaNode | undefined =>
    isContainer(value) ? this.byValue.get(value) : undefined;

  /** Applies a whole patch, and returns whether its checksums match the result. */
  apply(patch: readonly Message[], maxBytes: number): boolean {
    for (const { name, values } of patch) {
      if (name === "stateFields") this.setFields(values);
      else if (name === "stateSteps") this.addSteps(values);
      else if (name === "stateEntries") this.setEntries(values);
      else if (name === "stateDelete") this.deleteKeys(values);
      else if (name === "stateSplice") this.splice(values);
      else if (name === "stateNew") this.create(values[0] as number[], values[1] as string);
      else if (name === "stateDrop") this.drop(values[0] as number[]);
      if (this.bytes + (this.log?.size ?? 0) * CHANGE_BYTES > maxBytes)
        throw withCode("too-large", new RangeError(`the state is larger than the limit of ${maxBytes} bytes`));
    }
    ensure(this.find(0) !== undefined, "there is no node 0");
    if (this.dropped.size > 0) {
      for (const { parents, value } of this.dropped.values()) {
        ensure(parents.size === 0, "a node refers to one that was dropped");
        this.byValue.delete(value);
      }
      this.dropped = new Map();
    }
    const sums = patch.filter(({ name }) => name === "stateSum").slice(0, MAX_SUMS);
    return sums.every(({ values }) => this.hasSum(...(values as [number, number, number])));
  }

  /** Tells whether another replica has the same nodes with the same contents, judging by their checksums. */
  equals(other: Replica): boolean {
    const matches = (node: ReplicaNode): boolean =>
      other.find(node.id)?.checksum(other.nodeOf) === node.checksum(this.nodeOf);
    return this.byValue.size === other.byValue.size && [...this.nodes].every(matches);
  }

  private readonly resolve = (id: number): object => this.expect(id, "oams").value;

  /** Returns a node that must exist and must be of one of the `kinds`. */
  private expect(id: number, kinds: string): ReplicaNode {
    const node = this.find(id);
    ensure(node !== undefined, "a node does not exist");
    ensure(kinds.includes(node.kind), "a node is not of the kind that its message is for");
    return node;
  }

  private objectAt(id: number): ReplicaNode {
    const node = this.find(id);
    return node !== undefined && node.kind === "o" ? node : this.expect(id, "o");
  }

  private setNode(id: number, node: ReplicaNode | undefined): void {
    if (id >= 0) this.positive[id] = node;
    else this.negative[~id] = node;
  }

  private create(gaps: readonly number[], kinds: string): void {
    let id = 0;
    ensure(/^[oams]*$/.test(kinds), "a node has an unknown kind letter");
    for (const [index, gap] of gaps.entries()) {
      id += gap;
      const kind = kinds[index % kinds.length];
      ensure(isKind(kind), "a node has no kind");
      ensure((id | 0) === id && this.find(id) === undefined && !this.dropped.has(id), "a new node's id is in use");
      const node = new ReplicaNode(id, kind);
      this.setNode(id, node);
      this.byValue.set(node.value, node);
      this.bytes += NODE_BYTES;
      this.log?.created(node);
    }
  }

  private drop(gaps: readonly number[]): void {
    let id = 0;
    for (const gap of gaps) {
      id += gap;
      const node = this.expect(id, "oams");
      this.setNode(id, undefined);
      this.dropped.set(id, node);
      for (const [key, value] of entriesOf(node.value)) this.release(node, node.kind === "a" ? undefined : key, value);
      this.bytes -= NODE_BYTES;
    }
  }

  private setFields(values: readonly Value[]): void {
    const gaps = values[0] as number[];
    const names = this.internNames(values[1] as string[]);
    const reader = new ValueReader(values, this.resolve);
    const numbers = reader.onlyNumbers;
    ensure(gaps.length * names.length * ENTRY_BYTES < 2 ** 28, "one message sets too many fields");
    if (numbers !== undefined) {
      this.setNumbers(gaps, names, numbers);
      return;
    }
    let id = 0;
    for (const gap of gaps) {
      id += gap;
      const node = this.objectAt(id);
      for (const name of names) this.set(node, name, reader.next());
    }
    reader.end();
  }

  /** The fast path of `stateFields`, for a message whose values are all numbers of one type. */
  private setNumbers(gaps: readonly number[], names: readonly string[], numbers: readonly number[]): void {
    ensure(numbers.length === gaps.length * names.length, "there is not exactly one number for each field");
    for (let index = 0, id = 0, taken = 0; index < gaps.length; index++) {
      id += gaps[index] as number;
      const node = this.objectAt(id);
      const object = node.value as Record<string, unknown>;
      if (node.numberNames === names && this.log === undefined) {
        for (let at = 0; at < names.length; at++) object[names[at] as string] = numbers[taken++];
        continue;
      }
      for (const name of names) {
        const before = object[name];
        const value = numbers[taken++] as number;
        if (typeof before === "number") this.setNumber(node, name, value, before);
        else this.set(node, name, value);
      }
      node.numberNames = names;
    }
  }

  /**
   * Returns the same array for the same names, patch after patch, so that `numberNames` can be compared by identity.
   */
  private internNames(names: readonly string[]): readonly string[] {
    const { recentNames } = this;
    const same = recentNames.find(
      (other) => other.length === names.length && other.every((name, at) => name === names[at]),
    );
    if (same !== undefined) return same;
    ensure(!names.includes("__proto__"), "__proto__ cannot be a key of an object");
    if (recentNames.push(names) > RECENT_NAMES) recentNames.shift();
    return names;
  }

  private addSteps(values: readonly Value[]): void {
    const [gaps, names, scale, differences] = values as [number[], string[], number, number[]];
    ensure(
      scale > 0 && differences.length === gaps.length * names.length,
      "the scale or the number of differences is wrong",
    );
    for (let index = 0, id = 0, taken = 0; index < gaps.length; index++) {
      id += gaps[index] as number;
      const node = this.objectAt(id);
      const object = node.value as Record<string, unknown>;
      for (let at = 0; at < names.length; at++) {
        const name = names[at] as string;
        const before = object[name];
        ensure(typeof before === "number", "stateSteps names a field that does not hold a number");
        const value = (Math.floor(before * scale + 0.5) + (differences[taken++] as number)) / scale;
        ensure(Number.isFinite(value), "a step gives a number that is not finite");
        this.setNumber(node, name, value, before);
      }
    }
  }

  private setEntries(values: readonly Value[]): void {
    const node = this.expect(values[0] as number, "oms");
    const given = new ValueReader(values, this.resolve).all();
    const width = node.kind === "s" ? 1 : 2;
    ensure(given.length % width === 0, "a key has no value");
    for (let at = 0; at < given.length; at += width) {
      const key = checkKey(node, given[at]);
      this.set(node, key, width === 1 ? key : given[at + 1]);
    }
  }

  private deleteKeys(values: readonly Value[]): void {
    const node = this.expect(values[0] as number, "oms");
    for (const key of new ValueReader(values, this.resolve).all()) {
      const [exists, previous] = lookUp(node, checkKey(node, key));
      ensure(exists, "stateDelete names a key that does not exist");
      if (node.kind === "o") delete (node.value as Record<string, unknown>)[key as string];
      else (node.value as Set<unknown>).delete(key);
      this.release(node, key, previous);
      this.log?.record(node, { kind: "delete", path: [key], previous });
    }
  }

  private splice(values: readonly Value[]): void {
    const [id, index, count] = values as [number, number, number];
    const node = this.expect(id, "a");
    const items = node.value as unknown[];
    const added = new ValueReader(values, this.resolve).all();
    ensure(index >= 0 && count >= 0 && index + count <= items.length, "a splice reaches past its array");
    const removed = replaceRange(items, index, count, added);
    for (const value of removed) this.release(node, undefined, value);
    for (const value of added) this.hold(node, undefined, value);
    node.indexes = undefined;
    this.log?.record(node, { kind: "splice", path: [], index, removed, added });
  }

  private set(node: ReplicaNode, key: unknown, value: unknown): void {
    const [exists, previous] = lookUp(node, key);
    if (exists && Object.is(previous, value)) return;
    if (node.kind === "o") (node.value as Record<string, unknown>)[key as string] = value;
    else if (node.kind === "m") (node.value as Map<unknown, unknown>).set(key, value);
    else (node.value as Set<unknown>).add(value);
    if (exists) this.release(node, key, previous);
    this.hold(node, key, value);
    this.log?.record(
      node,
      exists ? { kind: "change", path: [key], value, previous } : { kind: "add", path: [key], value },
    );
  }

  private setNumber(node: ReplicaNode, name: string, value: number, previous: number): void {
    (node.value as Record<string, unknown>)[name] = value;
    if (this.log !== undefined && !Object.is(value, previous))
      this.log.record(node, { kind: "change", path: [name], value, previous });
  }

  /** Records that a node has gained a value: links a child node to it, and adds to the memory estimate. */
  private hold(parent: ReplicaNode, key: unknown, value: unknown): void {
    this.nodeOf(value)?.link(parent, key);
    this.bytes += ENTRY_BYTES + stringLength(key) + stringLength(value);
  }

  private release(parent: ReplicaNode, key: unknown, value: unknown): void {
    parent.numberNames = undefined;
    this.nodeOf(value)?.unlink(parent, key);
    this.bytes -= ENTRY_BYTES + stringLength(key) + stringLength(value);
  }

  /**
   * Moves the root's contents into the root object of an older replica, so that the application's reference to the
   * state stays valid. Does nothing if the roots differ in kind, or if the state refers back to its root.
   */
  moveInto(root: object): void {
    const node = this.find(0) as ReplicaNode;
    const isCircular = node.parents.size > 0;
    if (isCircular || Object.getPrototypeOf(root) !== Object.getPrototypeOf(node.value)) return;
    this.byValue.delete(node.value);
    node.value = refill(root, node.value);
    this.byValue.set(root, node);
  }

  private hasSum(first: number, last: number, expected: number): boolean {
    ensure(last >= first && last - first < MAX_SUMMED, "a sum's range is wrong");
    let sum = 0;
    for (let id = first; id <= last; id++) sum = (sum + (this.find(id)?.checksum(this.nodeOf) ?? 0)) | 0;
    return sum === expected;
  }
}

function checkKey({ kind }: ReplicaNode, key: unknown): unknown {
  const isScalar = ["string", "number", "bigint", "boolean"].includes(typeof key);
  ensure(
    kind === "s" || (kind === "m" ? isScalar : typeof key === "string" && key !== "__proto__"),
    "a key has a type that its node does not allow",
  );
  return key === 0 ? 0 : key;
}

function lookUp({ kind, value }: ReplicaNode, key: unknown): [exists: boolean, value: unknown] {
  if (kind === "o") return [Object.hasOwn(value, key as string), value[key as never]];
  const collection = value as Map<unknown, unknown>;
  return [collection.has(key), kind === "m" ? collection.get(key) : key];
}
