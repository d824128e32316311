import { hashEntry, hashNode, NO_KEY, seedOf } from "../checksum.ts";
import { isContainer, type Kind } from "../path.ts";
import type { StateChange } from "./changes.ts";

const CREATE_EMPTY = { o: () => ({}), a: () => [], m: () => new Map(), s: () => new Set() };

export const isKind = (letter: string | undefined): letter is Kind =>
  letter !== undefined && Object.hasOwn(CREATE_EMPTY, letter);

/**
 * The bookkeeping for one object, array, Map or Set of a replica. The application sees only `value`, which is plain
 * data. The node knows its parents, so that `ChangeLog` can find the paths to a change.
 */
export class ReplicaNode {
  readonly id: number;
  readonly kind: Kind;
  value: object;
  /** The names of fields that are known to hold numbers. A patch can overwrite those without reading them first. */
  numberNames: readonly string[] | undefined;
  /**
   * The nodes that refer to this one, each with the keys under which it does. For an array the keys are all undefined,
   * because its indexes shift.
   */
  readonly parents = new Map<ReplicaNode, unknown[] | Set<unknown>>();
  /** For an array, the indexes of each container in it. They are worked out only when a path needs them. */
  indexes: Map<unknown, number[]> | undefined;

  /** This node's changes in the patch that is being applied, if anybody listens for changes. */
  changes: StateChange[] | undefined;

  private links = 0;

  constructor(id: number, kind: Kind) {
    this.id = id;
    this.kind = kind;
    this.value = CREATE_EMPTY[kind]();
  }

  /** Whether the state refers to this node from more than one place. */
  get isShared(): boolean {
    return this.links > 1;
  }

  link(parent: ReplicaNode, key: unknown): void {
    this.links++;
    const keys = this.parents.get(parent);
    if (keys === undefined) this.parents.set(parent, [key]);
    else if (keys instanceof Set) keys.add(key);
    // An array of keys uses less memory than a Set, but a long one is slow to search.
    else if (keys.push(key) > 16 && parent.kind !== "a") this.parents.set(parent, new Set(keys));
  }

  unlink(parent: ReplicaNode, key: unknown): void {
    const keys = this.parents.get(parent) ?? [];
    if (keys instanceof Set) {
      if (!keys.delete(key)) return;
    } else {
      const index = keys.lastIndexOf(key);
      if (index < 0) return;
      keys.splice(index, 1);
    }
    this.links--;
    if ((keys instanceof Set ? keys.size : keys.length) === 0) this.parents.delete(parent);
  }

  /**
   * Sums the hashes of the node and its entries. `nodeOf` returns undefined for an object that the application has put
   * into the state. A placeholder is hashed for such an object, so the sum differs from the server's.
   */
  checksum(nodeOf: (value: object) => ReplicaNode | undefined): number {
    const { kind } = this;
    const seed = seedOf(this.id);
    let sum = hashNode(seed, kind);
    const add = (value: unknown, key: unknown): void => {
      const held = isContainer(value) ? (nodeOf(value) ?? "a stranger") : value;
      sum = (sum + hashEntry(seed, kind === "s" ? NO_KEY : key, held)) | 0;
    };
    const object = this.value as Record<string, unknown>;
    if (kind === "o") for (const key of Object.keys(object)) add(object[key], key);
    else (this.value as Map<unknown, unknown>).forEach(add);
    return sum;
  }
}
