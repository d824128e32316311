import type { Message, Value } from "../../../protocol/message.ts";
import { entriesOf, isContainer, refill } from "../path.ts";
import { replaceRange } from "../splices.ts";
import type { ChangeLog } from "./changes.ts";
import { need, ValueReader } from "./read-values.ts";
import { isKind, ReplicaNode } from "./replica-node.ts";

const MAX_SUMMED = 65_536;
const RECENT_NAMES = 16;
/** More in one patch are not checked, since each can cover the whole state. */
const MAX_SUMS = 8;
/** Roughly the memory of a node, of an entry, and of a change that waits to be told. */
const NODE_BYTES = 400;
const ENTRY_BYTES = 40;
const CHANGE_BYTES = 200;

const weigh = (value: unknown): number => (typeof value === "string" ? value.length : 0);

/** The nodes of one replica, from a snapshot on. It applies patches, and throws a `PatchFault` for a bad one. */
export class Replica {
  /** Roughly how much memory it takes. */
  bytes = 0;
  /** Takes the changes, while anybody wants to know of them. */
  log: ChangeLog | undefined;
  /** Arrays are quickest for the small ids that servers use, and still take any. */
  private readonly positive: (ReplicaNode | undefined)[] = [];
  private readonly negative: (ReplicaNode | undefined)[] = [];
  private readonly byValue = new Map<object, ReplicaNode>();
  private readonly recentNames: (readonly string[])[] = [];
  private dropped = new Map<number, ReplicaNode>();

  get nodes(): Iterable<ReplicaNode> {
    return this.byValue.values();
  }

  find(id: number): ReplicaNode | undefined {
    return id >= 0 ? this.positive[id] : this.negative[~id];
  }

  readonly nodeOf = (value: unknown): ReplicaNode | undefined =>
    isContainer(value) ? this.byValue.get(value) : undefined;

  /** Applies a whole patch, and tells whether its sums are right. */
  apply(patch: readonly Message[], mostBytes: number): boolean {
    for (const { name, values } of patch) {
      if (name === "stateFields") this.setFields(values);
      else if (name === "stateSteps") this.addSteps(values);
      else if (name === "stateEntries") this.setEntries(values);
      else if (name === "stateDelete") this.deleteKeys(values);
      else if (name === "stateSplice") this.splice(values);
      else if (name === "stateNew") this.create(values[0] as number[], values[1] as string);
      else if (name === "stateDrop") this.drop(values[0] as number[]);
      if (this.bytes + (this.log?.size ?? 0) * CHANGE_BYTES > mostBytes)
        throw new RangeError(`the state is larger than the limit of ${mostBytes} bytes`);
    }
    need(this.find(0) !== undefined, "there is no node 0");
    if (this.dropped.size > 0) {
      for (const { holders, value } of this.dropped.values()) {
        need(holders.size === 0, "a node refers to one that was dropped");
        this.byValue.delete(value);
      }
      this.dropped = new Map();
    }
    const sums = patch.filter(({ name }) => name === "stateSum").slice(0, MAX_SUMS);
    return sums.every(({ values }) => this.hasSum(...(values as [number, number, number])));
  }

  /** Whether the other has the same nodes with the same contents, as far as their checksums tell. */
  equals(other: Replica): boolean {
    const isShared = (node: ReplicaNode): boolean =>
      other.find(node.id)?.checksum(other.nodeOf) === node.checksum(this.nodeOf);
    return this.byValue.size === other.byValue.size && [...this.nodes].every(isShared);
  }

  private readonly resolve = (id: number): object => this.expect(id, "oams").value;

  private expect(id: number, kinds: string): ReplicaNode {
    const node = this.find(id);
    need(node !== undefined, "a node does not exist");
    need(kinds.includes(node.kind), "a node is not of the kind that its message is for");
    return node;
  }

  private objectAt(id: number): ReplicaNode {
    const node = this.find(id);
    return node !== undefined && node.kind === "o" ? node : this.expect(id, "o");
  }

  private place(id: number, node: ReplicaNode | undefined): void {
    if (id >= 0) this.positive[id] = node;
    else this.negative[~id] = node;
  }

  private create(gaps: readonly number[], kinds: string): void {
    let id = 0;
    need(/^[oams]*$/.test(kinds), "a kind is no letter of a node");
    for (const [index, gap] of gaps.entries()) {
      id += gap;
      const kind = kinds[index % kinds.length];
      need(isKind(kind), "a node has no kind");
      need((id | 0) === id && this.find(id) === undefined && !this.dropped.has(id), "a new node's id is in use");
      const node = new ReplicaNode(id, kind);
      this.place(id, node);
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
      this.place(id, undefined);
      this.dropped.set(id, node);
      for (const [key, value] of entriesOf(node.value)) this.release(node, node.kind === "a" ? undefined : key, value);
      this.bytes -= NODE_BYTES;
    }
  }

