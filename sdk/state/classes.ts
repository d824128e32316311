// Decides which classes can have instances in a state. An instance is tracked, sent and stored as its own enumerable
// fields. So a class is refused if its instances keep data anywhere else, where a change would go unnoticed.
import { hasPrivateMembers } from "./private-members.ts";

const CURE = "or declare the field as field.local()";
const FAULTS = new WeakMap<object, string | undefined>();
/** The prototypes of the SDK's own classes that a game might put into a state, each with its description. */
const REFUSED = new Map<object, { readonly what: string; readonly id: string }>();

/** Tells whether a prototype is that of a plain object, an array, a Map or a Set, and so belongs to no game's class. */
export function isPlainPrototype(prototype: object | null): boolean {
  return (
    prototype === Object.prototype ||
    prototype === Array.prototype ||
    prototype === Map.prototype ||
    prototype === Set.prototype ||
    prototype === null
  );
}

/**
 * Checks the prototype of an instance. Returns undefined if the instance can be tracked as its own enumerable fields,
 * and otherwise the end of an error message. It is not meant for a prototype that passes {@link isPlainPrototype}.
 */
export function classFault(prototype: object): string | undefined {
  if (!FAULTS.has(prototype)) FAULTS.set(prototype, findFault(prototype));
  return FAULTS.get(prototype);
}

/**
 * Refuses one of the SDK's own classes, and its subclasses. Such an instance leads to the whole server, so the error
 * would otherwise name some function deep inside it. `what` names the instances, and `id` is what a game should keep.
 */
export function refuseClass(prototype: object, what: string, id: string): void {
  REFUSED.set(prototype, { what, id });
}

/** Describes an instance of a class that {@link refuseClass} has refused. Returns undefined for any other object. */
export function describeRefused(object: object): string | undefined {
  for (const [prototype, { what }] of REFUSED) if (Object.prototype.isPrototypeOf.call(prototype, object)) return what;
  return undefined;
}

/** Names the class of a prototype for an error message. */
export function describeClass(prototype: object): string {
  const name = constructorOf(prototype)?.name || ownValue(prototype, Symbol.toStringTag);
  return typeof name === "string" ? name : "a class with no name";
}

function findFault(prototype: object): string | undefined {
  for (let link = prototype; link !== null && link !== Object.prototype; link = Object.getPrototypeOf(link)) {
    const refused = REFUSED.get(link);
    if (refused !== undefined) return `cannot be ${refused.what}: keep its ${refused.id}, ${CURE}`;
    const name = describeClass(link);
    const subject = `cannot be an instance of ${describeClass(prototype)}`;
    const start = link === prototype ? `${subject}, which` : `${subject}, whose base class ${name}`;
    if (isPlainPrototype(link)) return `${start} is built in: keep the ${name} in a field of the class, ${CURE}`;
    if (isBuiltIn(link)) return `${start} is built in and hides its data: keep plain data in its place, ${CURE}`;
    const type = constructorOf(link);
    if (type !== undefined && hasPrivateMembers(sourceOf(type)))
      return `${start} has #private members that cannot be tracked: use ordinary ones (TypeScript's \`private\` is fine), ${CURE}`;
  }
  return undefined;
}

function isBuiltIn(prototype: object): boolean {
  const type = constructorOf(prototype);
  // The prototypes of iterators and generators have a tag and no constructor.
  if (type === undefined) return Object.hasOwn(prototype, Symbol.toStringTag);
  if (/^function[^{]*\{\s*\[native code\]\s*\}$/.test(sourceOf(type))) return true;
  // Node.js writes some of the platform's classes in JavaScript. Unlike a game's own globals, they are not enumerable.
  const global = Object.getOwnPropertyDescriptor(globalThis, type.name);
  return global?.enumerable === false && Reflect.get(globalThis, type.name) === type;
}

function constructorOf(prototype: object): { readonly name: string } | undefined {
  const type = ownValue(prototype, "constructor");
  return typeof type === "function" ? type : undefined;
}

const ownValue = (object: object, key: PropertyKey): unknown => Object.getOwnPropertyDescriptor(object, key)?.value;

// `Object` is a function, so its `toString` is the one of all functions, which a class can hide with a static member.
const sourceOf = (type: object): string => Object.toString.call(type);
