// Tracks arrays. Every change to an array, whichever method or assignment makes it, becomes a splice.
import { withCode } from "../../../protocol/errors.ts";
import type { FieldShape } from "../shape.ts";
import { replaceRange } from "../splices.ts";
import { NODES, StateNode, toTracked } from "./node.ts";
import type { Tracker } from "./tracker.ts";

/** How far past its end an array may be written. The limit keeps a wrong index from filling the memory with holes. */
const MAX_GAP = 1_000_000;

/**
 * The node of an array. The game holds a Proxy of `items`, and the Proxy turns each write into a call to this class.
 */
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

  /** Replaces `count` items with new values. If any of the values is refused, the array stays as it was. */
  splice(index: number, count: number, given: readonly unknown[]): unknown[] {
    return this.replace(index, count, this.tracker.adoptItems(given, this, index));
  }

  /** Replaces `count` items with values that need no check, such as items that the array has already held. */
  replace(index: number, count: number, added: readonly unknown[]): unknown[] {
    const isLogged = this.tracker.willChange();
    const removed = replaceRange(this.items, index, count, added);
    if (isLogged) this.tracker.undo.push(() => this.replace(index, added.length, removed));

    for (const watcher of this.watchers) watcher.onSplice(index, removed.length, added.length);
    return removed;
  }

  /**
   * Overwrites the items from `index` on. A gap before `index` is filled with `undefined`, so the array has no holes.
   */
  assign(index: number, given: readonly unknown[]): void {
    const gap = index - this.items.length;
    if (gap > MAX_GAP) this.tracker.refuse(`is more than ${MAX_GAP} past the end of its array`, this, index);
    if (gap > 0) this.splice(this.items.length, 0, [...Array(gap), ...given]);
    else this.splice(index, given.length, given);
  }
}

type Method = (node: ArrayNode, ...args: never[]) => unknown;

const clamp = (given: unknown, min: number, max: number): number =>
  Math.max(min, Math.min(max, Math.trunc(Number(given)) || 0));

/** Makes a method that reorders a copy first, so that a compare function that throws leaves the array unchanged. */
const rearranging =
  (name: "sort" | "reverse" | "copyWithin"): Method =>
  (node, ...args) => {
    node.replace(0, node.items.length, Reflect.apply(Array.prototype[name], node.items.slice(), args));
    return node.container;
  };

/** Makes a search method that also finds an item by the original object that the game put into the array. */
const searching =
  (name: "includes" | "indexOf" | "lastIndexOf"): Method =>
  (node, wanted, ...rest) =>
    Reflect.apply(Array.prototype[name], node.items, [toTracked(wanted), ...rest]);

/**
 * Replacements for array methods. The built-in methods would move items one at a time through the Proxy, and could fail
 * halfway.
 */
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

/** Maps each built-in method to its replacement, in the form that the Proxy hands to the game. */
const REPLACEMENTS = new Map<unknown, unknown>(
  Object.entries(METHODS).map(([name, method]) => [
    Array.prototype[name as never],
    function (this: object, ...args: never[]): unknown {
      return method(NODES.get(this) as ArrayNode, ...args);
    },
  ]),
);

/** The handler of a tracked array's Proxy. */
class ArrayTraps implements ProxyHandler<unknown[]> {
  private readonly node: ArrayNode;

  constructor(node: ArrayNode) {
    this.node = node;
  }

  get(items: unknown[], key: string): unknown {
    const value = items[key as never];
    return typeof value === "function" ? (REPLACEMENTS.get(value) ?? value) : value;
  }

  set(items: unknown[], key: string, value: unknown): boolean {
    if (key !== "length") this.node.assign(this.indexOf(key), [value]);
    else if (typeof value !== "number" || value >>> 0 !== value)
      throw withCode("invalid-data", new RangeError("Invalid array length"));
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
      : this.node.tracker.refuse("is not an index, and an array can hold only items", this.node, key);
  }
}
