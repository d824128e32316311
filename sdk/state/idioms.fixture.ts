// Ordinary JavaScript idioms, as random operations. Given the same rolls, an operation does the same to any data of the
// same form, so it can run once on a state and once on untracked data.

export class Boat {
  hp = 3;
  hold = [];

  get isSunk() {
    return this.hp <= 0;
  }

  set damage(amount) {
    this.hp = 3 - amount;
  }

  load(ware) {
    return this.hold.push(ware);
  }
}

/** A class with a mixin. Unlike other methods, those of a mixin are listed by `for...in`. */
export class Ferry extends Boat {}
Object.assign(Ferry.prototype, { honk: () => "honk" });

/** The class of the objects that are declared as records. The idioms give them only values that fit their shape. */
export class Unit {
  x = 0;
  hp = 10;
  name = "";
  cargo = null;
}

export const isContainer = (value) => typeof value === "object" && value !== null && !(value instanceof Date);
export const isCollection = (value) => Array.isArray(value) || value instanceof Map || value instanceof Set;
export const valuesOf = (container) => (isCollection(container) ? [...container.values()] : Object.values(container));

export function reachable(roots) {
  const found = new Set(roots.filter(isContainer));
  for (const container of found) for (const value of valuesOf(container)) if (isContainer(value)) found.add(value);
  return [...found];
}

export const SCALARS = [0, -0, 1, 2, -7, 0.5, 2 ** 40, "", "a", "é🙂", true, false, null, undefined, undefined, 5n];
export const NAMES = ["a", "b", "x", "y", "hp", "3", "1", ""];
export const KEYS = ["a", "b", "__proto__", 0, 1, 2, 40, 1.5, 1n, true];

const rank = (item) => (isContainer(item) ? "~" : `${typeof item}${item}`);
const byRank = (one, other) => Number(rank(one) > rank(other)) - Number(rank(one) < rank(other));
const indexIn = (list, { roll }) => roll(list.length + 3) - 1;
const someValues = ({ roll, value }) => Array.from({ length: roll(3) }, value);
const keyIn = (map, { roll, pick }) => (roll(2) === 0 && map.size > 0 ? pick([...map.keys()]) : pick(KEYS));
const memberOf = (list, { roll, pick, value }) => (roll(3) > 0 ? pick([...list.values()]) : value());
const nameIn = (object, { roll, pick }) => (roll(3) > 0 ? pick(Object.keys(object)) : undefined) ?? pick(NAMES);

/** Makes the same operation for several methods. */
const forMethods = (names, call) =>
  Object.fromEntries(names.split(" ").map((name) => [name, (target, tools) => call(target, name, tools)]));

/** Makes a callback that looks for one member, and that sometimes changes the array which is being read. */
function finder(list, tools) {
  const wanted = memberOf(list, tools);
  let changesLeft = tools.roll(4) === 0 ? 2 : 0;
  return (item, index) => {
    if (changesLeft-- > 0) list.splice(index, tools.roll(2), ...someValues(tools));
    return item === wanted;
  };
}

/** Visits a Map or a Set, and changes it on the way. `iterate` calls its argument with each key. */
function changeWhileReading(collection, tools, iterate) {
  const seen = [];
  iterate((key) => {
    if (seen.push(key) > 4) return;
    const action = tools.roll(4);
    if (action === 0) collection.delete(key);
    else if (action === 1) collection.delete(keyIn(collection, tools));
    else if (action === 2 && collection instanceof Set) collection.add(tools.value());
    else if (action === 2) collection.set(tools.pick(KEYS), tools.value());
  });
  return seen;
}

/** An operation that has the name of a built-in method calls that method. */
export const ARRAY_IDIOMS = {
  ...forMethods("pop shift reverse toReversed flat", (list, name) => list[name]()),
  ...forMethods("keys values entries", (list, name) => [...list[name]()]),
  ...forMethods("join toString toLocaleString", (list, name) => list.map(rank)[name]()),
  ...forMethods("push unshift concat", (list, name, tools) => list[name](...someValues(tools))),
  ...forMethods("includes indexOf lastIndexOf", (list, name, tools) => list[name](memberOf(list, tools))),
  ...forMethods("sort toSorted", (list, name) => list[name](byRank)),
  ...forMethods("at slice", (list, name, tools) => list[name](indexIn(list, tools))),
  ...forMethods("reduce reduceRight", (list, name) => list[name]((text, item) => text + rank(item), "")),
  ...forMethods("splice toSpliced", (list, name, tools) =>
    list[name](indexIn(list, tools), tools.roll(3), ...someValues(tools)),
  ),
  ...forMethods("find findIndex findLast findLastIndex some every forEach map flatMap", (list, name, tools) =>
    list[name](finder(list, tools)),
  ),
  filter(list, tools) {
    const unwanted = memberOf(list, tools);
    return list.filter((item) => item !== unwanted);
  },
  with: (list, tools) => list.with(indexIn(list, tools), tools.value()),
  fill: (list, tools) => list.fill(tools.value(), -tools.roll(4) - 1),
  copyWithin: (list, tools) => list.copyWithin(indexIn(list, tools), -tools.roll(4) - 1),
  setItem: (list, { roll, value }) => Reflect.set(list, roll(list.length + 3), value()),
  setLength: (list, { roll }) => Reflect.set(list, "length", Math.max(0, list.length + roll(6) - 3)),
  makeHole: (list, { roll }) => delete list[roll(list.length)],
  spread: (list, tools) => [...list, ...someValues(tools)],
  swap(list, { roll }) {
    const [one, other] = [roll(list.length), roll(list.length)];
    [list[one], list[other]] = [list[other], list[one]];
  },
};

