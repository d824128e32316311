import type { FieldShape } from "../../shape.ts";
import type { StateNode } from "../../tracking/node.ts";
import type { Tracker } from "../../tracking/tracker.ts";
import { conceals } from "./shapes.ts";

/** The most names that are remembered for one shape. Further fields come last, in their own order. */
const MAX_NAMES = 64;

/** For each room and shape, the position of each field name. */
const ORDERS = new WeakMap<Tracker, Map<FieldShape, Map<unknown, number>>>();

export const hasFixedOrder = (shape: FieldShape): boolean => shape.type === "object" && conceals(shape);

/**
 * Sorts the fields of a concealing object that clients are about to get, into the order in which the room has first sent
 * them for that shape. Cards that a game has built with their fields in different orders would otherwise be marked.
 */
export function sortFields({ tracker, shape }: StateNode, names: unknown[]): unknown[] {
  if (!hasFixedOrder(shape)) return names;
  const orders = ORDERS.get(tracker) ?? new Map<FieldShape, Map<unknown, number>>();
  const order = orders.get(shape) ?? new Map<unknown, number>();
  ORDERS.set(tracker, orders.set(shape, order));
  for (const name of names) if (!order.has(name) && order.size < MAX_NAMES) order.set(name, order.size);
  return names.sort((one, other) => (order.get(one) ?? MAX_NAMES) - (order.get(other) ?? MAX_NAMES));
}
