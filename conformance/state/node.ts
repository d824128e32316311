import { quote } from "../wire/describe.ts";

/** A reference is the node itself. As keys of a `Map` these are the same just when the standard says so. */
export type Held = number | string | bigint | boolean | null | undefined | Node;

/** One node of a replica. */
export class Node {
  readonly id: number;
  readonly kind: string;
  /** Those of an object or a map. A set's members are the keys. */
  readonly entries = new Map<Held, Held>();
  readonly items: Held[] = [];
  /** How many references to it there are. */
  holders = 0;
  /** Its share of a checksum, until it changes. */
  sum: number | undefined;

  constructor(id: number, kind: string) {
    this.id = id;
    this.kind = kind;
  }

  /** Keys and values in turn, members, or items. */
  get contents(): readonly Held[] {
    if (this.kind === "a") return this.items;
    return this.kind === "s" ? [...this.entries.keys()] : [...this.entries].flat();
  }
}

export function describeHeld(value: Held): string {
  if (value instanceof Node) return `a reference to node ${value.id}`;
  if (typeof value === "bigint") return `the big integer ${value}`;
  return typeof value === "string" ? quote(value) : Object.is(value, -0) ? "-0" : String(value);
}
