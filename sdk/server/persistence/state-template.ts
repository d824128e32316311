// Describes the fields of a result of the game's `state` function. A room's head record keeps the outline of this
// description, so that a later load can tell a field that is new from one that the game has deleted (new-fields.ts).
import { classFault, describeClass, isPlainPrototype } from "../../state/classes.ts";
import { entriesOf, isContainer } from "../../state/path.ts";
import { prototypeOf } from "../../state/prototypes.ts";
import type { FieldShape } from "../../state/shape.ts";

/** An object with more keys than this counts as a collection, so that an outline stays small. */
const MAX_FIELDS = 200;
/** Objects below this depth are not described. Only a linked list is that deep, and JSON cannot nest without limit. */
const MAX_DEPTH = 32;

/**
 * The stored form of a `Template`: for each step, the outline of what is there. The step `.name` leads to a field. The
 * step `*` leads to all the plain objects in a collection, and `*Ship` to all its instances of one class.
 */
export interface Outline {
  readonly [step: string]: Outline;
}

/** One place in a new state. The entries of a collection share a place, which therefore can have many containers. */
export interface Template {
  /** The containers at this place, which are all of one class. */
  readonly containers: readonly object[];
  readonly shape: FieldShape;
  /** The steps that lead here from the root. */
  readonly path: readonly string[];
  /** The places inside this one, by their steps as in an `Outline`. */
  readonly children: Map<string, Template>;
  /** Whether the containers hold entries, which come and go, and not fields. */
  isCollection: boolean;
}

export function templateOf(state: unknown, shape: FieldShape): Template {
  const root = placeOf([state], shape, []);
  const described = new Set<object>();
  const places = [root];
  // The array grows while it is read. A container that is in several places is described at the one nearest the root.
  for (const place of places) {
    const containers = place.containers.filter((container) => !described.has(container) && described.add(container));
    if (containers.length === 0 || place.path.length === MAX_DEPTH) continue;
    const fields = place.shape.type === "each" ? undefined : valuesByField(containers, place.shape);
    place.isCollection = fields === undefined;
    for (const [step, values] of fields ?? entriesByClass(containers)) {
      const child = placeOf(values, place.shape.of(fields && step.slice(1)), [...place.path, step]);
      place.children.set(step, child);
      places.push(child);
    }
  }
  return root;
}

export function outlineOf({ children, isCollection }: Template): Outline {
  const steps = Array.from(children, ([step, child]) => [step, outlineOf(child)]);
  // A collection always has the step `*`, which tells it from an object that has no fields.
  return Object.fromEntries(isCollection ? [["*", {}], ...steps] : steps);
}

/** The step from a collection to one of its entries. */
export function entryStepOf(entry: object): string {
  const prototype = classOf(entry);
  return prototype === Object.prototype ? "*" : `*${describeClass(prototype)}`;
}

/** Returns a container's prototype, and counts an object that has none as a plain object. */
export const classOf = (container: object): object => prototypeOf(container) ?? Object.prototype;

/** Whether a value is a container that a state can hold. */
export function isTrackable(value: unknown): value is object {
  return isContainer(value) && (isPlainPrototype(classOf(value)) || classFault(classOf(value)) === undefined);
}

function placeOf(values: readonly unknown[], shape: FieldShape, path: readonly string[]): Template {
  const found = shape.isStored ? values.filter(isTrackable) : [];
  const isOneClass = found.every((container) => classOf(container) === classOf(found[0] as object));
  return { containers: isOneClass ? found : [], shape, path, children: new Map(), isCollection: false };
}

/** Returns the containers in each stored field, by the field's step. Undefined if the objects are collections. */
function valuesByField(objects: readonly object[], shape: FieldShape): Map<string, unknown[]> | undefined {
  const [first] = objects;
  if (Array.isArray(first) || first instanceof Map || first instanceof Set) return undefined;
  const fields = new Map<string, unknown[]>();
  for (const object of objects) {
    for (const [key, value] of Object.entries(object)) {
      if (!fields.has(key)) fields.set(key, []);
      if (isContainer(value)) fields.get(key)?.push(value);
    }
    if (fields.size > MAX_FIELDS) return undefined;
  }
  return new Map([...fields].filter(([key]) => shape.of(key).isStored).map(([key, values]) => [`.${key}`, values]));
}

function entriesByClass(collections: readonly object[]): Map<string, unknown[]> {
  const groups = new Map<string, unknown[]>();
  for (const collection of collections) {
    for (const [, entry] of entriesOf(collection)) {
      if (!isContainer(entry)) continue;
      const step = entryStepOf(entry);
      if (!groups.has(step)) groups.set(step, []);
      groups.get(step)?.push(entry);
    }
  }
  return groups;
}
