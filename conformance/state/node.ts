import { quote } from "../wire/describe.ts";

/** A value in a node. A reference is the node object itself, so a `Map` compares keys exactly as the standard does. */
export type StateValue = number | string | bigint | boolean | null | undefined | StateNode;

/** One node of the runner's replica. Its `kind` is `o` (object), `m` (map), `s` (set) or `a` (array). */
export class StateNode {
  readonly id: number;
  readonly kind: string;
  /** The entries of an object or a map. For a set, the keys are the members. */
  readonly entries = new Map<StateValue, StateValue>();
  readonly items: StateValue[] = [];
  /** The number of references to this node. */
  referenceCount = 0;
  /** This node's part of the checksum, cached until the node changes. */
  sum: number | undefined;

  constructor(id: number, kind: string) {
    this.id = id;
    this.kind = kind;
  }

  /** All values in the node: an array's items, a set's members, or alternating keys and values. */
  get contents(): readonly StateValue[] {
    if (this.kind === "a") return this.items;
    return this.kind === "s" ? [...this.entries.keys()] : [...this.entries].flat();
  }
}

export function describeStateValue(value: StateValue): string {
  if (value instanceof StateNode) return `a reference to node ${value.id}`;
  if (typeof value === "bigint") return `the big integer ${value}`;
  if (typeof value === "string") return quote(value);
  return Object.is(value, -0) ? "-0" : String(value);
}
