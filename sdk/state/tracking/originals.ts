// What becomes of the objects and arrays that a game has put into a state, in whose place tracked ones stand.
import { NODES, type StateNode, showValues, toTracked } from "./node.ts";

/** Passes on the fields that an original does not have itself, as for `(state.scores.ada ??= {}).wins = 1`. */
const FORWARDING = new Proxy(
  {},
  {
    get: (target, key, original) => Reflect.get(NODES.get(original)?.container ?? target, key),
    set: (_target, key, value, original) => NODES.has(original) && Reflect.set(toTracked(original), key, value),
  },
);

const CHANGERS = ["push", "pop", "shift", "unshift", "splice", "sort", "reverse", "fill", "copyWithin"];

/** The engine's own words for a frozen array would not say why it is frozen. */
const REFUSING = Object.create(
  Array.prototype,
  Object.fromEntries(CHANGERS.map((name) => [name, { value: refuseChange }])),
);

function refuseChange(this: object): never {
  const node = NODES.get(this) as StateNode;
  return node.tracker.refuse(
    "has taken the place of the array that was assigned to it. Read it from the state, and change that",
    node,
  );
}

/** Makes sure that no change to the game's own reference can go unnoticed. */
export function claim(original: object, node: StateNode): void {
  NODES.set(original, node);
  // An array cannot follow a change of length, so it keeps its items and refuses all change.
  if (Array.isArray(original)) {
    Object.freeze(Object.setPrototypeOf(original, REFUSING));
    return;
  }
  const face = node.container as Record<string, unknown>;
  for (const key of Object.keys(original)) {
    Object.defineProperty(original, key, {
      get: () => face[key],
      set(value: unknown) {
        face[key] = value;
      },
      configurable: false,
    });
  }
  showValues(original);
  Object.preventExtensions(Object.setPrototypeOf(original, FORWARDING));
}
