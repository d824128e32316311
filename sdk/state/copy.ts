// Makes deep copies in which an instance keeps its class. It works without recursion, and allows cycles and shared
// objects. What cannot be copied faithfully is left to the caller, which either shares it or throws.
import { invalidArgument } from "../../protocol/errors.ts";
import { classFault, describeClass, describeRefused, isPlainPrototype } from "./classes.ts";
import { emptyLike, isContainer } from "./path.ts";
import { prototypeOf } from "./prototypes.ts";

/** Gets a function or an object that cannot be copied, with a description. Its result takes that value's place. */
type OnUncopyable = (value: object, description: string) => unknown;

/** Is told of each container or instance that is copied. */
type OnCopy = (copy: object, source: object) => void;

/** Copies a value and everything in it. An object that appears in several places is still one object in the copy. */
export function deepCopy<T>(value: T, onUncopyable: OnUncopyable, onCopy?: OnCopy): T {
  const copies = new Map<object, unknown>();
  const unfilled: [source: object, copy: object][] = [];
  const startCopy = (source: object): unknown => {
    if (isClonedWhole(source)) return Object.setPrototypeOf(structuredClone(source), prototypeOf(source));
    const reason = whyUncopyable(source);
    if (reason !== undefined) return onUncopyable(source, reason);
    const copy = isCollection(source) ? emptyLike(source) : Object.create(prototypeOf(source));
    unfilled.push([source, copy]);
    onCopy?.(copy, source);
    return copy;
  };
  const copyOf = (source: unknown): unknown => {
    if (typeof source === "function") return onUncopyable(source, "a function");
    if (!isContainer(source)) return source;
    if (!copies.has(source)) copies.set(source, startCopy(source));
    return copies.get(source);
  };
  const result = copyOf(value);
  // The loop also visits the containers that `copyOf` adds while it runs.
  for (const [source, copy] of unfilled) fill(copy, source, copyOf);
  return result as T;
}

/** Like {@link deepCopy}, but throws `invalid-argument` for anything that the copy would share with the original. */
export function strictCopy<T>(value: T, user: string, onCopy?: OnCopy): T {
  const onUncopyable = (_value: object, reason: string): never => {
    throw invalidArgument(`${user} cannot copy ${reason}; keep it outside the value that you give`);
  };
  return deepCopy(value, onUncopyable, onCopy);
}

/** Whether an object is an array, a Map or a Set. */
function isCollection(value: object): value is unknown[] | Map<unknown, unknown> | Set<unknown> {
  return Array.isArray(value) || value instanceof Map || value instanceof Set;
}

/** Whether an object's data is its fields: it is a plain object, or an instance of a class that a state allows. */
export function hasFields(value: unknown): value is Record<string, unknown> {
  if (!isContainer(value) || isCollection(value)) return false;
  const prototype = prototypeOf(value);
  return isPlainPrototype(prototype) || classFault(prototype as object) === undefined;
}

/** Gives an object a field of its own, even if its prototype has a setter of that name, as all have for `__proto__`. */
export function addField(target: object, key: string, value: unknown, enumerable = true): void {
  if (enumerable && !(key in target)) (target as Record<string, unknown>)[key] = value;
  else Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

export function isEnumerable(object: object, key: PropertyKey): boolean {
  return Object.prototype.propertyIsEnumerable.call(object, key);
}

function fill(copy: object, source: object, copyOf: (value: unknown) => unknown): void {
  if (Array.isArray(copy)) {
    for (const item of source as unknown[]) copy.push(copyOf(item));
  } else if (copy instanceof Map) {
    for (const [key, value] of source as Map<unknown, unknown>) copy.set(copyOf(key), copyOf(value));
  } else if (copy instanceof Set) {
    for (const member of source as Set<unknown>) copy.add(copyOf(member));
  } else if (isPlainPrototype(prototypeOf(copy))) {
    for (const [key, value] of Object.entries(source)) addField(copy, key, copyOf(value));
  } else {
    // The methods of a class can depend on fields that are not enumerable.
    for (const key of Object.getOwnPropertyNames(source))
      addField(copy, key, copyOf(Reflect.get(source, key)), isEnumerable(source, key));
  }
}

/** Whether an object is a built-in value with no parts, which `structuredClone` copies exactly. */
function isClonedWhole(value: object): boolean {
  const prototype = prototypeOf(value);
  return (
    prototype === Date.prototype ||
    prototype === RegExp.prototype ||
    prototype === ArrayBuffer.prototype ||
    ArrayBuffer.isView(value)
  );
}

/** Describes an object that a copy of its fields would not reproduce. Returns undefined for any other object. */
function whyUncopyable(value: object): string | undefined {
  const prototype = prototypeOf(value);
  if (isPlainPrototype(prototype)) return undefined;
  const instance = (): string => `an instance of ${describeClass(prototype as object)}`;
  if (classFault(prototype as object) !== undefined)
    return describeRefused(value) ?? `${instance()}, whose class is built in or has #private members`;
  // Libraries keep their handles under symbols, as Node.js does for timers and sockets. The tracker's own symbols are
  // not enumerable, and its accessors stand for ordinary fields.
  const symbols = Object.getOwnPropertySymbols(value);
  if (symbols.some((key) => isEnumerable(value, key))) return `${instance()}, which keeps data under a symbol`;
  for (const [key, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(value))) {
    // Such a function is usually bound to its instance, so the copy's function would change the original.
    if ("value" in descriptor ? typeof descriptor.value === "function" : symbols.length === 0)
      return `${instance()}, whose field ${key} is a function and not a method`;
  }
  return undefined;
}
