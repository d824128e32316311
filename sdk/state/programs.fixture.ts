// Random programs that are made of the idioms in idioms.fixture.ts, and a model of what a transaction does to untracked
// data. The model shares no code with the tracker.
import {
  Boat,
  Ferry,
  idiomsFor,
  isCollection,
  isContainer,
  KEYS,
  NAMES,
  reachable,
  SCALARS,
  Unit,
  valuesOf,
} from "./idioms.fixture.ts";
import { dice } from "./mutations.fixture.ts";

const MAX_KEPT = 6;
/** More than a tracker needs before it intercepts a kind of object. */
const CROWD = 140;
const REFUSED = [() => Number.NaN, () => new Date(0), () => Math.max, () => ({ deep: [1 / 0] })];

/** What a program throws to fail its transaction. */
export class Failure extends Error {}

export function startingState(isLarge) {
  const many = (make) => Array.from({ length: isLarge ? CROWD : 2 }, (_item, id) => make(id));
  const crowd = many((id) => ({ x: id, y: 0, b: null }));
  return {
    open: { a: [1, undefined, 3], b: new Set(["a"]), x: new Map([[1, new Ferry()]]) },
    crowd: new Map(crowd.entries()),
    some: new Set(crowd.slice(0, 40)),
    list: many((id) => Object.assign(id % 50 === 1 ? new Ferry() : new Boat(), { hold: null })),
    units: new Map(many((id) => [id, new Unit()])),
    swept: [0, 1, 2],
  };
}

const isRefused = (value) =>
  typeof value === "function" || value instanceof Date || (typeof value === "number" && !Number.isFinite(value));
export const holdsRefused = (root) => reachable([root]).some((container) => valuesOf(container).some(isRefused));

/**
 * A state, together with the game's own variables. `atomically` runs a part that can fail alone, and `onUse` hears of
 * each container that a program works on.
 */
export class World {
  /** The references that the game has kept, to things in the state and to things that have left it. */
  kept = [];

  constructor(state, atomically, onUse = () => {}) {
    this.state = state;
    this.atomically = atomically;
    this.onUse = onUse;
  }

  /**
   * Drops the kept references that lead to a record outside the state. Whether a failed transaction undoes a change to
   * such an object is left open, because it is the game's own variable.
   */
  forgetRemovedUnits() {
    const inState = new Set(reachable([this.state]));
    const isRemovedUnit = (one) => one instanceof Unit && !inState.has(one);
    this.kept = this.kept.filter((one) => !reachable([one]).some(isRemovedUnit));
  }

  forgetRefused() {
    this.kept = this.kept.filter((one) => !holdsRefused(one));
  }
}

/** Makes a world of untracked data, whose transactions are undone from snapshots. */
export function untrackedWorld(state) {
  let protectedByOuter = [];
  return new World(state, (task) => {
    const outer = protectedByOuter;
    protectedByOuter = reachable([state, ...outer]);
    const restorers = protectedByOuter.map(snapshot);
    try {
      task();
      if (holdsRefused(state)) throw Object.assign(new TypeError("refused"), { code: "invalid-data" });
    } catch (error) {
      for (const restore of restorers) restore();
      throw error;
    } finally {
      protectedByOuter = outer;
    }
  });
}

/** Returns a function that gives a container its present contents back. */
function snapshot(container) {
  if (container instanceof Map || container instanceof Set) {
    const entries = [...container.entries()];
    return () => {
      container.clear();
      for (const [key, value] of entries) container[container instanceof Map ? "set" : "add"](key, value);
    };
  }
  const fields = Array.isArray(container) ? Object.assign({ length: container.length }, container) : { ...container };
  return () => {
    for (const key of Object.keys(container)) delete container[key];
    Object.assign(container, fields);
  };
}

/** Names the way in which a transaction has failed. An error that no program means to cause is thrown on. */
export function outcomeOf(error) {
  if (error instanceof Failure) return "thrown";
  if (error?.code === "invalid-data") return "refused";
  throw error;
}

/**
 * Runs the program that `seed` stands for, and appends the result of each operation to `results`. It reads as little as
 * it can, because a read makes the tracker check an intercepted object, and so could hide a change that it had missed.
 */
