import type { StateChange } from "./changes.ts";
import { hashEntry, hashNode, NO_KEY, seedOf } from "./checksum.ts";

import { isContainer, type Kind } from "./path.ts";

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
  readonly holders = new Map<ReplicaNode, unknown[]>();
  /** For an array: where each container stands, worked out when a path needs it. */
  indexes: Map<unknown, number[]> | undefined;

  /** In the patch that is being applied, if anybody listens. */
  changes: StateChange[] | undefined;

  constructor(id: number, kind: Kind) {
    this.id = id;
    this.kind = kind;
    this.value = MAKERS[kind]();
  }

  link(holder: ReplicaNode, key: unknown): void {
    const keys = this.holders.get(holder);
    if (keys === undefined) this.holders.set(holder, [key]);
    else keys.push(key);
  }

  unlink(holder: ReplicaNode, key: unknown): void {
    const keys = this.holders.get(holder) ?? [];
    const at = keys.lastIndexOf(key);
    if (at >= 0) keys.splice(at, 1);
    if (keys.length === 0) this.holders.delete(holder);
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
