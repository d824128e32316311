// The base class of all tracked containers, and the interface through which other code hears of their changes.
import type { Kind } from "../path.ts";
import type { FieldShape } from "../shape.ts";
import type { Tracker } from "./tracker.ts";

/** A listener on one node. Its methods are called after each change has been made. */
export interface Watcher {
  /**
   * The node's id in the room's shared encoder, set only on that encoder's watchers. Such a watcher is not called for
   * most changes to numbers, because the encoder reads them from `RecordBlock` and `DirtyNumbers`.
   */
  readonly sharedId?: number | undefined;
  /**
   * An existing key has a new value. `isStructural` is true if the old or the new value is a container. A record passes
   * undefined for the key.
   */
  onChange(key: unknown, isStructural: boolean): void;
  /** A key has been deleted, or has been added at the end. */
  onMove(key: unknown): void;
  /** In an array, `removed` items at `index` have been replaced by `added` new items. */
  onSplice(index: number, removed: number, added: number): void;
}

/**
 * Maps each tracked container to its node. The original object that the game put into the state maps to the same node.
 */
export const NODES = new WeakMap<object, StateNode>();

/** Returns the tracked container for an object that has been put into a state. Any other value is returned as it is. */
export function toTracked<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  return (NODES.get(value)?.container ?? value) as T;
}

/** The bookkeeping for one object, array, Map or Set in a state. The game never sees a node, only its `container`. */
export abstract class StateNode {
  abstract readonly kind: Kind;
  /** The tracked container, which the game reads and changes. */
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

  /** Lists the entries. Like `has` and `get`, it reads the data directly and avoids the cost of a Proxy. */
  abstract entries(): Iterable<readonly [key: unknown, value: unknown]>;
  abstract has(key: unknown): boolean;
  abstract get(key: unknown): unknown;
  /** Stores a checked value, with no undo step and no call to the watchers. `Adoption` fills new nodes with it. */
  abstract fill(key: unknown, value: unknown): void;
  /**
   * Reports all of this node's entries to its watchers as changed, for use after its shape or key order has changed.
   */
  abstract touchAll(): void;
}

/** Makes Node's console print an object's values, where it would otherwise print `[Getter/Setter]`. */
export function showValues(object: object): void {
  Object.defineProperty(object, Symbol.for("nodejs.util.inspect.custom"), SHOWS_VALUES);
}

const SHOWS_VALUES = { get: () => spread };

function spread(this: object): object {
  return { ...this };
}
