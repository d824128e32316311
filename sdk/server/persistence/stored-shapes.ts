// What a state's declared shape means for a store: which containers keep a shape, and which fields are left out.
import { entriesOf, isContainer } from "../../state/path.ts";
import type { FieldShape } from "../../state/shape.ts";

/** Names the shape of each declared container by its path, such as `.seats.*`. A container's record holds this name. */
export function pathsOfShapes(root: FieldShape): Map<FieldShape, string> {
  const paths = new Map([[root, "."]]);
  // The Map grows while it is read, so the loop reaches every depth.
  for (const [shape, path] of paths) {
    const children = shape.element === undefined ? shape.fields : [["*", shape.element] as const];
    for (const [key, inner] of children) {
      const isContainerShape = inner.element !== undefined || inner.fields.size > 0;
      if (isContainerShape && !paths.has(inner)) paths.set(inner, `${path === "." ? "" : path}.${key}`);
    }
  }
  if (root.type === "any") paths.delete(root);
  return paths;
}

/** The zero value of each type of field. */
const ZERO_VALUES: Readonly<Record<string, unknown>> = { i: 0, f: 0, d: 0, steps: 0, l: 0n, s: "" };

/**
 * Fills in a loaded value's fields that are not stored. Each gets what the new state `fresh` has in its place, or else
 * a zero value.
 */
export function fillUnstored(value: unknown, shape: FieldShape, fresh?: unknown): void {
  if (!isContainer(value)) return;
  const fields = value as Record<string, unknown>;
  const freshFields = (isContainer(fresh) ? fresh : {}) as Record<string, unknown>;
  for (const [key, inner] of shape.fields) {
    if (inner.isStored) fillUnstored(fields[key], inner, freshFields[key]);
    else if (Object.hasOwn(freshFields, key)) fields[key] = freshFields[key];
    else if (!Object.hasOwn(fields, key)) fields[key] = ZERO_VALUES[inner.type];
  }
  if (shape.element !== undefined) for (const [, entry] of entriesOf(value)) fillUnstored(entry, shape.element);
}
