import type { FieldShape } from "../../shape.ts";

const HEIGHTS = new WeakMap<FieldShape, number>();

/**
 * Returns 0 for a shape whose containers hide nothing inside them. Any other container is called concealing, and its
 * height is greater than that of each container that is declared inside it. A local field is not part of the state, so
 * it does not count as hidden.
 */
export function concealingHeight(shape: FieldShape): number {
  if (!shape.hidesAnything) return 0;
  let height = HEIGHTS.get(shape);
  if (height === undefined) {
    const inner = [...shape.fields.values(), ...(shape.element === undefined ? [] : [shape.element])];
    const below = Math.max(0, ...inner.map(concealingHeight));
    const hides =
      shape.filter !== undefined || inner.some(({ audience, type }) => audience !== undefined && type !== "local");
    height = hides || below > 0 ? below + 1 : 0;
    HEIGHTS.set(shape, height);
  }
  return height;
}

export const conceals = (shape: FieldShape): boolean => concealingHeight(shape) > 0;
