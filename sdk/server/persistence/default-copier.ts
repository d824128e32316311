import { defineField } from "../../state/contents.ts";
import { entriesOf } from "../../state/path.ts";
import type { FieldShape } from "../../state/shape.ts";
import { emptyCopy } from "../../state/tracking/templates.ts";
import { classOf, isTrackable } from "./state-template.ts";

/**
 * Copies default values from a new state into a loaded one. A default can refer to another part of the new state, as in
 * `{ teams, leader: teams.red }`. Its copy then refers to the same part of the loaded state.
 */
export class DefaultCopier {
  /** For each container of the new state, the one that the loaded state has in its place. */
  private readonly counterparts: Map<object, object>;

  constructor(fresh: object, loaded: object) {
    this.counterparts = new Map([[fresh, loaded]]);
    // The Map grows while it is read, so the loop reaches every depth.
    for (const [source, target] of this.counterparts) {
      const targets = new Map(entriesOf(target));
      for (const [key, child] of entriesOf(source)) {
        const other = targets.get(key);
        const isPair = isTrackable(child) && isTrackable(other) && classOf(child) === classOf(other);
        if (isPair && !this.counterparts.has(child)) this.counterparts.set(child, other);
      }
    }
  }

  /** Copies a default. Two fields that share an object in the new state also share its copy. */
  copy(value: unknown, shape: FieldShape): unknown {
    return this.copyInto(this.counterparts, value, shape);
  }

  /** Copies a default that several entries of a collection get, so that each has a copy of its own. */
  copyApart(value: unknown, shape: FieldShape): unknown {
    return this.copyInto(new Map(), value, shape);
  }

  private copyInto(copies: Map<object, object>, value: unknown, shape: FieldShape): unknown {
    const unfilled: [source: object, copy: object, shape: FieldShape][] = [];
    const copyOf = (source: unknown, inner: FieldShape): unknown => {
      if (inner.type === "local" || !isTrackable(source)) return source;
      const known = this.counterparts.get(source) ?? copies.get(source);
      if (known !== undefined) return known;
      const copy = emptyCopy(source);
      copies.set(source, copy);
      unfilled.push([source, copy, inner]);
      return copy;
    };
    const result = copyOf(value, shape);
    for (const [source, copy, outer] of unfilled) {
      for (const [key, child] of entriesOf(source)) {
        const item = copyOf(child, outer.of(key));
        if (copy instanceof Map) copy.set(key, item);
        else if (copy instanceof Set) copy.add(item);
        else defineField(copy, key as string, item);
      }
    }
    return result;
  }
}