const COLLECTION_IDIOMS = {
  ...forMethods("keys values entries", (collection, name) => [...collection[name]()]),
  ...forMethods("has delete", (collection, name, tools) => collection[name](keyIn(collection, tools))),
  clear: (collection, { roll }) => (collection.size < 20 || roll(4) === 0 ? collection.clear() : collection.size),
  forEach: (collection, tools) =>
    changeWhileReading(collection, tools, (visit) => collection.forEach((_value, key) => void visit(key))),
  loop: (collection, tools) =>
    changeWhileReading(collection, tools, (visit) => {
      for (const [key] of collection.entries()) visit(key);
    }),
  requeue(collection, tools) {
    const [one, other] = [keyIn(collection, tools), keyIn(collection, tools)];
    for (const key of [one, other, one]) {
      collection.delete(key);
      if (collection instanceof Set) collection.add(key);
      else collection.set(key, tools.value());
    }
  },
  copy: (collection) => new collection.constructor(collection),
};

// Only newer versions of Node.js have some of these methods. On the others, both sides throw the same error.
export const MAP_IDIOMS = {
  ...COLLECTION_IDIOMS,
  ...forMethods("get set getOrInsert", (map, name, tools) => map[name](keyIn(map, tools), tools.value())),
  getOrInsertComputed: (map, tools) => map.getOrInsertComputed(keyIn(map, tools), tools.value),
  add: (map, { roll, value }) => map.set(roll(300), value()),
  moveToEnd(map, tools) {
    const key = keyIn(map, tools);
    const value = map.get(key);
    map.delete(key);
    return map.set(key, value);
  },
  deleteField(map, tools) {
    const entry = map.get(keyIn(map, tools));
    return isContainer(entry) && !isCollection(entry) && !(entry instanceof Unit) && delete entry.y;
  },
};

export const SET_IDIOMS = {
  ...COLLECTION_IDIOMS,
  ...forMethods(
    "union intersection difference symmetricDifference isSubsetOf isSupersetOf isDisjointFrom",
    (set, name, tools) => set[name](new Set([memberOf(set, tools), tools.value()])),
  ),
  add: (set, { value }) => set.add(value()),
  moveToEnd(set, tools) {
    const member = memberOf(set, tools);
    set.delete(member);
    return set.add(member);
  },
};

export const OBJECT_IDIOMS = {
  read: (object, tools) => object[nameIn(object, tools)],
  has: (object, tools) => [nameIn(object, tools) in object, Object.hasOwn(object, tools.pick(NAMES))],
  keys: (object) => Object.keys(object),
  entries: (object) => Object.entries(object).flat(),
  classOf: (object) => [object instanceof Boat, object instanceof Object, object.constructor.name],
  spread: (object, { value }) => ({ ...object, b: value() }),
  assign: (object, { value, pick }) => Object.assign(object, { [pick(NAMES)]: value(), x: value() }),
  set: (object, tools) => Reflect.set(object, nameIn(object, tools), tools.value()),
  callMethod: (object, { value }) => (Array.isArray(object.hold) ? object.load?.(value()) : object.honk?.()),
  setNumber(object, { roll }) {
    object.x = roll(9) / 2;
  },
  addNumber(object, { roll }) {
    if (typeof object.x === "number") object.x += roll(3);
  },
  addField(object, { pick, value }) {
    object[pick(NAMES)] = value();
  },
  getOrCreate(object, { pick, value }) {
    // biome-ignore lint/suspicious/noAssignInExpressions: The value of the assignment is what is being tested.
    const list = (object[pick(NAMES)] ??= []);
    return Array.isArray(list) && list.push(value());
  },
  // The field is read first. A `delete` with no read is the documented gap, which interception.test.ts covers.
  take(object, tools) {
    const name = nameIn(object, tools);
    const value = object[name];
    delete object[name];
    return value;
  },
  moveToEnd(object, tools) {
    const name = nameIn(object, tools);
    const value = object[name];
    delete object[name];
    object[name] = value;
  },
  useAccessors(object, { roll }) {
    if (!(object instanceof Boat)) return undefined;
    object.damage = roll(5);
    return object.isSunk;
  },
  loop(object) {
    const keys = [];
    for (const key in object) keys.push(key);
    return keys;
  },
};

export const UNIT_IDIOMS = {
  read: OBJECT_IDIOMS.read,
  entries: OBJECT_IDIOMS.entries,
  spread: OBJECT_IDIOMS.spread,
  loop: OBJECT_IDIOMS.loop,
  assign: (unit, { roll }) => Object.assign(unit, { hp: roll(9), name: `unit ${roll(3)}` }),
  isFrozen: (unit) => Object.isFrozen(unit),
  move(unit, { roll }) {
    unit.x += roll(9) / 4 - 1;
  },
  load(unit, { value }) {
    unit.cargo = value();
  },
};

export function idiomsFor(target) {
  if (Array.isArray(target)) return ARRAY_IDIOMS;
  if (target instanceof Map) return MAP_IDIOMS;
  if (target instanceof Set) return SET_IDIOMS;
  return target instanceof Unit ? UNIT_IDIOMS : OBJECT_IDIOMS;
}
