import { writeItems } from "../contents.ts";
import { isContainer } from "../path.ts";
import { findSplices, replaceRange, type Splice } from "../splices.ts";
import { type Differences, StateNode } from "./node.ts";

/** After this many splices, copying the whole array is faster than making each splice in the committed items. */
const MAX_SINGLE_SPLICES = 8;

/** The node of an array. JavaScript cannot intercept writes to an array's items, so an array is always compared. */
export class ArrayNode extends StateNode {
  readonly kind = "a";
  declare readonly container: unknown[];
  private items: unknown[] = [];

  get size(): number {
    return this.items.length;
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

  differs(): boolean {
    const { container, items } = this;
    return container.length !== items.length || (items.length > 0 && this.sameStart() < items.length);
  }

  diff(differences: Differences): void {
    // A splice's index counts the items that earlier splices have added and removed.
    let growth = 0;
    for (const { index, count, added } of this.splices()) {
      for (let at = index - growth; at < index - growth + count; at++) differences.remove(this, at, this.items[at]);
      for (let at = 0; at < added.length; at++) differences.add(this, index + at, added[at]);
      growth += added.length - count;
    }
  }

  commit(): boolean {
    if (this.items.length === 0 && this.watchers.length === 0) {
      this.items = this.container.slice();
      return this.items.length > 0;
    }
    const splices = this.splices();
    // A splice turns a hole into `undefined`, whereas a copy keeps the holes for `restore`.
    if (splices.length > MAX_SINGLE_SPLICES || this.container.includes(undefined)) this.items = this.container.slice();
    else for (const { index, count, added } of splices) replaceRange(this.items, index, count, added);
    for (const { index, count, added } of splices)
      for (const watcher of this.watchers) watcher.onSplice(index, count, added.length);
    return splices.length > 0;
  }

  reportAll(): void {
    const { length } = this.items;
    for (const watcher of this.watchers) watcher.onSplice(0, length, length);
  }

  override restore(): void {
    writeItems(this.container, this.items);
  }

  private splices(): Splice[] {
    const start = this.sameStart();
    return findSplices(this.items.slice(start), this.container.slice(start), start);
  }

  /** Counts the items at the start of the array that are as they were committed. */
  private sameStart(): number {
    const { container, items } = this;
    const length = Math.min(container.length, items.length);
    // V8 tunes a loop to the values that it has seen, so the two most common kinds of array have loops of their own.
    if (typeof items[0] === "number") return sameNumbers(container, items, length);
    return isContainer(items[0]) ? sameContainers(container, items, length) : sameValues(container, items, length);
  }
}

/** `Object.is` cannot tell a hole from `undefined`, but methods such as `indexOf` and `map` can. */
function isSameItem(one: readonly unknown[], other: readonly unknown[], at: number): boolean {
  return Object.is(one[at], other[at]) && (one[at] !== undefined || at in one === at in other);
}

function sameValues(one: readonly unknown[], other: readonly unknown[], length: number): number {
  let at = 0;
  while (at < length && isSameItem(one, other, at)) at++;
  return at;
}

function sameContainers(one: readonly unknown[], other: readonly unknown[], length: number): number {
  let at = 0;
  while (at < length && one[at] === other[at] && (typeof one[at] === "object" || isSameItem(one, other, at))) at++;
  return at;
}

function sameNumbers(one: readonly unknown[], other: readonly unknown[], length: number): number {
  for (let at = 0; at < length; at++) {
    const number = one[at];
    if (number !== other[at] || (!number && !isSameItem(one, other, at))) return at;
  }
  return length;
}
