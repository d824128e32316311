// What a state's declared shape means for a store: which containers keep a shape, and which fields are left out.
import { entriesOf, isContainer } from "../../state/path.ts";
import type { FieldShape } from "../../state/shape.ts";

/** Names each declared container's shape by where it stands, such as `.seats.*`. */
export function pathsOfShapes(root: FieldShape): Map<FieldShape, string> {
  const paths = new Map([[root, "."]]);
  for (const [shape, path] of paths) {
    for (const [key, inner] of shape.element === undefined ? shape.fields : [["*", shape.element] as const])
      if (!paths.has(inner) && (inner.element !== undefined || inner.fields.size > 0))
        paths.set(inner, `${path === "." ? "" : path}.${key}`);
  }
  if (root.type === "any") paths.delete(root);
  return paths;
}

const BLANKS: Readonly<Record<string, unknown>> = { i: 0, f: 0, d: 0, steps: 0, l: 0n, s: "" };

/** Gives the fields that are not stored what a new state has at the same place, or else a blank. */
export function fillUnstored(value: unknown, shape: FieldShape, fresh?: unknown): void {
  if (!isContainer(value)) return;
  const [own, other] = [value, isContainer(fresh) ? fresh : {}] as Record<string, unknown>[] as [
    Record<string, unknown>,
    Record<string, unknown>,
  ];
  for (const [key, inner] of shape.fields) {
    if (inner.isStored) fillUnstored(own[key], inner, other[key]);
    else if (Object.hasOwn(other, key) || !Object.hasOwn(own, key))
      own[key] = Object.hasOwn(other, key) ? other[key] : BLANKS[inner.type];
  }
  if (shape.element !== undefined) for (const [, entry] of entriesOf(value)) fillUnstored(entry, shape.element);
}
