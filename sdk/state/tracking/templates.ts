// Copies the values that a game uses as templates, so that no two rooms or players start from the same live data.
import { invalidData } from "../../../protocol/errors.ts";
import { classFault, isPlainPrototype } from "../classes.ts";
import { type Entries, kindOfContainer, mapContents, writeContents } from "../contents.ts";
import { entriesOf, formatPath, isContainer, type Path } from "../path.ts";
import { prototypeOf } from "../prototypes.ts";
import type { FieldShape } from "../shape.ts";
import { hasOwnAccessors } from "./field-accessors.ts";
import { attachedNodeOf, NODES } from "./node.ts";
import { stillInPlaceTest } from "./references.ts";

/** Whether a container's own entries can never change. Freezing does not stop a Map, a Set or an accessor. */
export const isImmutable = (container: object): boolean =>
  Object.isFrozen(container) && !(container instanceof Map || container instanceof Set || hasOwnAccessors(container));

/**
 * Whether a frozen container can be in a state as it is. It cannot if it is frozen only on the outside, because the
 * parts inside would be shared by all who start from it. Parts that `isInState` already are not part of a template.
 */
export function isConstant(frozen: object, isInState: (container: object) => boolean): boolean {
  const found = new Set([frozen]);
  // The Set grows while it is read, so the loop reaches every depth.
  for (const container of found) {
    if (!isImmutable(container)) return false;
    for (const entry of entriesOf(container)) {
      if (entry.some((part) => typeof part === "string" && !part.isWellFormed())) return false;
      if (isContainer(entry[1]) && !isInState(entry[1])) found.add(entry[1]);
    }
  }
  return true;
}

/** Makes a deep copy that is not frozen. The parts that are in the state already are kept as they are. */
export function copyTemplate(template: object, shape: FieldShape, isInState: (container: object) => boolean): object {
  return rebuild(template, shape, (container) => (isInState(container) ? "skip" : [...entriesOf(container)]));
}

/**
 * Prepares the result of a game's `state` function, or of a named object's maker. Fresh containers stay as they are.
 * Frozen ones are copied, and so are those that have been in a state before, such as a module's constants. Throws
 * `invalid-data` if such a container has changed and what it held at first is not known.
 *
 * `name` starts the path in that error. `mayRewind` allows a copy of what a container held when `state` first gave it.
 */
export function startingValue<T>(value: T, shape: FieldShape, name: string, mayRewind: boolean): T {
  if (!isContainer(value)) return value;
  const isInPlace = stillInPlaceTest();
  return rebuild(value, shape, (container, isInCopy, pathOf) => {
    const origin = NODES.get(container);
    const start = origin?.startContents;
    if (origin !== undefined && start !== undefined && mayRewind)
      return start === "committed" ? [...origin.entries()] : start;
    const holder = attachedNodeOf(container);
    if (holder === undefined || holder.tracker.isDiscarded || !isInPlace(holder))
      return isInCopy || Object.isFrozen(container) ? [...entriesOf(container)] : "keep";
    if (holder.isUnchanged && !holder.differs()) return [...holder.entries()];
    const fault = `is in use${holder.tracker.place}, and has been changed there. Make a new value each time, or freeze the constant`;
    throw invalidData(`${formatPath(pathOf(), name)} ${fault}`);
  }) as T;
}

/**
 * Says what to do with a container. It gives the entries for a copy, or "keep" to keep the container and look at the
 * values inside it, or "skip" to leave it alone. `isInCopy` is true if the container's parent is being copied.
 */
type Choice = (container: object, isInCopy: boolean, pathOf: () => Path) => Entries | "keep" | "skip";

interface Visit {
  readonly source: object;
  readonly result: object;
  readonly entries: Entries | "keep" | "skip";
  readonly shape: FieldShape;
  readonly parent: Visit | undefined;
  readonly key: unknown;
}

/** Walks through a value without recursion, and replaces the containers that `choose` picks with copies. */
function rebuild(root: object, rootShape: FieldShape, choose: Choice): object {
  const visits = new Map<object, Visit>();
  const visit = (source: object, shape: FieldShape, parent: Visit | undefined, key: unknown): void => {
    const pathOf = (): Path => {
      const path = parent === undefined ? [] : [key];
      for (let at = parent; at?.parent !== undefined; at = at.parent) path.unshift(at.key);
      return path;
    };
    const isInCopy = parent !== undefined && parent.result !== parent.source;
    const entries = canCopy(source) ? choose(source, isInCopy, pathOf) : "skip";
    const result = typeof entries === "string" ? source : emptyCopy(source);
    visits.set(source, { source, result, entries, shape, parent, key });
  };
  const resultOf = (value: unknown): unknown => visits.get(value as object)?.result ?? value;
  visit(root, rootShape, undefined, undefined);
  // The Map grows while it is read, so the loop reaches every depth.
  for (const parent of visits.values()) {
    const { source, result, entries, shape } = parent;
    if (entries === "skip") continue;
    let holdsCopy = false;
    for (const [key, value] of entries === "keep" ? entriesOf(source) : entries) {
      if (!isContainer(value) || shape.of(key).type === "local") continue;
      if (!visits.has(value)) visit(value, shape.of(key), parent, key);
      holdsCopy ||= resultOf(value) !== value;
    }
    if (entries !== "keep") writeContents(result, entries);
    if (holdsCopy) mapContents(result, resultOf);
  }
  return resultOf(root) as object;
}

/** A value that cannot be copied is left in place, where the tracker refuses it with its path. */
function canCopy(container: object): boolean {
  const prototype = prototypeOf(container);
  return isPlainPrototype(prototype) || classFault(prototype as object) === undefined;
}

/** Makes an empty container of the same kind and class. */
export function emptyCopy(container: object): object {
  const kind = kindOfContainer(container);
  if (kind === "o") return Object.create(prototypeOf(container));
  if (kind === "a") return [];
  return kind === "m" ? new Map() : new Set();
}
