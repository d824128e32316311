import { hashEntry, hashNode, NO_KEY, seedOf } from "../checksum.ts";
import { isContainer, type Kind } from "../path.ts";
import type { StateChange } from "./changes.ts";

const MAKERS = { o: () => ({}), a: () => [], m: () => new Map(), s: () => new Set() };

export const isKind = (letter: string | undefined): letter is Kind =>
  letter !== undefined && Object.hasOwn(MAKERS, letter);

/** One plain object, array, Map or Set of a replica, with what holds it. */
export class ReplicaNode {
  readonly id: number;
  readonly kind: Kind;
  value: object;
  /** Fields that are known to hold numbers, which can then be written over unseen. */
  numberNames: readonly string[] | undefined;
  /** Who holds it, under which keys. An array's are all undefined, since its indexes shift. */
  readonly holders = new Map<ReplicaNode, unknown[] | Set<unknown>>();
  /** For an array: where each container stands, worked out when a path needs it. */
  indexes: Map<unknown, number[]> | undefined;

  /** In the patch that is being applied, if anybody listens. */
  changes: StateChange[] | undefined;

  private links = 0;

  constructor(id: number, kind: Kind) {
    this.id = id;
    this.kind = kind;
    this.value = MAKERS[kind]();
  }

  /** Whether it stands in more than one place. */
  get isShared(): boolean {
    return this.links > 1;
  }

  link(holder: ReplicaNode, key: unknown): void {
    this.links++;
    const keys = this.holders.get(holder);
    if (keys === undefined) this.holders.set(holder, [key]);
    else if (keys instanceof Set) keys.add(key);
    // A list is smaller, but slow to search when it is long.
    else if (keys.push(key) > 16 && holder.kind !== "a") this.holders.set(holder, new Set(keys));
  }

  unlink(holder: ReplicaNode, key: unknown): void {
    const keys = this.holders.get(holder) ?? [];
    if (!(keys instanceof Set ? keys.delete(key) : keys.includes(key) && keys.splice(keys.lastIndexOf(key), 1))) return;
    this.links--;
    if ((keys instanceof Set ? keys.size : keys.length) === 0) this.holders.delete(holder);
  }

  /** `nodeOf` gives undefined for an object that the user has put in. */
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
