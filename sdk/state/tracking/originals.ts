// Handles the original objects and arrays that a game puts into a state. The state holds a tracked container in place
// of each, but the game may still have a reference to the original. A write to an original object is forwarded to the
// tracked one, and a write to an original array throws.
import { NODES, type StateNode, showValues, toTracked } from "./node.ts";

/**
 * The prototype of an original object. It forwards the fields that the original does not have itself, as in
 * `(state.scores.ada ??= {}).wins = 1`.
 */
const FORWARDING_PROTOTYPE = new Proxy(
  {},
  {
    get: (target, key, original) => Reflect.get(NODES.get(original)?.container ?? target, key),
    set: (_target, key, value, original) => NODES.has(original) && Reflect.set(toTracked(original), key, value),
  },
);

const MUTATING_METHODS = ["push", "pop", "shift", "unshift", "splice", "sort", "reverse", "fill", "copyWithin"];

/**
 * The prototype of an original array. Its methods throw an error that explains why the array is frozen, which the
 * engine's own error would not do.
 */
const REFUSING_PROTOTYPE = Object.create(
  Array.prototype,
  Object.fromEntries(MUTATING_METHODS.map((name) => [name, { value: refuseChange }])),
);

function refuseChange(this: object): never {
  const node = NODES.get(this) as StateNode;
  return node.tracker.refuse(
    "has taken the place of the array that was assigned to it. Read it from the state, and change that",
    node,
  );
}

/** Links an original to its node, and makes sure that no write through the original goes unnoticed. */
export function claim(original: object, node: StateNode): void {
  NODES.set(original, node);
  // An array's `length` cannot be forwarded, so an original array keeps its items and refuses every change.
  if (Array.isArray(original)) {
    Object.freeze(Object.setPrototypeOf(original, REFUSING_PROTOTYPE));
    return;
  }
  const container = node.container as Record<string, unknown>;
  for (const key of Object.keys(original)) {
    Object.defineProperty(original, key, {
      get: () => container[key],
      set(value: unknown) {
        container[key] = value;
      },
      configurable: false,
    });
  }
  showValues(original);
  Object.preventExtensions(Object.setPrototypeOf(original, FORWARDING_PROTOTYPE));
}