export function runProgram(world, seed, results, { mayBeRefused = true } = {}) {
  const roll = dice(seed);
  const pick = (list) => list[roll(list.length)];
  const { open, crowd, some, list, units } = world.state;

  const childOf = (container) =>
    isCollection(container) ? pick([...container.values()]) : container[pick(Object.keys(container))];

  function find() {
    const start = roll(10);
    let found = start < 3 ? pick(world.kept) : pick([open, open, open, crowd, some, list, childOf(units)]);
    found ??= open;
    for (let steps = roll(4); steps > 0; steps--) {
      const child = childOf(found);
      if (isContainer(child)) found = child;
    }
    return found;
  }

  function fresh() {
    const items = Array.from({ length: roll(4) }, () => (roll(4) === 0 ? value() : pick(SCALARS)));
    const kind = roll(8);
    if (kind < 2) return items;
    if (kind === 2) return new Set(items);
    if (kind === 3) return new Map(items.map((item) => [pick(KEYS), item]));
    if (kind === 4) return new (pick([Boat, Ferry, Unit]))();
    if (kind === 5) return { x: roll(9), y: 0, b: items[0] ?? null };
    return Object.fromEntries(items.map((item) => [pick(NAMES), item]));
  }

  function value() {
    const kind = roll(60);
    if (kind === 0 && mayBeRefused) return pick(REFUSED)();
    if (kind < 15) return find();
    return kind < 35 ? fresh() : pick(SCALARS);
  }

  function keep(result) {
    if (isContainer(result) && world.kept.push(result) > MAX_KEPT) world.kept.splice(roll(MAX_KEPT), 1);
  }

  /** Describes a result by its kind, its size and its identity. */
  function describe(result, target) {
    const brief = (one) => {
      if (!isContainer(one)) return spell(one);
      const size = one.size ?? Object.keys(one).length;
      return `${one.constructor.name}:${size}:${one === target}:${world.kept.indexOf(one)}`;
    };
    return Array.isArray(result) ? `${brief(result)} ${result.map(brief)}` : brief(result);
  }

  function operate(target, name, operation) {
    try {
      const result = operation();
      results.push(`${name}: ${describe(result, target)}`);
      if (roll(3) === 0) keep(roll(2) === 0 ? result : target);
    } catch (error) {
      results.push(`${name} throws ${error.name}`);
    }
  }

  function changeUnits() {
    const id = pick([...units.keys()]) ?? 0;
    const unit = units.get(id);
    const action = roll(4);
    if (action === 0) units.set(roll(200), world.kept.find((one) => one instanceof Unit) ?? new Unit());
    else if (action === 1 && unit !== undefined) units.set(roll(200), unit);
    else if (units.delete(id)) keep(unit);
    return unit;
  }

  function nest(depth) {
    try {
      world.atomically(() => runBlock(depth + 1));
      results.push("atomically: done");
    } catch (error) {
      results.push(`atomically: ${outcomeOf(error)}`);
      world.forgetRemovedUnits();
    }
  }

  function runBlock(depth) {
    for (let count = 1 + roll(depth === 0 ? 10 : 4); count > 0; count--) {
      const kind = roll(40);
      const target = find();
      world.onUse(target);
      if (kind < 3 && depth < 3) nest(depth);
      else if (kind < 6) operate(target, "units", changeUnits);
      else if (kind === 6) operate(target, "JSON.stringify", () => JSON.stringify(target));
      else if (kind === 7) operate(target, "structuredClone", () => cloneIfSmall(target));
      else if (kind === 8) operate(target, "identity", () => [target === find(), world.kept.includes(target)]);
      else if (kind === 9) operate(target, "keep", () => keep(target));
      else if (kind < 13) operate(target, "put", () => Reflect.set(open, pick(NAMES), pick(world.kept)));
      else {
        const [name, idiom] = pick(Object.entries(idiomsFor(target)));
        operate(target, name, () => idiom(target, { roll, pick, value }));
      }
    }
    if (roll(depth === 0 ? 6 : 2) === 0) throw new Failure();
  }

  runBlock(0);
}

/** The clone of a large part is only described, so that the state does not double. */
function cloneIfSmall(value) {
  const clone = structuredClone(value);
  return reachable([clone]).length < 20 ? clone : describeData(clone);
}

function spell(value) {
  if (value instanceof Date) return "a Date";
  return Object.is(value, -0) ? "-0" : `${typeof value}:${String(value)}`;
}

/**
 * Returns a line for each container, which says what it holds, in which order, and which containers are the same.
 * `asSent` leaves out what a client does not get: classes, and the difference between a hole and `undefined`.
 */
export function describeData(root, { asSent = false } = {}) {
  const numbers = new Map([[root, 0]]);
  const name = (value) => {
    if (!isContainer(value)) return spell(value);
    if (!numbers.has(value)) numbers.set(value, numbers.size);
    return `#${numbers.get(value)}`;
  };
  const lines = [];
  for (const [container, number] of numbers) {
    const isList = Array.isArray(container);
    let line = `#${number} ${asSent && !isCollection(container) ? "Object" : container.constructor.name}`;
    for (const [key, value] of isCollection(container) ? container.entries() : Object.entries(container))
      line += isList && !asSent && !(key in container) ? " hole" : ` ${name(key)}=${name(value)}`;
    lines.push(line);
  }
  return lines.join("\n");
}

/** Does to untracked data what a store does to a state: each hole becomes `undefined`. */
export function fillHoles(root) {
  for (const list of reachable([root]).filter(Array.isArray)) for (const [at, item] of list.entries()) list[at] = item;
}
