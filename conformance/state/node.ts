import { quote } from "../wire/describe.ts";

/** A reference is the node itself. As keys of a `Map` these are the same just when the standard says so. */
export type StateValue = number | string | bigint | boolean | null | undefined | StateNode;

/** One node of a replica. */
export class StateNode {
  readonly id: number;
  readonly kind: string;
  /** Those of an object or a map. A set's members are the keys. */
  readonly entries = new Map<StateValue, StateValue>();
  readonly items: StateValue[] = [];
  /** How many references to it there are. */
  referenceCount = 0;
  /** Its share of a checksum, until it changes. */
  sum: number | undefined;

  constructor(id: number, kind: string) {
    this.id = id;
    this.kind = kind;
  }

  /** Keys and values in turn, members, or items. */
  get contents(): readonly StateValue[] {
    if (this.kind === "a") return this.items;
    return this.kind === "s" ? [...this.entries.keys()] : [...this.entries].flat();
  }
}

export function describeStateValue(value: StateValue): string {
  if (value instanceof StateNode) return `a reference to node ${value.id}`;
  if (typeof value === "bigint") return `the big integer ${value}`;
  return typeof value === "string" ? quote(value) : Object.is(value, -0) ? "-0" : String(value);
}
