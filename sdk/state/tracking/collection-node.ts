import { isContainer } from "../path.ts";
import type { FieldShape } from "../shape.ts";
import { touchIfIntercepted } from "./field-accessors.ts";
import { findKeyEdits, type KeyEdits, reportKeyEdits } from "./key-edits.ts";
import { type Differences, StateNode } from "./node.ts";
import type { Tracker } from "./tracker.ts";

type Collection = Map<unknown, unknown> | Set<unknown>;

/** A Map or a Set with this many entries is intercepted. A smaller one is compared, which then costs very little. */
const INTERCEPTED_SIZE = 32;

/** The methods that can add their first argument as a key. Only newer versions of Node.js have the last two. */
const ADDING_METHODS = ["set", "add", "getOrInsert", "getOrInsertComputed"];
const ITERATING_METHODS = ["values", "entries", "forEach", Symbol.iterator];

/**
 * The node of a Map or a Set. Each member of a Set is its own key. A large collection is intercepted: it gets methods
 * of its own, which note the key and then call the built-in method.
 */
export class CollectionNode extends StateNode {
  readonly kind: "m" | "s";
  declare readonly container: Collection;
  private readonly committed = new Map<unknown, unknown>();
  /** The keys that the intercepted methods have noted. Undefined if the whole collection has to be compared. */
  private noted: KeyEdits | undefined;
  /** The committed keys and then their values, which are faster to compare than `committed`. It is made when needed. */
  private flat: unknown[] | undefined;

  constructor(tracker: Tracker, container: Collection, shape: FieldShape) {
    super(tracker, container, shape);
    this.kind = container instanceof Map ? "m" : "s";
  }

  get size(): number {
    return this.committed.size;
  }

  get isLarge(): boolean {
    return this.committed.size >= INTERCEPTED_SIZE;
  }

  entries(): Iterable<[unknown, unknown]> {
    return this.committed;
  }

  has(key: unknown): boolean {
    return this.committed.has(key);
  }

  get(key: unknown): unknown {
    return this.committed.get(key);
  }

  differs(): boolean {
    const { container, committed, noted } = this;
    if (noted !== undefined && noted.size > 0 && this.hasRealEdit(noted)) return true;
    if (container.size !== committed.size) {
      // Code such as `Map.prototype.set.call(map)` goes around the intercepted methods.
      this.noted = undefined;
      return true;
    }
    if (noted !== undefined || committed.size === 0) return false;
    this.flat ??= [...committed.keys(), ...committed.values()];
    const { flat } = this;
    let at = 0;
    for (const key of container.keys()) if (key !== flat[at++]) return true;
    if (this.kind === "m") for (const value of container.values()) if (!Object.is(value, flat[at++])) return true;
    return false;
  }

  diff(differences: Differences): void {
    const now = { has: (key: unknown) => this.container.has(key), get: (key: unknown) => this.currentAt(key) };
    reportKeyEdits(this, this.edits(), now, differences);
  }

  commit(): boolean {
    const { container, committed, watchers } = this;
    let hasChanged = false;
    this.flat = undefined;
    for (const [key, isMoved] of this.edits()) {
      const before = committed.get(key);
      const value = this.currentAt(key);
      if (isMoved) {
        const had = committed.delete(key);
        if (container.has(key)) committed.set(key, value);
        else if (!had) continue;
        for (const watcher of watchers) watcher.onMove(key);
      } else {
        if (Object.is(before, value)) continue;
        committed.set(key, value);
        for (const watcher of watchers) watcher.onChange(key, isContainer(value) || isContainer(before));
      }
      hasChanged = true;
    }
    this.forgetNoted();
    return hasChanged;
  }

  reportAll(): void {
    for (const key of this.committed.keys()) for (const watcher of this.watchers) watcher.onMove(key);
  }

  override restore(): void {
    const { container, committed } = this;
    const edits = [...this.edits()];
    // A deleted key can get its old place back only if the whole collection is filled again.
    if (edits.some(([key, isMoved]) => isMoved && committed.has(key))) super.restore();
    else {
      for (const [key, isMoved] of edits) {
        if (isMoved) container.delete(key);
        else if (container instanceof Map) container.set(key, committed.get(key));
      }
    }
    this.forgetNoted();
  }

  override intercept(): void {
    if (!Object.isExtensible(this.container)) return;
    const { container } = this;
    this.isIntercepted = true;
    this.forgetNoted();
    for (const name of ADDING_METHODS) this.wrap(name, (key) => this.note(key, !container.has(key)));
    this.wrap("delete", (key) => this.note(key, true));
    this.wrap("clear", () => {
      this.noted = undefined;
      this.touch();
    });
  }

  /**
   * Has the collection's values checked whenever it gives them out. That is how `delete map.get(id).field` is noticed
   * on an intercepted object, which cannot hear a `delete` itself.
   */
  interceptReads(): void {
    const { container } = this;
    if (!this.isIntercepted || Object.hasOwn(container, "values")) return;
    if (container instanceof Map) defineMethod(container, "get", getAndTouch);
    const names = container instanceof Map ? ITERATING_METHODS : [...ITERATING_METHODS, "keys"];
    for (const name of names) this.wrap(name, () => this.tracker.scanner.deletes.requestFull());
  }

  override stopIntercepting(): void {
    for (const name of [...ADDING_METHODS, ...ITERATING_METHODS, "delete", "clear", "get", "keys"])
      Reflect.deleteProperty(this.container, name);
    this.isIntercepted = false;
    this.noted = undefined;
  }

  /** Forgets the noted keys if none has changed, as after `add` of a member that is there already. */
  private hasRealEdit(noted: KeyEdits): boolean {
    const { container, committed } = this;
    for (const [key, isMoved] of noted) {
      const isEdited = isMoved
        ? committed.has(key) || container.has(key)
        : !Object.is(committed.get(key), this.currentAt(key));
      if (isEdited) return true;
    }
    noted.clear();
    return false;
  }

  private edits(): KeyEdits {
    return this.noted ?? findKeyEdits(this.committed, this.container);
  }

  private currentAt(key: unknown): unknown {
    return this.kind === "m" ? Map.prototype.get.call(this.container, key) : key;
  }

  private note(key: unknown, isMoved: boolean): void {
    const { noted } = this;
    this.touch();
    if (isMoved) noted?.delete(key);
    if (!noted?.has(key)) noted?.set(key, isMoved);
  }

  private forgetNoted(): void {
    this.noted = this.isIntercepted ? new Map() : undefined;
  }

  /** Hides a built-in method behind one that first calls `before` with the first argument. */
  private wrap(name: string | symbol, before: (key: unknown) => void): void {
    const builtIn = Object.getPrototypeOf(this.container)[name];
    if (builtIn === undefined) return;
    function value(this: Collection, key: unknown, second: unknown): unknown {
      before(key);
      return builtIn.call(this, key, second);
    }
    defineMethod(this.container, name, value);
  }
}

function getAndTouch(this: Map<unknown, unknown>, key: unknown): unknown {
  const value = Map.prototype.get.call(this, key);
  touchIfIntercepted(value);
  return value;
}

/** Gives a collection a method of its own. Like a built-in method, it is not enumerable. */
function defineMethod(collection: Collection, name: string | symbol, value: unknown): void {
  Reflect.defineProperty(collection, name, { value, writable: true, configurable: true });
}
