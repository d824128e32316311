// The runner's own replica of a state. It is written from spec/state.md alone and shares no code with the SDK, so that
// it does not repeat the SDK's mistakes.
import { entries } from "../standard/catalogue.ts";
import type { Message } from "../wire/message.ts";
import { fault, TooLarge } from "./fault.ts";
import { describeStateValue, StateNode, type StateValue } from "./node.ts";
import { checkKinds, idsOf, type Packed, unpack } from "./values.ts";

/**
 * The most entries that a replica may hold. The limit on a connection's bytes is not enough, because a small
 * `stateFields` can set millions of entries.
 */
export const MAX_SIZE = 1_000_000;
/** An empty node takes about as much memory as this many entries. */
const NODE_SIZE = 5;
const KIND_NAMES: Record<string, string> = { o: "an object", m: "a map", s: "a set", a: "an array" };

export function isPatchMessage({ name }: Message): boolean {
  const entry = entries.get(name);
  return entry?.group === "State" && entry.direction === "server";
}

/** Facts about one patch that are not faults, but that `PatchMonitor` checks against other requirements. */
export class Patch {
  readonly sums: [first: number, last: number, sum: number][] = [];
  readonly dropped = new Map<number, StateNode>();
  /** Whether the patch created a node or removed a reference. Only then can a node have become unreachable. */
  mayOrphan = false;
  /** Describes the first value that was sent although it had not changed. */
  needless: string | undefined;
  /** Describes the first step that started from a number too far from a whole number of steps. */
  offGrid: string | undefined;
}

/** The nodes that one snapshot and its patches describe. After a method has thrown, the replica must be discarded. */
export class Replica {
  readonly nodes = new Map<number, StateNode>();
  /** The size of all nodes and their contents, counted in entries. */
  size = 0;
  private patch = new Patch();

  /** Applies one well-typed message that follows the `stateReset`. Returns the patch if the message ends it. */
  apply({ name, values }: Message): Patch | undefined {
    const own = values.slice(0, entries.get(name)?.fields.length) as never[];
    const [first, second, third, fourth] = own as [never, never, never, never];
    const packed = (from: number): Packed => own.slice(from) as unknown as Packed;
    if (name === "stateNew") this.make(idsOf(first), second);
    else if (name === "stateFields") this.setFields(idsOf(first), second, packed(2));
    else if (name === "stateSteps") this.step(idsOf(first), second, third, fourth);
    else if (name === "stateEntries") this.setEntries(this.find(first, "oms"), this.unpack(packed(1)));
    else if (name === "stateDelete") this.delete(this.find(first, "oms"), this.unpack(packed(1)));
    else if (name === "stateSplice") this.splice(this.find(first, "a"), second, third, this.unpack(packed(3)));
    else if (name === "stateDrop") this.drop(idsOf(first));
    else if (name === "stateSum") this.noteSum(first, second, third);
    return name === "stateEnd" ? this.end() : undefined;
  }

  private make(ids: number[], kinds: string): void {
    checkKinds(kinds, /[^omsa]/u, ids.length);
    this.grow(ids.length * NODE_SIZE);
    for (const [at, id] of ids.entries()) {
      if (id !== (id | 0)) fault(`the id ${id} is past the range of an i`);
      if (this.nodes.has(id)) fault(`node ${id} already exists`);
      if (this.patch.dropped.has(id)) fault(`node ${id} was dropped in this patch`);
      this.nodes.set(id, new StateNode(id, kinds.charAt(at % kinds.length)));
    }
    this.patch.mayOrphan = true;
  }

  private setFields(ids: number[], names: string[], packed: Packed): void {
    const values = this.unpack(packed, ids.length * names.length);
    let at = 0;
    for (const node of ids.map((id) => this.find(id, "o"))) {
      for (const name of names) this.set(node, name, values[at++]);
    }
  }

  private step(ids: number[], names: string[], scale: number, differences: number[]): void {
    if (scale <= 0) fault("the scale is not above 0");
    if (differences.length !== ids.length * names.length) fault("there is not one difference for each id and name");
    // A single 0 is fine, because it fills a cell in the table of ids and names. Only all zeros are needless.
    if (differences.length > 0 && differences.every((one) => one === 0)) this.patch.needless ??= "all steps are 0";
    let at = 0;
    for (const node of ids.map((id) => this.find(id, "o"))) {
      for (const name of names) this.stepField(node, name, scale, differences[at++] as number);
    }
  }

