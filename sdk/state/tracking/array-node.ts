import type { FieldShape } from "../shape.ts";
import { replaceRange } from "../splices.ts";
import { NODES, StateNode, toTracked } from "./node.ts";
import type { Tracker } from "./tracker.ts";

/** So that a stray index cannot fill the memory with holes. */
const MAX_GAP = 1_000_000;

export class ArrayNode extends StateNode {
  readonly kind = "a";
  readonly items: unknown[] = [];
  readonly container: unknown[];

  constructor(tracker: Tracker, shape: FieldShape) {
    super(tracker, shape);
    this.container = new Proxy(this.items, new ArrayTraps(this));
  }

  entries(): Iterable<[number, unknown]> {
    return this.items.entries();
  }

  has(index: unknown): boolean {
    return (index as number) < this.items.length;
  }

  get(index: unknown): unknown {
    return this.items[index as number];
  }

  fill(_index: unknown, value: unknown): void {
    this.items.push(value);
  }

  touchAll(): void {
    const { length } = this.items;
    for (const watcher of this.watchers) watcher.onSplice(0, length, length);
  }

  /** Every change is one of these. It changes nothing unless all the new items can be replicated. */
  splice(index: number, count: number, given: readonly unknown[]): unknown[] {
    return this.replace(index, count, this.tracker.admitAll(given, this, index));
  }

  /** For items that it holds already. */
  replace(index: number, count: number, added: readonly unknown[]): unknown[] {
    const isLogged = this.tracker.willChange();
    const removed = replaceRange(this.items, index, count, added);
    if (isLogged) this.tracker.undo.push(() => this.replace(index, added.length, removed));

    for (const watcher of this.watchers) watcher.onSplice(index, removed.length, added.length);
    return removed;
  }

  /** A hole is `undefined`. */
  assign(index: number, given: readonly unknown[]): void {
    const gap = index - this.items.length;
    if (gap > MAX_GAP) this.tracker.refuse(`is more than ${MAX_GAP} past the end of its array`, this, index);
    if (gap > 0) this.splice(this.items.length, 0, [...Array(gap), ...given]);
    else this.splice(index, given.length, given);
  }
}

type Method = (node: ArrayNode, ...args: never[]) => unknown;

const clamp = (given: unknown, least: number, most: number): number =>
  Math.max(least, Math.min(most, Math.trunc(Number(given)) || 0));

/** Runs a method that only rearranges on a copy, so that a comparison that throws leaves the array whole. */
const rearranging =
  (name: "sort" | "reverse" | "copyWithin"): Method =>
  (node, ...args) => {
    node.replace(0, node.items.length, Reflect.apply(Array.prototype[name], node.items.slice(), args));
    return node.container;
  };

/** So that the object that was pushed is found, and not only its tracked form. */
const searching =
  (name: "includes" | "indexOf" | "lastIndexOf"): Method =>
  (node, wanted, ...rest) =>
    Reflect.apply(Array.prototype[name], node.items, [toTracked(wanted), ...rest]);

/** The built-in ones would move the items one by one through the Proxy, and could fail halfway. */
const METHODS: Record<string, Method> = {
  push(node, ...added) {
    node.splice(node.items.length, 0, added);
    return node.items.length;
  },
  unshift(node, ...added) {
    node.splice(0, 0, added);
    return node.items.length;
  },
  pop: (node) => (node.items.length === 0 ? undefined : node.replace(node.items.length - 1, 1, [])[0]),
  shift: (node) => node.replace(0, 1, [])[0],
  splice(node, ...args) {
    const { length } = node.items;
    const start = clamp(args[0], -length, length);
    const index = start < 0 ? length + start : start;
    const count = args.length === 1 ? length - index : clamp(args[1], 0, length - index);
    return node.splice(index, count, args.slice(2));
  },
  sort: rearranging("sort"),
  reverse: rearranging("reverse"),
  copyWithin: rearranging("copyWithin"),
  includes: searching("includes"),
  indexOf: searching("indexOf"),
  lastIndexOf: searching("lastIndexOf"),
};

const BOUND = new Map<unknown, unknown>(
  Object.entries(METHODS).map(([name, method]) => [
    Array.prototype[name as never],
    function (this: object, ...args: never[]): unknown {
      return method(NODES.get(this) as ArrayNode, ...args);
    },
  ]),
);

class ArrayTraps implements ProxyHandler<unknown[]> {
  private readonly node: ArrayNode;

  constructor(node: ArrayNode) {
    this.node = node;
  }

  get(items: unknown[], key: string): unknown {
    const value = items[key as never];
    return typeof value === "function" ? (BOUND.get(value) ?? value) : value;
  }

  set(items: unknown[], key: string, value: unknown): boolean {
    if (key !== "length") this.node.assign(this.indexOf(key), [value]);
    else if (typeof value !== "number" || value >>> 0 !== value) throw new RangeError("Invalid array length");
    else if (value < items.length) this.node.replace(value, items.length - value, []);
    else this.node.assign(value, []);
    return true;
  }

  deleteProperty(items: unknown[], key: string): boolean {
    if (Object.hasOwn(items, key)) this.node.assign(this.indexOf(key), [undefined]);
    return true;
  }

  defineProperty(_items: unknown[], key: string): boolean {
    return this.node.tracker.refuse("can only be assigned, not defined", this.node, key);
  }

  preventExtensions(): boolean {
    return this.node.tracker.refuse("cannot be frozen or sealed", this.node);
  }

  setPrototypeOf(): boolean {
    return this.node.tracker.refuse("cannot change its prototype", this.node);
  }

  private indexOf(key: string | symbol): number {
    const index = typeof key === "string" ? Number(key) : Number.NaN;
    return String(index >>> 0) === key
      ? index
      : this.node.tracker.refuse("is no index, and an array holds only items", this.node, key);
  }
}
