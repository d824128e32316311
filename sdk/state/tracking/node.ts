import type { Kind } from "../path.ts";
import type { FieldShape } from "../shape.ts";
import type { Tracker } from "./tracker.ts";

/** Is told of each change to a node, after it is made. */
export interface Watcher {
  /** Set in the room's shared feed, which finds most changes to numbers in the pages and the tally instead. */
  readonly sharedId?: number | undefined;
  /** The value of a key that stays where it was has changed. `isStructural` if it was or is a container. */
  onChange(key: unknown, isStructural: boolean): void;
  /** A key has been deleted, or added at the end. */
  onMove(key: unknown): void;
  /** At an index of an array, so many items have given way to so many others. */
  onSplice(index: number, removed: number, added: number): void;
}

/** Each tracked container, and the object that it was made from, to its node. */
export const NODES = new WeakMap<object, StateNode>();

/** The tracked container for an object that has been put into a state, and otherwise the value itself. */
export function toTracked<T>(value: T): T {
  return ((typeof value === "object" && value !== null && NODES.get(value)?.container) || value) as T;
}

/** One object, array, Map or Set of a state. */
export abstract class StateNode {
  abstract readonly kind: Kind;
  /** What the game holds and changes. */
  abstract readonly container: object;
  readonly tracker: Tracker;
  shape: FieldShape;
  protected readonly watchers: Watcher[] = [];

  constructor(tracker: Tracker, shape: FieldShape) {
    this.tracker = tracker;
    this.shape = shape;
  }

  watch(watcher: Watcher): void {
    this.watchers.push(watcher);
  }

  unwatch(watcher: Watcher): void {
    this.watchers.splice(this.watchers.indexOf(watcher), 1);
  }

  /** Without the cost of a Proxy. */
  abstract entries(): Iterable<readonly [key: unknown, value: unknown]>;
  abstract has(key: unknown): boolean;
  abstract get(key: unknown): unknown;
  /** Puts in a checked value while the node is made, when nobody watches. */
  abstract fill(key: unknown, value: unknown): void;
  /** Tells the watchers that anything may have changed. */
  abstract touchAll(): void;
}

/** Makes the console show an object's values, and not that they are behind accessors. */
export function showValues(object: object): void {
  Object.defineProperty(object, Symbol.for("nodejs.util.inspect.custom"), SHOWS_VALUES);
}

const SHOWS_VALUES = { get: () => spread };

function spread(this: object): object {
  return { ...this };
}