  private stepField(node: StateNode, name: string, scale: number, difference: number): void {
    const old = node.entries.get(name);
    if (typeof old !== "number") fault(`${place(node, name)} is not a number`);
    const steps = Math.round(old * scale);
    const result = (steps + difference) / scale;
    if (!Number.isFinite(result)) fault(`${place(node, name)} would not be finite`);
    if (Math.abs(old * scale - steps) > 0.01) this.patch.offGrid ??= `${place(node, name)} is ${old * scale} steps`;
    node.entries.set(name, result);
    node.sum = undefined;
  }

  private setEntries(node: StateNode, values: StateValue[]): void {
    if (node.kind === "s") for (const member of values) this.set(node, member, undefined);
    else if (values.length % 2 === 1) fault("a key has no value");
    else for (let at = 0; at < values.length; at += 2) this.set(node, values[at], values[at + 1]);
  }

  private set(node: StateNode, key: StateValue, value: StateValue): void {
    if (!takesKey(node, key)) fault(`${KIND_NAMES[node.kind]} cannot have the key ${describeStateValue(key)}`);
    const old = node.entries.get(key);
    if (!node.entries.has(key)) {
      this.grow(1);
      this.hold(key, 1);
    } else if (Object.is(old, value)) {
      this.patch.needless ??= `${place(node, key)} is set to the value that it already has`;
    }
    this.hold(old, -1);
    this.hold(value, 1);
    node.entries.set(key, value);
    node.sum = undefined;
  }

  private delete(node: StateNode, keys: StateValue[]): void {
    for (const key of keys) {
      this.hold(key, -1);
      this.hold(node.entries.get(key), -1);
      if (!node.entries.delete(key)) fault(`node ${node.id} does not have ${describeStateValue(key)}`);
    }
    this.grow(-keys.length);
    node.sum = undefined;
  }

  private splice(node: StateNode, index: number, amount: number, values: StateValue[]): void {
    const { items } = node;
    if (index < 0 || amount < 0) fault("the index or the count is negative");
    if (index + amount > items.length) fault(`the splice goes past the ${items.length} items of node ${node.id}`);
    this.grow(values.length - amount);
    for (const item of items.slice(index, index + amount)) this.hold(item, -1);
    for (const value of values) this.hold(value, 1);
    // `splice` cannot insert the values, because a call cannot take that many arguments.
    const tail = amount === values.length ? [] : items.splice(index).slice(amount);
    for (const [at, item] of values.concat(tail).entries()) items[index + at] = item;
    node.sum = undefined;
  }

  private drop(ids: number[]): void {
    for (const id of ids) {
      const node = this.find(id);
      for (const value of node.contents) this.hold(value, -1);
      this.grow(-(NODE_SIZE + node.entries.size + node.items.length));
      this.nodes.delete(id);
      // Only the reference count is still needed. Free the contents, since one patch can fill and drop any number of
      // nodes.
      node.entries.clear();
      node.items.length = 0;
      if (this.patch.dropped.set(id, node).size * NODE_SIZE > MAX_SIZE) throw new TooLarge();
    }
  }

  private noteSum(first: number, last: number, sum: number): void {
    if (last < first || last - first > 65_535) fault("the last id is below the first, or more than 65,535 above it");
    this.patch.sums.push([first, last, sum]);
  }

  private end(): Patch {
    const { patch } = this;
    if (!this.nodes.has(0)) fault("there is no node 0");
    for (const { id, referenceCount } of patch.dropped.values()) {
      if (referenceCount > 0) fault(`a node refers to the dropped node ${id}`);
    }
    this.patch = new Patch();
    return patch;
  }

  private find(id: number, kinds = "omsa"): StateNode {
    const node = this.nodes.get(id) ?? fault(`node ${id} does not exist`);
    return kinds.includes(node.kind) ? node : fault(`node ${id} is ${KIND_NAMES[node.kind]}`);
  }

  private unpack(packed: Packed, amount = packed[0].length): StateValue[] {
    if (amount > MAX_SIZE) throw new TooLarge();
    return unpack(packed, (id) => this.find(id), amount);
  }

  private hold(value: StateValue, change: number): void {
    if (!(value instanceof StateNode)) return;
    value.referenceCount += change;
    this.patch.mayOrphan ||= change < 0;
  }

  private grow(amount: number): void {
    this.size += amount;
    if (this.size > MAX_SIZE) throw new TooLarge();
  }
}

const place = ({ id }: StateNode, key: StateValue): string => `${describeStateValue(key)} of node ${id}`;

function takesKey({ kind }: StateNode, key: StateValue): boolean {
  if (kind === "o") return typeof key === "string" && key !== "__proto__";
  return kind === "s" || (typeof key !== "object" && key !== undefined);
}
