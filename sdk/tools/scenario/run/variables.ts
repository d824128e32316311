import { randomUUID } from "node:crypto";
import { didYouMean } from "../../suggest.ts";
import type { Pattern, Variable } from "../steps.ts";
import { ENV, UNIQUE } from "../syntax/scope.ts";
import { childrenOf, jsonOf, textOf } from "../values.ts";
import { Failure } from "./failure.ts";

export type Captures = Map<string, unknown>;

/** The values of one run's variables: the captured ones, `$unique`, `$env`, and one for each player. */
export class Variables {
  private readonly values = new Map<string, unknown>();

  constructor(environment: ReadonlyMap<string, string>) {
    this.values.set(ENV, environment);
    // It starts with a letter, so that it is never taken for a number.
    this.values.set(UNIQUE, `u${randomUUID().replaceAll("-", "").slice(0, 11)}`);
  }

  /** Keeps a copy of each value, because a part of a state changes in place. */
  keep(captures: Captures): void {
    for (const [name, value] of captures) this.values.set(name, structuredClone(value));
  }

  /** Returns the variables as they are now, for a line that is judged again after others have captured. */
  snapshot(): Variables {
    const copy = new Variables(new Map());
    for (const [name, value] of this.values) copy.values.set(name, value);
    return copy;
  }

  has({ name }: Variable): boolean {
    return this.values.has(name);
  }

  /** `pending` has what the line that is being matched has captured so far. */
  get({ name, members }: Variable, pending?: Captures): unknown {
    const source = pending?.has(name) ? pending : this.values;
    if (!source.has(name)) throw new Failure(`a value for $${name}`, "none, because no line has matched one");
    let value = source.get(name);
    for (const member of members) {
      const children = childrenOf(value) ?? new Map();
      if (!children.has(member)) {
        const known = didYouMean(member, children.keys()) || `; it has ${[...children.keys()].join(", ") || "none"}`;
        throw new Failure(`a value for $${[name, ...members].join(".")}`, `no member ${member}${known}`);
      }
      value = children.get(member);
    }
    return value;
  }

  /** Makes the value of a pattern that has no wildcard and no range. */
  build(pattern: Pattern): unknown {
    switch (pattern.kind) {
      case "literal":
        return pattern.value;
      case "variable":
        return this.get(pattern);
      case "text":
        return pattern.parts.map((part) => (typeof part === "string" ? part : this.text(part))).join("");
      case "array":
        return pattern.items.map((item) => this.build(item));
      case "object":
        return new Map(pattern.members.map(([key, value]) => [this.text(key), this.build(value)]));
      case "json":
        return jsonOf(this.build(pattern.content));
      default:
        throw new TypeError("a wildcard or a range has no value");
    }
  }

  text(pattern: Pattern): string {
    return textOf(this.build(pattern));
  }
}