  private setFields(values: readonly Value[]): void {
    const gaps = values[0] as number[];
    const names = this.known(values[1] as string[]);
    const reader = new ValueReader(values, this.resolve);
    const numbers = reader.onlyNumbers;
    need(gaps.length * names.length * ENTRY_BYTES < 2 ** 28, "one message sets too many fields");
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

  private setNumbers(gaps: readonly number[], names: readonly string[], numbers: readonly number[]): void {
    need(numbers.length === gaps.length * names.length, "the numbers are not one for each field");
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

  /** The same array for the same names, tick after tick. */
  private known(names: readonly string[]): readonly string[] {
    const { recentNames } = this;
    const same = recentNames.find(
      (other) => other.length === names.length && other.every((name, at) => name === names[at]),
    );
    if (same !== undefined) return same;
    need(!names.includes("__proto__"), "__proto__ is no key of an object");
    if (recentNames.push(names) > RECENT_NAMES) recentNames.shift();
    return names;
  }

  private addSteps(values: readonly Value[]): void {
    const [gaps, names, scale, differences] = values as [number[], string[], number, number[]];
    need(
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
        need(typeof before === "number", "a field that is to take steps holds no number");
        const value = (Math.floor(before * scale + 0.5) + (differences[taken++] as number)) / scale;
        need(Number.isFinite(value), "a step gives a number that is not finite");
        this.setNumber(node, name, value, before);
      }
    }
  }

  private setEntries(values: readonly Value[]): void {
    const node = this.expect(values[0] as number, "oms");
    const given = new ValueReader(values, this.resolve).all();
    const width = node.kind === "s" ? 1 : 2;
    need(given.length % width === 0, "a key has no value");
    for (let at = 0; at < given.length; at += width) {
      const key = checkKey(node, given[at]);
      this.set(node, key, width === 1 ? key : given[at + 1]);
    }
  }

  private deleteKeys(values: readonly Value[]): void {
    const node = this.expect(values[0] as number, "oms");
    for (const key of new ValueReader(values, this.resolve).all()) {
      const [isThere, previous] = lookUp(node, checkKey(node, key));
      need(isThere, "a key that is to be deleted is not there");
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
    need(index >= 0 && count >= 0 && index + count <= items.length, "a splice reaches past its array");
    const removed = replaceRange(items, index, count, added);
    for (const value of removed) this.release(node, undefined, value);
    for (const value of added) this.hold(node, undefined, value);
    node.indexes = undefined;
    this.log?.record(node, { kind: "splice", path: [], index, removed, added });
  }

  private set(node: ReplicaNode, key: unknown, value: unknown): void {
    const [isThere, previous] = lookUp(node, key);
    if (isThere && Object.is(previous, value)) return;
    if (node.kind === "o") (node.value as Record<string, unknown>)[key as string] = value;
    else if (node.kind === "m") (node.value as Map<unknown, unknown>).set(key, value);
    else (node.value as Set<unknown>).add(value);
    if (isThere) this.release(node, key, previous);
    this.hold(node, key, value);
    this.log?.record(
      node,
      isThere ? { kind: "change", path: [key], value, previous } : { kind: "add", path: [key], value },
    );
  }

  private setNumber(node: ReplicaNode, name: string, value: number, previous: number): void {
    (node.value as Record<string, unknown>)[name] = value;
    if (this.log !== undefined && !Object.is(value, previous))
      this.log.record(node, { kind: "change", path: [name], value, previous });
  }

  private hold(holder: ReplicaNode, key: unknown, value: unknown): void {
    this.nodeOf(value)?.link(holder, key);
    this.bytes += ENTRY_BYTES + weigh(key) + weigh(value);
  }

  private release(holder: ReplicaNode, key: unknown, value: unknown): void {
    holder.numberNames = undefined;
    this.nodeOf(value)?.unlink(holder, key);
    this.bytes -= ENTRY_BYTES + weigh(key) + weigh(value);
  }

  /** Moves the contents of node 0 into an older state's root, so that a user's reference to that stays good. */
  moveInto(root: object): void {
    const node = this.find(0) as ReplicaNode;
    const isCircular = node.holders.size > 0;
    if (isCircular || Object.getPrototypeOf(root) !== Object.getPrototypeOf(node.value)) return;
    this.byValue.delete(node.value);
    node.value = refill(root, node.value);
    this.byValue.set(root, node);
  }

  private hasSum(first: number, last: number, expected: number): boolean {
    need(last >= first && last - first < MAX_SUMMED, "a sum's range is wrong");
    let sum = 0;
    for (let id = first; id <= last; id++) sum = (sum + (this.find(id)?.checksum(this.nodeOf) ?? 0)) | 0;
    return sum === expected;
  }
}

function checkKey({ kind }: ReplicaNode, key: unknown): unknown {
  const isScalar = ["string", "number", "bigint", "boolean"].includes(typeof key);
  need(
    kind === "s" || (kind === "m" ? isScalar : typeof key === "string" && key !== "__proto__"),
    "a key is not one that its node takes",
  );
  return key === 0 ? 0 : key;
}

function lookUp({ kind, value }: ReplicaNode, key: unknown): [isThere: boolean, value: unknown] {
  if (kind === "o") return [Object.hasOwn(value, key as string), value[key as never]];
  const collection = value as Map<unknown, unknown>;
  return [collection.has(key), kind === "m" ? collection.get(key) : key];
}
